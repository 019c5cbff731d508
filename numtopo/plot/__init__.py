"""Pictures. Each function but ``page`` draws on the axes that you pass, or on new ones, and returns them."""

from numtopo.plot.audit import audit
from numtopo.plot.embeddings import embedding
from numtopo.plot.graphs import edges, rips_complex
from numtopo.plot.loops import cycle, phases
from numtopo.plot.pages import page
from numtopo.plot.persistence import barcode, betti_curves, diagram
from numtopo.plot.subsampling import stability
from numtopo.plot.sweeps import sweep
from numtopo.plot.training import history
from numtopo.plot.weights import layer_persistence, persistence_curve

__all__ = [
    "audit",
    "barcode",
    "betti_curves",
    "cycle",
    "diagram",
    "edges",
    "embedding",
    "history",
    "layer_persistence",
    "page",
    "persistence_curve",
    "phases",
    "rips_complex",
    "stability",
    "sweep",
]
