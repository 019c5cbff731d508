"""Weights that are stored as parts: pruned, weight-normalised or spectrally normalised."""

import re

import numpy as np

from numtopo.io.npz import Tensor
from numtopo.weights.layers.tensors import Network, Shape, read_floats

_INCOMPLETE = "a part of a reparametrised weight that cannot be rebuilt from these tensors"
_ENDINGS = ("_orig", "_g", "weight_v", "original", "original0", "/kernel/scale", "/kernel/u")
_PARAMETRIZED = re.compile(r"(?P<folder>(?P<path>.*?)parametrizations\.(?P<weight>[^.]+)\.)original0?")
_FLAX_WRAPPER = re.compile(r"(?P<path>.*?)(Weight|Spectral)Norm_\d+\.(?P<kernel>.+/kernel)/(scale|u)")
_ALIGNED = 0.9  # A cosine that chance does not reach.


def resolve_reparametrized(network: Network) -> None:
    """Add the weight that each set of parts stands for, in the parts' place, and leave those out."""
    done: set[str] = set()
    while waiting := [name for name in network.tensors if name.endswith(_ENDINGS) and name not in done]:
        done.update(waiting)
        # One reparametrisation can wrap a part of another. The inner one has the longer name.
        for part in sorted(waiting, key=len, reverse=True):
            if part not in network.left_out:
                _resolve(network, part)
    for part in done:
        if part.endswith(("weight_orig", "weight_g", "weight_v")):
            network.left_out.setdefault(part, _INCOMPLETE)
    if network.stand_ins:
        _restore_order(network)


def _restore_order(network: Network) -> None:
    """Move each rebuilt weight from the end to where its first part is."""
    places = {name: place for place, name in enumerate(network.tensors)}
    for name, part in network.stand_ins.items():
        places[name] = places.get(part, places[name])
    order = sorted(places, key=lambda name: places[name])
    network.tensors = {name: network.tensors[name] for name in order}


def _resolve(network: Network, part: str) -> None:
    """Rebuild the weight that ``part`` belongs to, if that can be done."""
    name = part.rpartition("_")[0]
    if match := _PARAMETRIZED.fullmatch(part):
        _parametrized(network, match["path"] + match["weight"], match["folder"])
    elif match := _FLAX_WRAPPER.fullmatch(part):
        _flax_wrapped(network, match["path"] + match["kernel"].replace("/", "."), part)
    elif part.endswith("_orig") and name + "_mask" in network.tensors:
        _pruned(network, name, part, name + "_mask")
    elif part.endswith("_orig"):
        _spectral_norm(network, name, part, name + "_u", name + "_v")
    elif part.endswith("_g") and name not in network.tensors:
        _weight_norm(network, name, part, name + "_v")


def _parametrized(network: Network, name: str, folder: str) -> None:
    """``torch.nn.utils.parametrize`` keeps the parts under ``folder``, and not what it does with them."""
    parts = {other.removeprefix(folder) for other in network.tensors if other.startswith(folder)}
    if parts == {"original0", "original1"}:
        _weight_norm(network, name, folder + "original0", folder + "original1")
    elif parts == {"original", "0._u", "0._v"}:
        _spectral_norm(network, name, folder + "original", folder + "0._u", folder + "0._v")
    for part in parts:
        network.left_out.setdefault(folder + part, _INCOMPLETE)


def _flax_wrapped(network: Network, name: str, part: str) -> None:
    """Flax's wrappers leave the raw kernel under its own name."""
    if name not in network.tensors:
        return
    kernel = network.tensors[name]
    gains = network.tensors[part]
    if part.endswith("scale") and gains.shape == kernel.shape[-1:]:
        network.rebuild(name, kernel.shape, lambda: _normalized(gains, kernel), [part])
    else:
        network.left_out.update(dict.fromkeys([name, part], _INCOMPLETE))


def _pruned(network: Network, name: str, original: str, mask: str) -> None:
    weights = network.tensors[original]
    kept = network.tensors[mask]
    if weights.shape == kept.shape:
        network.rebuild(
            name, weights.shape, lambda: read_floats(weights) * read_floats(kept), [original, mask]
        )


def _weight_norm(network: Network, name: str, g: str, v: str) -> None:
    if v not in network.tensors:
        return
    gains = network.tensors[g]
    directions = network.tensors[v]
    shape = directions.shape
    # There is one gain in all, or one for each index along one axis.
    gain_shapes: list[Shape] = [()]
    for axis, size in enumerate(shape):
        along_axis = [1] * len(shape)
        along_axis[axis] = size
        gain_shapes.append(tuple(along_axis))
    if gains.shape in gain_shapes:
        network.rebuild(name, shape, lambda: _normalized(gains, directions), [g, v])


def _normalized(gains: Tensor, directions: Tensor) -> np.ndarray:
    """g · v / ‖v‖, with the norm over the axes along which g is constant (Salimans and Kingma, 2016)."""
    v = read_floats(directions)
    g = np.array(read_floats(gains), ndmin=v.ndim)
    axes = list(range(v.ndim))
    kept_axes = [axis for axis in axes if g.shape[axis] > 1]
    squares = np.einsum(v, axes, v, axes, kept_axes, dtype=np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):  # The layer's NaN is reported by name.
        factors = g / np.sqrt(squares).reshape(g.shape)
        return v * factors.astype(v.dtype)


def _spectral_norm(network: Network, name: str, original: str, u: str, v: str) -> None:
    """W / (uᵀ W v), with the stored singular vectors (Miyato et al., 2018)."""
    if u not in network.tensors or v not in network.tensors:
        return
    weights, left, right = (network.tensors[part] for part in (original, u, v))
    # The axis of the outputs comes first, and in a transposed convolution second.
    axes = [axis for axis, size in enumerate(weights.shape[:2]) if (size,) == left.shape]
    if len(axes) == 2 and name in network.convolutions:
        axes = [1 if network.convolutions[name] else 0]
    if not axes:
        return

    def values() -> np.ndarray:
        array, u_values, v_values = map(read_floats, (weights, left, right))
        images = [np.moveaxis(array, axis, 0).reshape(len(u_values), -1) @ v_values for axis in axes]
        # Power iteration leaves W v along u, which tells the two axes of a square kernel apart.
        cosines = [u_values @ image / np.linalg.norm(image) for image in images]
        image = images[-1] if cosines[-1] > max(cosines[0], _ALIGNED) else images[0]
        singular_value = u_values @ image
        return array / singular_value

    network.rebuild(name, weights.shape, values, [original, u, v])
