"""The pictures of the README and of the theory page."""

import numtopo as nt
from numtopo.plot.axes import offscreen


def run(runs):
    data = runs.dataset("spheres")
    Z = nt.TopologicalAutoencoder(random_state=0).fit_transform(data.train)
    figure = nt.plot.embedding(Z, data.train_labels, offscreen(5, 4.2)).figure
    figure.set_dpi(90)
    runs.save(figure, "spheres.png")

    points, _ = nt.datasets.circles(70, 0.04, random_state=0)
    axes = offscreen(10, 3.2, n_panels=3)
    nt.plot.rips_complex(points, 0.4, axes[0]).set_title("The complex at scale 0.4")
    nt.plot.edges(points, nt.minimum_spanning_tree(points)[0], ax=axes[1]).set(
        title="The spanning tree", xlabel="", ylabel=""
    )
    nt.plot.diagram(nt.rips_persistence(points), axes[2]).set_title("The diagram")
    runs.save(axes[0].figure, "rips.png")
