import numpy as np
from matplotlib.figure import Figure

from numtopo import plot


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
    Z = rng.random((99, 3))
    assert len(plot.embedding(Z, Z[:, 2], Figure().subplots()).figure.axes) == 2
    names = [f"point {i}" for i in range(99)]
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
