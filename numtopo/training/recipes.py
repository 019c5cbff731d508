"""The settings that Moor et al. published for each of their data sets."""

from typing import NamedTuple


class Recipe(NamedTuple):
    batch_size: int
    learning_rate: float
    topology_weight: float
    images: bool = True

    @property
    def hidden(self) -> tuple[int, ...]:
        return (1000, 500, 250) if self.images else (32, 32)

    @property
    def block(self) -> str:
        return "relu-norm" if self.images else "norm-relu"


RECIPES = {
    "spheres": Recipe(28, 2.727e-4, 0.4336, images=False),
    "mnist": Recipe(126, 1.532e-4, 0.5003),
    "fashion-mnist": Recipe(95, 6.514e-3, 2.2258),
    "cifar10": Recipe(82, 3.630e-4, 1.6280),
}
MAX_EPOCHS, PATIENCE, WEIGHT_DECAY = 100, 10, 1e-5
