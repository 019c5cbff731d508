"""Classes' colours, and their names on the map."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from scipy.spatial.distance import pdist

from numtopo import plot
from numtopo.plot.axes import offscreen

NAMES = np.array([f"question about topic {k}" for k in range(77)])


def drawn(Z, labels):
    ax = plot.embedding(Z, labels, offscreen(7.5, 6.5))
    ax.figure.savefig(io.BytesIO())
    return ax


def colour_of_each_row(ax):
    """For a map whose first coordinate grows with the row."""
    dots = ax.collections[0]
    return dots.get_facecolors()[dots.get_offsets()[:, 0].argsort()]


def in_a_row(n):
    return np.column_stack([np.arange(n), np.zeros(n)])


@pytest.fixture(scope="module")
def many_classes():
    rng = np.random.default_rng(0)
    codes = np.repeat(np.arange(77), 20)
    centres = rng.normal(size=(77, 2))
    return drawn(centres[codes] + 0.02 * rng.normal(size=(len(codes), 2)), NAMES[codes]), centres


@pytest.mark.parametrize(
    "names", [NAMES, np.arange(77), np.arange(1.0, 78)], ids=["words", "codes", "floats"]
)
def test_each_of_77_classes_has_its_own_colour(names):
    colours = colour_of_each_row(plot.embedding(in_a_row(308), np.repeat(names, 4), offscreen(7, 6)))
    by_class = colours.reshape(77, 4, 4)
    assert (by_class == by_class[:, :1]).all()
    assert pdist(by_class[:, 0]).min() > 0.08
    assert np.ptp(by_class[:, 0, :3], axis=1).min() > 0.1  # None is grey.


def test_every_name_is_inside_the_axes_and_hides_no_other(many_classes):
    ax, _ = many_classes
    assert sorted(text.get_text() for text in ax.texts if text.get_visible()) == sorted(NAMES)
    boxes = [text.get_window_extent() for text in ax.texts]
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def test_each_name_points_at_its_class(many_classes):
    ax, centres = many_classes
    for text in ax.texts:
        assert np.linalg.norm(text.xy - centres[int(text.get_text().split()[-1])]) < 0.1


def test_a_class_in_two_places_is_named_at_the_larger(rng):
    Z = rng.normal(size=(300, 2))
    Z[:100, 0] += 30
    (name,) = drawn(Z, ["a name that is too long for any legend"] * 300).texts
    assert abs(name.xy[0]) < 3


@pytest.mark.parametrize(("n_classes", "n_letters"), [(3, 5), (20, 16), (5, 40), (77, 2), (77, 40)])
def test_no_labels_squeeze_the_picture(rng, n_classes, n_letters):
    names = [str(k % n_classes).rjust(n_letters, "e") for k in range(400)]
    ax = drawn(rng.random((400, 2)), names)
    assert ax.get_position().width > 0.7
    assert ax.get_position().height > 0.85
    assert len(ax.get_legend().get_texts() if ax.get_legend() else ax.texts) == n_classes


@pytest.mark.parametrize("labels", [np.arange(300), 18 + np.arange(300) % 60], ids=["steps", "ages"])
def test_whole_numbers_that_are_no_codes_get_a_colour_bar(labels):
    assert len(drawn(in_a_row(300), labels).figure.axes) == 2


@pytest.mark.parametrize("missing", [None, np.nan, "", pd.NA])
def test_missing_labels_are_grey_and_listed_last(missing):
    ax = drawn(in_a_row(3), [missing, "b", "a"])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b", "(none)"]
    assert to_hex(colour_of_each_row(ax)[0]) == "#cccccc"


def test_past_the_palette_the_largest_classes_get_the_colours():
    labels = [f"single {k}" for k in range(300)] + ["large"] * 5
    colours = list(map(to_hex, colour_of_each_row(drawn(in_a_row(305), labels))))
    assert colours == ["#cccccc"] * 300 + ["#1f77b4"] * 5


def test_names_on_the_map_stay_text(rng):
    labels = [rf"$\broken{{$ and more words {k % 30}" for k in range(90)]
    assert all(text.get_text().startswith(r"\$") for text in drawn(rng.random((90, 2)), labels).texts)
