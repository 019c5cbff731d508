"""The topological autoencoder as an estimator."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from numtopo.autoencoder import model_file
from numtopo.autoencoder.checkpoint import Checkpoint
from numtopo.autoencoder.job import train
from numtopo.autoencoder.loop import Callback
from numtopo.autoencoder.protocol import Transformer
from numtopo.autoencoder.recipes import DEFAULTS, PAPER_RECIPES, PAPER_STOPPING
from numtopo.nn import Layer
from numtopo.validation import as_table, check_choice, check_number


class TopologicalAutoencoder(Transformer):
    """An autoencoder whose codes keep the connectivity of the data (Moor et al., 2020).

    Parameters
    ----------
    n_components
        The embedding's dimension.
    hidden
        The widths of the encoder's hidden layers. The decoder mirrors them.
    topology_weight
        The weight λ of the topological loss. The other two weights follow it, so 0 is a plain autoencoder.
    batch_size, learning_rate
        The rows in a step, and Adam's peak rate.
    max_epochs
        The number of passes over the data. By default the budget is 3,000 to 9,000 steps, by
        the number of rows, cut into 50 equal epochs.
    metric
        The data's distance: "euclidean", "cosine" or "manhattan".
    max_dim
        The highest dimension of homology in the loss: 0, or 1 to keep loops.
    architecture, image_shape
        "mlp", "linear", "variational" or "convolutional". The last needs ``image_shape`` if rows are flat.
    standardize
        Divide each column by its standard deviation. Distances are then in those units.
    outlier_radius
        Rows that lie apart, more than this many radii (6 by default) from the data's centre, are not trained
        on, so they leave the others' map as it is. They are embedded at their own distance. None trains on all.
    subspace
        Train within this many principal components (128 for wider data), or on all columns if None.
    objective
        "paper" is the reconstruction error and the topological loss alone, on all columns.
    term
        The topological loss: "signature", that of Moor et al., or "rtd-lite".
    neighbor_weight, density_weight
        The weights of two more terms, which keep the tree's neighbours close and match densities.
    n_init
        Go on from the best of this many brief starts: by default 6 with ``max_dim=1`` and no ``max_epochs``.
    patience, validation_fraction
        With a patience, hold out that fraction of the rows, stop after that many epochs without a
        lower loss on them, and restore the best epoch.
    encoder, decoder
        Your own layers in place of ``hidden``: one from ``numtopo.nn``, such as ``Custom``, or a list.
    extra_loss
        ``extra_loss(x, z, reconstruction)`` in ``autograd.numpy`` is added to each batch's loss.
        Its arguments are in the network's own scale.
    callbacks
        Functions that get an ``Epoch`` after each epoch, and end training by returning True.
    recipe
        Follow the paper's protocol for this data set. ``paper`` sets it, with all that goes with it.
    verbose
        Show progress on standard error.
    random_state
        One seed gives one result, whatever the number of threads.

    Attributes
    ----------
    history_
        For each epoch, the means of ``loss``, of each of its terms before weighting, and
        of ``shared_edges``, the share of edges that a batch's two spanning trees have in common.
    n_steps_, seed_
        The number of steps taken, and the seed that reproduces them.
    settings_
        The arguments of the fit, with the value that each "auto" stood for. None for a model that
        numtopo 0.1.0 saved.
    far_rows_
        The numbers of the training rows that lay beyond ``outlier_radius``.
    fingerprint_
        After a fit with a checkpoint, the SHA-256 of its data.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        hidden: Sequence[int] | str = "auto",
        topology_weight: float | str = "auto",
        batch_size: int | str = "auto",
        learning_rate: float | str = "auto",
        max_epochs: int | None = None,
        metric: str = "euclidean",
        max_dim: int = 0,
        architecture: str = "mlp",
        image_shape: Sequence[int] | None = None,
        standardize: bool = False,
        outlier_radius: float | str | None = "auto",
        subspace: int | str | None = "auto",
        objective: str = "full",
        term: str = "signature",
        neighbor_weight: float | str = "auto",
        density_weight: float | str = "auto",
        n_init: int | str = "auto",
        patience: int | None = None,
        validation_fraction: float = 0.15,
        encoder: Layer | Sequence[Layer] | None = None,
        decoder: Layer | Sequence[Layer] | None = None,
        extra_loss: Callable[[Any, Any, Any], Any] | None = None,
        callbacks: Sequence[Callback] = (),
        recipe: str | None = None,
        verbose: bool = False,
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
    ) -> None:
        self.n_components = n_components
        self.hidden = hidden
        self.topology_weight = topology_weight
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.metric = metric
        self.max_dim = max_dim
        self.architecture = architecture
        self.image_shape = image_shape
        self.standardize = standardize
        self.outlier_radius = outlier_radius
        self.subspace = subspace
        self.objective = objective
        self.term = term
        self.neighbor_weight = neighbor_weight
        self.density_weight = density_weight
        self.n_init = n_init
        self.patience = patience
        self.validation_fraction = validation_fraction
        self.encoder = encoder
        self.decoder = decoder
        self.extra_loss = extra_loss
        self.callbacks = callbacks
        self.recipe = recipe
        self.verbose = verbose
        self.random_state = random_state

    @classmethod
    def paper(cls, name: str, **changes: Any) -> Self:
        """The paper's recipe for "spheres", "mnist", "fashion-mnist" or "cifar10".

        As in the paper, the data is used as it is (images in [−1, 1]), and the codes have no unit.
        """
        check_choice("name", name, PAPER_RECIPES)
        tuned = ("hidden", "topology_weight", "batch_size", "learning_rate")
        published = {key: PAPER_RECIPES[name][key] for key in tuned}
        return cls(recipe=name).set_params(**published | PAPER_STOPPING | changes)

    def fit(
        self,
        X: Any,
        y: object = None,
        *,
        distances: ArrayLike | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        checkpoint_seconds: float = 30,
        resume: bool = False,
    ) -> Self:
        """Train on the rows of ``X``, which may be sparse or memory-mapped. ``y`` is ignored.

        ``distances`` is a matrix of the rows' distances, such as geodesic ones, in place of ``metric``.
        The file ``checkpoint`` gets the training state at intervals, on Ctrl-C or SIGTERM, and at the
        end. With ``resume``, training goes on from it, if it exists, to the uninterrupted run's result.
        """
        if resume and checkpoint is None:
            raise ValueError("resume needs the path of a checkpoint.")
        seconds = check_number("checkpoint_seconds", checkpoint_seconds)
        store = None if checkpoint is None else Checkpoint(Path(checkpoint), seconds, resume)
        self._adopt(train(X, distances, self.get_params(), DEFAULTS, store))
        self.fingerprint_ = store.job["fingerprint"] if store else None
        return self

    def _adopt(self, fit: model_file.Fit) -> Self:
        self._fit = fit
        self.model_ = fit.model
        self.history_ = fit.history
        self.n_steps_ = fit.n_steps
        self.seed_ = fit.arguments["random_state"]
        self.settings_ = fit.settings
        self.far_rows_ = fit.far_rows
        self._remember_columns(len(fit.model.scaling.centre), fit.columns)
        return self

    def transform(self, X: Any) -> Any:
        """Embed rows, in the data's units of distance. A data frame's columns are matched by name."""
        table, columns = self.matching_table(X)
        return self._as_output(self.model_.encode(table, columns), self.get_feature_names_out(), X)

    def fit_transform(self, X: Any, y: object = None, **options: Any) -> Any:
        return self.fit(X, **options).transform(X)

    def inverse_transform(self, Z: ArrayLike) -> np.ndarray:
        """Decode points of the embedding to rows of data."""
        self._check_fitted()
        codes = as_table(Z, "Z")
        if codes.shape[1] != self.model_.n_components:
            raise ValueError(f"Z has {codes.shape[1]} columns, and the embedding {self.model_.n_components}.")
        return self.model_.decode(codes)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """The names of the embedding's columns: z1, z2 and so on."""
        self._check_fitted()
        return np.array([f"z{i + 1}" for i in range(self.model_.n_components)], dtype=object)

    def state_dict(self) -> dict[str, np.ndarray]:
        """Live views of the layers' arrays, by name. Weights are inputs × outputs."""
        self._check_fitted()
        return self.model_.state_dict()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model atomically, as arrays and JSON. Code of yours is not stored."""
        self._check_fitted()
        model_file.save(path, self._fit)

    @classmethod
    def load(cls, path: str | os.PathLike[str], **code: Any) -> Self:
        """Read a saved model, which runs no code. Pass a custom ``encoder`` or ``decoder`` again."""
        fit = model_file.load(path, code)
        arguments = {
            name: tuple(value) if isinstance(value, list) else value for name, value in fit.arguments.items()
        }
        for name in fit.own_layers:
            arguments[name] = list(getattr(fit.model, name).layers.values())
        return cls().set_params(**arguments | code)._adopt(fit)
