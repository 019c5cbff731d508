"""Several networks' neural persistence, on the layers that they all have."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from numtopo.validation import some
from numtopo.weights.layers import TIED
from numtopo.weights.persistence import NeuralPersistence, network_scale, summarize
from numtopo.weights.tensors import Shape

NOT_COMMON = "not in every checkpoint with this shape"

# What DistributedDataParallel and torch.compile put before the names.
_WRAPPERS = re.compile(r"^((module|_orig_mod)\.)+")


class NothingInCommonError(ValueError):
    """Networks cannot be compared."""


def on_common_layers(results: Sequence[NeuralPersistence]) -> list[NeuralPersistence]:
    """Restrict several results to the layers that all of them have, so that their means can be compared.

    Layers are matched by name and shape, or by name alone if no shape agrees, as in networks of different
    widths. Each result's scale becomes its largest weight among those layers.

    Parameters
    ----------
    results
        From ``neural_persistence``.

    Returns
    -------
    list of NeuralPersistence
        Each with the same layers in the same order. The others are in its ``left_out``.

    Raises
    ------
    ValueError
        If no layer is common to all.
    """
    chains = {tuple(map(_unwrapped, result.chained)) for result in results}
    if len(chains) > 1 and not are_lone_matrices(chains):
        raise NothingInCommonError(
            "These deep graph persistences are of different layers. Choose the same ones with include."
        )
    are_alike = all((r.names, r.shapes) == (results[0].names, results[0].shapes) for r in results)
    if are_alike or are_lone_matrices([result.names for result in results]):
        return list(results)
    shapes = [{name: tree.shape for name, tree in result.trees.items()} for result in results]
    # Layers count as one only if they are tied in every checkpoint: a block's copies are equal before training.
    distinct: dict[tuple[str, ...], tuple[str, ...]] = {}
    for names in zip(*common_names(shapes), strict=True):
        counted_as = tuple(result.tied.get(name, name) for result, name in zip(results, names, strict=True))
        distinct.setdefault(counted_as, names)
    return list(map(_restricted, results, zip(*distinct.values(), strict=True)))


def are_lone_matrices(networks: Iterable[Collection[str]]) -> bool:
    """Whether each network's layers are one matrix whose name says nothing, as an .npy file's does."""
    return all(
        len(names) == 1 and not any(name.endswith((".weight", "kernel")) for name in names)
        for names in networks
    )


def common_names(networks: Sequence[Mapping[str, Shape]]) -> list[list[str]]:
    """Given each network's layers with their shapes, its names for the layers that all have, in one order."""
    own_names = [_by_bare_name(network) for network in networks]
    common = [bare for bare in own_names[0] if all(bare in names for names in own_names)]
    if not common:
        raise NothingInCommonError(
            "The checkpoints have no layer in common, so their means cannot be compared. Measure each alone. "
            f"The first has {some(list(networks[0]))}."
        )

    def has_one_shape(bare: str) -> bool:
        return len({network[names[bare]] for network, names in zip(networks, own_names, strict=True)}) == 1

    common = list(filter(has_one_shape, common)) or common
    return [[names[bare] for bare in common] for names in own_names]


def _by_bare_name(names: Collection[str]) -> dict[str, str]:
    bare = {_unwrapped(name): name for name in names}
    return bare if len(bare) == len(names) else {name: name for name in names}


def _unwrapped(name: str) -> str:
    return _WRAPPERS.sub("", name)


def _restricted(result: NeuralPersistence, names: Sequence[str]) -> NeuralPersistence:
    trees = {name: result.trees[name] for name in names}
    twins = {result.tied.get(name) for name in names}
    left_out = {name: reason for name, reason in result.left_out.items() if name not in trees}
    left_out |= {name: TIED if name in twins else NOT_COMMON for name in result.names if name not in trees}
    scale = network_scale({name: tree.weights for name, tree in trees.items()})
    return summarize(trees, result.p, scale, left_out)
