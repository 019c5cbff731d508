"""The pictures of the README and of the theory page."""

import numtopo as nt
from numtopo.plot.axes import offscreen, offscreen_grid


def draw_spheres(runs):
    data = runs.dataset("spheres")
    Z = nt.TopologicalAutoencoder(random_state=0).fit_transform(data.train)
    figure = nt.plot.embedding(Z, data.train_labels, offscreen(5, 4.2)).figure
    figure.set_dpi(90)
    runs.save(figure, "spheres.png")


def draw_rips(runs):
    points, _ = nt.datasets.circles(70, 0.04, random_state=0)
    tree, _ = nt.minimum_spanning_tree(points)
    left, middle, right = offscreen_grid(10, 3.2, 1, 3)
    nt.plot.rips_complex(points, 0.4, left).set_title("The complex at scale 0.4")
    nt.plot.edges(points, tree, ax=middle).set(title="The spanning tree", xlabel="", ylabel="")
    nt.plot.diagram(nt.rips_persistence(points), right).set_title("The diagram")
    runs.save(left.figure, "rips.png")


def run(runs):
    draw_spheres(runs)
    draw_rips(runs)
