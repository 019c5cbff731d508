"""How a model is trained where the user's arguments leave it open: numtopo's defaults and the paper's recipes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from numtopo.autoencoder.architectures import ARCHITECTURES


@dataclass(frozen=True)
class Guidance:
    """How the whole data is laid out, and how the encoder learns that layout."""

    max_rows: int  # Larger data is trained on a sample of this many rows.
    balance: Mapping[str, float]  # The weights of the layout's terms, as for `layout.relax.Balance`.
    ratio: float  # The guide term's weight, relative to the topology's.
    first_tolerance: float  # Of that term, in radii.
    last_tolerance: float
    n_waves: int  # Of the encoder's first layer.
    narrow_from_rows: int  # Such data has enough close neighbours within a narrower subspace.
    narrow_subspace: int

    # The rows in a step that only the guide term sees
    rows_per_root_row: float
    min_rows_per_step: int
    max_rows_per_step: int
    jitter_pull: float  # As in `guide_cpu.Jitter`, for a row whose fifth neighbour is one radius away.
    jitter_noise: float
    full_jitter_rows: int  # With more rows, the jitter falls as their square root.


@dataclass(frozen=True)
class Recipe:
    """Every number and switch of training that is not the user's to give, or that stands for "auto".

    Checkpoints and sweeps store this table, so a run goes on with the defaults that it began with.
    A new field therefore needs a value for the older files, in ``migrations``.
    """

    # The data
    outlier_radius: float | None  # Rows beyond this many radii are not trained on.
    keeps_units: bool  # Scale the input to size 1 and the codes back, or else take both as they are.
    subspace: int | None  # The principal components that wider data is projected on.
    spare_components: int  # As for `Scaling.fit_basis`.

    # The network
    hidden: tuple[int, ...]
    block: str  # What follows each hidden layer's product, as for `nn.Dense`.
    tanh_output: bool
    pca_start_below: float  # Begin by imitating PCA if that leaves out less of the variance.
    loop_starts: int  # Brief starts to choose from, where the loss has loops.

    # The loss
    topology_weight: float
    topology_factor: float  # 2 drops the ½ of the topological loss.
    adds_terms: bool  # Whether the loss has the additional terms, unless the user gives their weights.
    term_ratios: Mapping[str, float]  # Their weights, relative to the topology's. One not named is left out.
    distance_unit: str  # What the data's distances are divided by: "radius", "batch" or "cube".
    latent_scale: bool  # Divide the codes by a learned number.
    guidance: Guidance | None  # None trains on the batches alone.

    # Adam
    batch_size: int
    learning_rate: float
    warm_up: float | None  # The share of the steps over which the rate rises. None keeps it constant.
    weight_decay: float

    # The budget, without `max_epochs`
    steps_per_root_row: float
    min_steps: int
    max_steps: int
    n_epochs: int


DEFAULTS = Recipe(
    outlier_radius=6.0,
    keeps_units=True,
    subspace=256,
    spare_components=16,
    hidden=(192, 128, 64, 64, 64),
    block="relu",
    tanh_output=False,
    pca_start_below=0.0,
    loop_starts=1,
    topology_weight=0.35,
    topology_factor=1.0,
    adds_terms=True,
    term_ratios={"neighbors": 1.5},  # The layout has the densities.
    distance_unit="radius",
    latent_scale=False,
    guidance=Guidance(
        max_rows=1 << 17,
        balance={"attraction": 2.25, "distances": 4.3, "trees": 4.0, "density": 2.1},
        ratio=120.0,
        first_tolerance=0.3,
        last_tolerance=0.018,
        n_waves=80,
        narrow_from_rows=20_000,
        narrow_subspace=48,
        rows_per_root_row=4.0,
        min_rows_per_step=128,
        max_rows_per_step=448,
        jitter_pull=0.5,
        jitter_noise=1.25,
        full_jitter_rows=2500,
    ),
    batch_size=64,
    learning_rate=9e-3,
    warm_up=0.05,
    weight_decay=0.0,
    steps_per_root_row=47.0,
    min_steps=1500,
    max_steps=5400,
    n_epochs=50,
)

# The tables below are changes to the defaults.
_BATCHES_ALONE = {
    "guidance": None,
    "subspace": 128,
    "spare_components": 0,
    "hidden": (128, 128, 64),
    "pca_start_below": 0.35,
    "loop_starts": 6,
    "term_ratios": {"neighbors": 0.7, "density": 1.6},
    "batch_size": 128,
    "learning_rate": 6e-3,
    "steps_per_root_row": 40.0,
    "min_steps": 3000,
    "max_steps": 9000,
}
OBJECTIVES: dict[str, Mapping[str, Any]] = {
    "full": {},
    "batch": _BATCHES_ALONE,
    "paper": {**_BATCHES_ALONE, "adds_terms": False, "subspace": None, "pca_start_below": 0.0},
}

# The protocol and the settings that Moor et al. (2020) published with their code.
_PROTOCOL = {
    **OBJECTIVES["paper"],
    "outlier_radius": None,
    "keeps_units": False,
    "topology_factor": 2.0,
    "latent_scale": True,
    "warm_up": None,
    "weight_decay": 1e-5,
}
_POINTS = {**_PROTOCOL, "hidden": (32, 32), "block": "norm-relu", "distance_unit": "batch"}
_IMAGES = {
    **_PROTOCOL,
    "hidden": (1000, 500, 250),
    "block": "relu-norm",
    "tanh_output": True,
    "distance_unit": "cube",
}
PAPER_RECIPES: dict[str, Mapping[str, Any]] = {
    "spheres": {**_POINTS, "batch_size": 28, "learning_rate": 2.727e-4, "topology_weight": 0.4336},
    "mnist": {**_IMAGES, "batch_size": 126, "learning_rate": 1.532e-4, "topology_weight": 0.5003},
    "fashion-mnist": {**_IMAGES, "batch_size": 95, "learning_rate": 6.514e-3, "topology_weight": 2.2258},
    "cifar10": {**_IMAGES, "batch_size": 82, "learning_rate": 3.630e-4, "topology_weight": 1.6280},
}


def paper_arguments(name: str) -> dict[str, Any]:
    """The estimator's arguments for one of the paper's recipes, with what the paper tuned spelled out."""
    tuned = ("hidden", "topology_weight", "batch_size", "learning_rate")
    published = {argument: PAPER_RECIPES[name][argument] for argument in tuned}
    return {"recipe": name, "max_epochs": 100, "patience": 10, **published}


def recipe_for(arguments: Mapping[str, Any], defaults: Recipe) -> Recipe:
    """The ``defaults`` as changed by the estimator's ``objective`` and ``recipe``."""
    weight = arguments["guide_weight"]
    if isinstance(weight, str):  # "auto" follows the topology's, but would overpower a loss of the user's.
        weight = 0 if arguments["extra_loss"] else arguments["topology_weight"]
    is_unguided = isinstance(weight, Real) and weight == 0
    if is_unguided or not ARCHITECTURES[arguments["architecture"]].takes_layout:
        defaults = replace(defaults, **OBJECTIVES["batch"])
    changes = {**OBJECTIVES[arguments["objective"]], **PAPER_RECIPES.get(arguments["recipe"], {})}
    return replace(defaults, **changes)
