"""Several networks' neural persistence, on the layers that they all have."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from numtopo.validation import some
from numtopo.weights.layers import TIED
from numtopo.weights.layers.tensors import Shape
from numtopo.weights.persistence import NeuralPersistence, network_scale, summarize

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
    results : sequence of NeuralPersistence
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
    if _are_alike(results) or are_lone_matrices([result.names for result in results]):
        return list(results)
    shapes = [{name: tree.shape for name, tree in result.trees.items()} for result in results]
    by_layer = zip(*common_names(shapes), strict=True)  # For each layer, its name in each result.
    # Layers count as one only if they are tied in every checkpoint: a block's copies are equal before training.
    distinct: dict[tuple[str, ...], tuple[str, ...]] = {}
    for names in by_layer:
        counted_as = tuple(result.tied.get(name, name) for result, name in zip(results, names, strict=True))
        distinct.setdefault(counted_as, names)
    by_result = zip(*distinct.values(), strict=True)
    return [_restricted(result, names) for result, names in zip(results, by_result, strict=True)]


def _are_alike(results: Sequence[NeuralPersistence]) -> bool:
    return all(result.names == results[0].names and result.shapes == results[0].shapes for result in results)


def are_lone_matrices(networks: Iterable[Collection[str]]) -> bool:
    """Whether each network's layers are one matrix whose name says nothing, as an .npy file's does."""
    return all(map(_is_lone_matrix, networks))


def _is_lone_matrix(names: Collection[str]) -> bool:
    return len(names) == 1 and not any(name.endswith((".weight", "kernel")) for name in names)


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
        shapes = {network[names[bare]] for network, names in zip(networks, own_names, strict=True)}
        return len(shapes) == 1

    if any(map(has_one_shape, common)):
        common = list(filter(has_one_shape, common))
    return [[names[bare] for bare in common] for names in own_names]


def _by_bare_name(names: Collection[str]) -> dict[str, str]:
    """Each name under what it is without wrappers, unless two would then be the same."""
    bare = {_unwrapped(name): name for name in names}
    return bare if len(bare) == len(names) else {name: name for name in names}


def _unwrapped(name: str) -> str:
    return _WRAPPERS.sub("", name)


def _restricted(result: NeuralPersistence, names: Sequence[str]) -> NeuralPersistence:
    trees = {name: result.trees[name] for name in names}
    twins = {result.tied.get(name) for name in names}
    left_out = {name: reason for name, reason in result.left_out.items() if name not in trees}
    for name in result.names:
        if name not in trees:
            left_out[name] = TIED if name in twins else NOT_COMMON
    scale = network_scale({name: tree.weights for name, tree in trees.items()})
    return summarize(trees, result.p, scale, left_out)
