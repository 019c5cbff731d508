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
from numtopo.autoencoder.protocol import Transformer, check_fitted, matching_table
from numtopo.autoencoder.recipes import DEFAULTS, PAPER_RECIPES, paper_arguments
from numtopo.geometry.metrics import PRECOMPUTED
from numtopo.geometry.space import as_space
from numtopo.nn import Layer
from numtopo.validation import as_table, check_choice, check_number


class TopologicalAutoencoder(Transformer):
    """An autoencoder whose codes keep the data's clusters, distances and loops.

    It lays out the whole data, and then trains on that layout and on the topological loss of Moor et al. (2020).

    Parameters
    ----------
    n_components : int, default 2
        The embedding's dimension.
    hidden : sequence of int or "auto", default "auto"
        The widths of the encoder's hidden layers. The decoder mirrors them.
    topology_weight : float or "auto", default "auto"
        The weight λ of the topological loss. The other weights follow it, so 0 is a plain autoencoder.
    batch_size : int or "auto", default "auto"
        The rows in a step on which the loss is whole. Further rows only follow the layout.
    learning_rate : float or "auto", default "auto"
        Adam's peak rate.
    max_epochs : int or None, default None
        The number of passes over the data. By default the budget is 1,500 to 5,400 steps, by the number of rows,
        cut into 50 equal epochs. Of over 131,072 rows, a sample of that size is trained on.
    metric : str, default "euclidean"
        The data's distance: any that ``pairwise_distances`` takes. The embedding is in its units. With
        "precomputed", ``fit`` takes the matrix of distances, and ``transform`` each row's to the training rows.
    max_dim : {0, 1}, default 0
        The highest dimension of homology in a batch's loss. The default objective keeps the whole data's loops
        either way, and gives the same map for both.
    architecture : {"mlp", "linear", "variational", "convolutional"}, default "mlp"
        The kind of network.
    image_shape : sequence of int or None, default None
        The shape of a row, which "convolutional" needs if the rows are flat.
    standardize : bool, default False
        Divide each column by its standard deviation. Distances are then in those units.
        Only for metrics that measure the columns' differences, as the Euclidean does.
    outlier_radius : float, None or "auto", default "auto"
        Rows that lie apart, more than this many radii (6 by default) from the data's centre, are not trained
        on, so they leave the others' map as it is. They are embedded at their own distance. None trains on all.
    subspace : int, None or "auto", default "auto"
        Train within this many principal components (256, or 48 from 20,000 rows on), or on all columns if None.
    objective : {"full", "batch", "paper"}, default "full"
        "batch" makes no layout, and sees only a batch at a time. So does a linear architecture.
        "paper" is the reconstruction error and the topological loss alone, on all columns.
    term : {"signature", "rtd-lite"}, default "signature"
        The topological loss: that of Moor et al., or RTD-Lite.
    guide_weight : float or "auto", default "auto"
        The weight of the term that draws the codes to the layout. 0 is the same as ``objective="batch"``.
        "auto" is 120 times the ``topology_weight``, and 0 with an ``extra_loss``, which that would overpower.
    neighbor_weight, density_weight : float, None or "auto", default "auto"
        The weights of two more terms, which keep the tree's neighbours close and match densities. "auto" and
        None take them from the data, but "auto" is 0 with a batch's loops and in the paper's objective.
        The second is also 0 with a layout, which has the densities.
    n_init : int or "auto", default "auto"
        Go on from the best of this many brief starts: by default 6 with a batch's loops and no ``max_epochs``.
    patience : int or None, default None
        Stop after this many epochs without a lower loss on held-out rows, and restore the best epoch.
    validation_fraction : float, default 0.15
        The share of the rows that a ``patience`` holds out.
    encoder, decoder : Layer, list of Layer or None, default None
        Your own layers from ``numtopo.nn``, such as ``Custom``, in place of ``hidden``.
    extra_loss : callable or None, default None
        ``extra_loss(x, z, reconstruction)`` in ``autograd.numpy`` is added to each batch's loss.
        Its arguments are in the network's own scale.
    callbacks : sequence of callable, default ()
        Functions that get an ``Epoch`` after each epoch, and end training by returning True.
    recipe : str or None, default None
        Follow the paper's protocol for this data set. ``paper`` sets it, with all that goes with it.
    verbose : bool, default False
        Show progress on standard error.
    random_state : int, Generator, RandomState or None, default None
        One seed gives one result, whatever the number of threads. The layout is the same for every seed.

    Attributes
    ----------
    history_ : dict of str to list of float
        For each epoch, the means of ``loss``, of each of its terms before weighting, and
        of ``shared_edges``, the share of edges that a batch's two spanning trees have in common.
    n_steps_, seed_ : int
        The number of steps taken, and the seed that reproduces them.
    settings_ : dict or None
        The arguments of the fit, with the value that each "auto" stood for. None for a model that
        numtopo 0.1.0 saved.
    loops_ : list of KeptLoop
        The significant loops of the training rows, each with ``rows``, ``phase``, ``p_value``, ``birth`` and
        ``death``. Only a layout looks for them. ``audit`` says which of them the map shows.
    far_rows_ : ndarray of int
        The numbers of the training rows that lay beyond ``outlier_radius``.
    fingerprint_ : str or None
        After a fit with a checkpoint, the SHA-256 of its data.

    Examples
    --------
    >>> import numtopo as nt
    >>> X, _ = nt.datasets.swiss_roll(200, random_state=0)
    >>> model = nt.TopologicalAutoencoder(max_epochs=5, random_state=0).fit(X)
    >>> model.transform(X).shape
    (200, 2)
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
        guide_weight: float | str = "auto",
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
        self.guide_weight = guide_weight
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
        """An estimator with the paper's whole recipe for one of its data sets.

        As in the paper, the data is used as it is (images in [−1, 1]), and the codes have no unit.

        Parameters
        ----------
        name : {"spheres", "mnist", "fashion-mnist", "cifar10"}
            The data set.
        **changes
            Arguments of the constructor, in place of the recipe's.

        Returns
        -------
        TopologicalAutoencoder
            Not fitted yet.

        Examples
        --------
        >>> import numtopo as nt
        >>> nt.TopologicalAutoencoder.paper("spheres").batch_size
        28
        """
        check_choice("name", name, PAPER_RECIPES)
        return cls().set_params(**paper_arguments(name) | changes)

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
        """Train on the rows of ``X``.

        Parameters
        ----------
        X : array-like of shape (n, ...)
            The data, which may be a data frame, sparse or memory-mapped. With ``metric="precomputed"``,
            the rows' distances.
        y : object, default None
            Ignored.
        distances : array-like of shape (n, n) or None, default None
            The rows' distances, such as geodesic ones, in place of ``metric``.
        checkpoint : path or None, default None
            A file that gets the training state at intervals, on Ctrl-C or SIGTERM, and at the end.
        checkpoint_seconds : float, default 30
            The length of those intervals.
        resume : bool, default False
            Go on from ``checkpoint``, if it exists, to the uninterrupted run's result.

        Returns
        -------
        self
        """
        if resume and checkpoint is None:
            raise ValueError("resume needs the path of a checkpoint.")
        seconds = check_number("checkpoint_seconds", checkpoint_seconds)
        store = None if checkpoint is None else Checkpoint(Path(checkpoint), seconds, resume)
        self._adopt(train(X, distances, self.get_params(), DEFAULTS, store))
        self.fingerprint_ = store.job["fingerprint"] if store else None
        return self

    def transform(self, X: Any) -> Any:
        """Embed rows, in the data's units of distance.

        Parameters
        ----------
        X : array-like of shape (n, ...)
            Rows like those of the fit. A data frame's columns are matched by name. With
            ``metric="precomputed"``, each row's distances to the training rows.

        Returns
        -------
        ndarray of shape (n, n_components)
            Or a data frame, after ``set_output(transform="pandas")``.
        """
        table, columns = matching_table(self, X)
        codes = self.model_.encode(table, columns)
        return self._as_output(codes, self.get_feature_names_out(), X)

    def fit_transform(self, X: Any, y: object = None, **options: Any) -> Any:
        """Train on the rows of ``X``, and embed them.

        Parameters
        ----------
        X : array-like of shape (n, ...)
            The data.
        y : object, default None
            Ignored.
        **options
            As for ``fit``.

        Returns
        -------
        ndarray of shape (n, n_components)
            As from ``transform``.
        """
        self.fit(X, **options)
        is_condensed = self.metric == PRECOMPUTED and np.ndim(X) == 1
        return self.transform(as_space(X, PRECOMPUTED).rows if is_condensed else X)

    def inverse_transform(self, Z: ArrayLike) -> np.ndarray:
        """Decode points of the embedding to rows of data.

        What the metric ignores is not restored, such as a row's length under the cosine distance.
        A model of distances alone has nothing to decode to.

        Parameters
        ----------
        Z : array-like of shape (n, n_components)
            The points.

        Returns
        -------
        ndarray of shape (n, n_features_in_)
        """
        check_fitted(self)
        codes = as_table(Z, "Z")
        if codes.shape[1] != self.model_.n_components:
            raise ValueError(f"Z has {codes.shape[1]} columns, and the embedding {self.model_.n_components}.")
        return self.model_.decode(codes)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """The names of the embedding's columns.

        Parameters
        ----------
        input_features : object, default None
            Ignored.

        Returns
        -------
        ndarray of str
            "z1", "z2" and so on.
        """
        check_fitted(self)
        return np.array([f"z{i + 1}" for i in range(self.model_.n_components)], dtype=object)

    def state_dict(self) -> dict[str, np.ndarray]:
        """The layers' arrays.

        Returns
        -------
        dict of str to ndarray
            Live views, by name. Weights are inputs × outputs.
        """
        check_fitted(self)
        return self.model_.state_dict()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model atomically, as arrays and JSON. Code of yours is not stored.

        Parameters
        ----------
        path : path
            The file, which is an .npz archive whatever its name.
        """
        check_fitted(self)
        model_file.save(path, self._fit)

    @classmethod
    def load(cls, path: str | os.PathLike[str], **code: Any) -> Self:
        """Read a saved model, which runs no code.

        Parameters
        ----------
        path : path
            A file from ``save`` or from the command.
        **code
            The arguments that no file holds. A custom ``encoder`` or ``decoder`` must be passed again.

        Returns
        -------
        TopologicalAutoencoder
            Fitted.
        """
        fit = model_file.load(path, code)
        estimator = cls().set_params(**fit.constructor_arguments() | code)
        estimator._adopt(fit)
        return estimator

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == PRECOMPUTED  # Cross-validation then splits the columns too.
        return tags

    def _adopt(self, fit: model_file.Fit) -> None:
        self._fit = fit
        self.model_ = fit.model
        self.history_ = fit.history
        self.n_steps_ = fit.n_steps
        self.seed_ = fit.arguments["random_state"]
        self.settings_ = fit.settings
        self.far_rows_ = fit.far_rows
        self.loops_ = fit.loops
        self._remember_columns(fit.model.n_features, fit.columns)
