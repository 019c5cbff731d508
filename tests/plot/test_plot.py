import numpy as np
import pytest
from matplotlib.figure import Figure

from numtopo import plot, rips_persistence


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_classes_are_listed_in_order_with_their_colours(rng):
    labels = np.arange(120) % 12
    ax = plot.embedding(np.column_stack([labels, rng.random(120)]), labels, Figure().subplots())
    assert legend_of(ax) == [str(k) for k in range(12)]
    dots, handles = ax.collections[0], ax.get_legend().legend_handles
    for (label, _), colour in zip(dots.get_offsets(), dots.get_facecolors(), strict=True):
        assert tuple(colour) == handles[int(label)].get_color()


def test_many_numbers_get_a_colour_bar_and_many_names_a_rest(rng):
    Z = rng.random((299, 3))
    assert len(plot.embedding(Z, Z[:, 2], Figure().subplots()).figure.axes) == 2
    names = [f"point {i}" for i in range(299)]
    assert legend_of(plot.embedding(Z[:, :1], names, Figure().subplots()))[-1] == "(others)"


def test_history_draws_every_curve():
    curves = {"loss": [3, 2], "shared_edges": [0.1, 0.2]}
    ax = plot.history(curves, Figure().subplots())
    assert [list(axes.lines[0].get_ydata()) for axes in ax.figure.axes] == list(curves.values())
    assert legend_of(ax) == list(curves)


def test_the_complex_has_its_edges_and_triangles():
    ax = plot.rips_complex([[0, 0], [1, 0], [0, 1], [2.4, 0]], 1.5, Figure().subplots())
    assert [len(collection.get_paths()) for collection in ax.collections[1:]] == [4, 1]


def test_missing_edges_of_pairs_are_not_drawn():
    ax = plot.edges(np.eye(3), [[0, 1, -1, -1]], ax=Figure().subplots())
    assert [segment.tolist() for segment in ax.collections[1].get_segments()] == [[[1, 0], [0, 1]]]


def drawn(function, given):
    ax = function(given, Figure().subplots())
    points = [line.get_xydata() for line in ax.lines] + [
        dots.get_offsets().tolist() for dots in ax.collections
    ]
    return points + [path.vertices for lines in ax.collections for path in lines.get_paths()]


@pytest.mark.parametrize("function", [plot.diagram, plot.barcode, plot.betti_curves])
def test_diagrams_are_drawn_from_arrays_as_from_results(rng, function):
    X = rng.random((30, 2))
    result, components = rips_persistence(X), rips_persistence(X, 0)
    for given in (result.diagrams, [bars.tolist() for bars in result.diagrams], {"dgms": result.diagrams}):
        np.testing.assert_equal(drawn(function, given), drawn(function, result))
    for given in (components.diagrams[0], components.diagrams[0].tolist()):
        np.testing.assert_equal(drawn(function, given), drawn(function, components))
    for given in ([], np.empty((0, 2)), [[-np.inf, -3], [-5, np.inf]]):
        assert all(np.isfinite(points).all() for points in drawn(function, given))
    for wrong in (rng.random((5, 3)), "diagram.csv", None):
        with pytest.raises(ValueError, match=r"a row \(birth, death\) for each bar"):
            function(wrong)


def test_a_single_diagram_claims_no_dimension():
    assert legend_of(plot.diagram([[0, 1], [1, 3]], Figure().subplots())) == ["bars"]
