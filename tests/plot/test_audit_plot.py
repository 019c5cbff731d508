import matplotlib.pyplot as plt
import numpy as np
import pytest
from clouds import circle

import numtopo as nt

X, ANGLES = circle(300, noise=0.02)


def drawn(Z):
    report = nt.audit(X, Z)
    ax = nt.plot.audit(Z, report)
    plt.close(ax.figure)
    return report, ax.collections[0], {part.get_label(): part for part in ax.collections}


@pytest.mark.parametrize("n_components", [1, 2, 3])
def test_a_tear_joins_its_rows_dots(n_components):
    Z = np.column_stack([ANGLES, np.sin(ANGLES), np.cos(ANGLES)])[:, :n_components]
    report, dots, parts = drawn(Z)
    (tear,) = parts["tear"].get_segments()
    np.testing.assert_allclose(tear[:, 0], ANGLES[report.loops[0].tears[0]])
    assert all(end in dots.get_offsets().tolist() for end in tear.tolist())
    by_place = np.argsort(dots.get_offsets()[:, 0])
    np.testing.assert_array_equal(dots.get_array()[by_place], report.row_errors[np.argsort(ANGLES)])


def test_a_crossing_and_false_rings():
    _, _, parts = drawn(np.column_stack([np.sin(ANGLES), np.sin(2 * ANGLES)]))
    assert {"crossed loop", "false ring"} < parts.keys()
    np.testing.assert_allclose(parts["crossing"].get_offsets(), [[0, 0]], atol=0.3)


def test_the_audit_of_another_map_is_refused():
    with pytest.raises(ValueError, match="audit is of 300 rows"):
        nt.plot.audit(X[:10], nt.audit(X, X))
