"""The estimator that the options of ``embed`` and ``sweep`` describe."""

from argparse import Namespace

from numtopo.autoencoder.estimator import TopologicalAutoencoder
from numtopo.cli.notes import mention_dominant_columns
from numtopo.geometry.metrics import PRECOMPUTED, metric_named
from numtopo.io.columns import Table


def estimator_for(arguments: Namespace, table: Table) -> TopologicalAutoencoder:
    """The defaults or a paper's recipe, with the options that were given in their place."""
    has_recipe = "paper" in arguments
    model = TopologicalAutoencoder.paper(arguments.paper) if has_recipe else TopologicalAutoencoder()
    holds_images = len(table.row_shape) > 1
    model.set_params(verbose=not arguments.quiet, image_shape=table.row_shape if holds_images else None)
    given = {name: getattr(arguments, name) for name in model.get_params() if name in arguments}
    model.set_params(**given)
    units_matter = model.metric != PRECOMPUTED and metric_named(model.metric).degree > 0
    if units_matter and not model.standardize:
        mention_dominant_columns(table)
    return model
