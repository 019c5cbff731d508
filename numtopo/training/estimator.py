"""The topological autoencoder as an estimator."""

import os
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from numtopo.nn import Layer
from numtopo.training import model_file, recipes
from numtopo.training.autoencoder import Autoencoder
from numtopo.training.loop import Callback, Trainer
from numtopo.training.progress import Progress
from numtopo.training.protocol import Transformer
from numtopo.training.settings import resolve
from numtopo.validation import as_table, check_choice, column_names


class TopologicalAutoencoder(Transformer):
    """An autoencoder whose codes keep the connectivity of the data (Moor et al., 2020).

    Parameters
    ----------
    n_components
        The embedding's dimension.
    hidden
        The widths of the encoder's hidden layers. The decoder mirrors them.
    topology_weight
        The weight λ of the topological loss. At 0 this is a plain autoencoder.
    batch_size, learning_rate
        The rows in a step, and Adam's peak rate.
    max_epochs
        The number of passes over the data. By default the budget is a number of steps, whatever
        the data's size, and is cut into 50 equal epochs.
    metric
        The data's distance: "euclidean", "cosine" or "manhattan".
    max_dim
        The highest dimension of homology in the loss.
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
        For each epoch, the means of ``loss``, of its terms ``reconstruction`` and ``topology``, and
        of ``shared_edges``, the share of edges that a batch's two spanning trees have in common.
    n_steps_, seed_
        The number of steps taken, and the seed that reproduces them.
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
        check_choice("name", name, recipes.RECIPES)
        recipe = recipes.RECIPES[name]
        return cls(
            hidden=recipe.hidden,
            topology_weight=recipe.topology_weight,
            batch_size=recipe.batch_size,
            learning_rate=recipe.learning_rate,
            max_epochs=recipes.MAX_EPOCHS,
            patience=recipes.PATIENCE,
            recipe=name,
        ).set_params(**changes)

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Train on the rows of ``X``. ``y`` is ignored."""
        table, columns = as_table(X), column_names(X)
        settings = resolve(self.get_params(), *table.shape)
        if callable(self.callbacks) or not all(map(callable, self.callbacks)):
            raise ValueError("callbacks must be a list of functions.")
        trainer = Trainer(Autoencoder.untrained(table, columns, settings), table, settings)
        with Progress(settings.n_steps, self.verbose) as progress:
            trainer.run(self.callbacks, progress)
        steps = trainer.optimizer.n_steps
        return self._adopt(model_file.Fit(trainer.model, columns, trainer.history, steps, settings.seed))

    def _adopt(self, fit: model_file.Fit) -> Self:
        self.model_, self.history_ = fit.model, fit.history
        self.n_steps_, self.seed_ = fit.n_steps, fit.seed
        self._remember_columns(len(fit.model.scaling.centre), fit.columns)
        return self

    def transform(self, X: ArrayLike) -> Any:
        """Embed rows, in the data's units of distance. A data frame's columns are matched by name."""
        table, columns = self._matching_table(X)
        return self._as_output(self.model_.encode(table, columns), self.get_feature_names_out(), X)

    def fit_transform(self, X: ArrayLike, y: object = None) -> Any:
        return self.fit(X).transform(X)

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
        columns = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        fit = model_file.Fit(self.model_, columns, self.history_, self.n_steps_, self.seed_)
        model_file.save(path, self.get_params(), fit)

    @classmethod
    def load(cls, path: str | os.PathLike[str], **code: Any) -> Self:
        """Read a saved model, which runs no code. Pass a custom ``encoder`` or ``decoder`` again."""
        arguments, fit = model_file.load(path, code)
        return cls().set_params(**arguments)._adopt(fit)
