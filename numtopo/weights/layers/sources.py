"""From whatever the user has to its named tensors: a file, a model, a mapping, pairs or a pytree."""

import itertools
import numbers
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from numtopo.weights.layers.files import checkpoint_tensors
from numtopo.weights.layers.tensors import Network, as_prefix, tensor_of
from numtopo.weights.layers.torch_modules import add_module, add_packed, is_module, module_state

Children = Iterable[tuple[Any, Any]]


def open_network(weights: Any) -> Network:
    """Describe the tensors of anything that ``neural_persistence`` takes. None is read."""
    if isinstance(weights, str | os.PathLike):
        return Network(checkpoint_tensors(weights), ordered=os.fspath(weights).endswith(".npz"))
    network = Network(named=False)
    weights = _listed(weights)
    if isinstance(weights, list | tuple) and not _is_branch(weights) and any(map(_is_matrix, weights)):
        weights = [np.asarray(item) for item in weights]  # Several matrices typed by hand.
    _add(network, "", weights)
    if not network.named:
        network.tensors = {f"layer {name or 0}": tensor for name, tensor in network.tensors.items()}
    return network


def _add(network: Network, name: str, node: Any) -> None:
    """Add the tensors in ``node``, under names that begin with ``name``."""
    if _is_array(node):
        network.tensors[name] = tensor_of(node)
        return
    if is_module(node):
        state = module_state(node)
        _add_children(network, name, state)
        add_module(network, as_prefix(name), node, state)
    elif not add_packed(network, name, node):
        _add_children(network, name, node)


def _add_children(network: Network, name: str, node: Any) -> None:
    node = _listed(node)
    children = _children(network, node)
    if children is None:
        network.tensors[name] = tensor_of(node)
        return
    for key, child in children:
        text = key if isinstance(key, str) else _key_text(key)
        child_name = as_prefix(name) + text if text else name
        _add(network, child_name, child)


def _children(network: Network, node: Any) -> Children | None:
    """The keys and contents of a container, or None for anything else."""
    if isinstance(node, type):  # A training checkpoint may note its model's class.
        return None
    node = _contents(node)
    if isinstance(node, Mapping):
        network.named = True
        return node.items()
    if not isinstance(node, list | tuple):
        return _pytree_children(network, node)
    if node and all(isinstance(getattr(item, "path", None), str) for item in node):  # Keras's variables.
        node = [(item.path, item) for item in node]
    if node and all(map(_is_named_pair, node)):
        network.named = True
        return _without_repeats(node)
    return enumerate(node) if _is_branch(node) else None


def _contents(node: Any) -> Any:
    """What a framework's model or a named tuple holds, as a plain container. Anything else as it is."""
    if hasattr(node, "state_dict"):
        node = node.state_dict()
    elif hasattr(node, "apply_fn") and hasattr(node, "params"):  # Flax's TrainState.
        node = node.params
    elif hasattr(node, "get_weights") and hasattr(node, "weights"):  # Keras.
        node = node.weights
    return node._asdict() if hasattr(node, "_asdict") else node


def _pytree_children(network: Network, node: Any) -> Children | None:
    """The children of an object that is registered with JAX, which whoever has one has imported."""
    jax = sys.modules.get("jax")
    if jax is None or node is None:
        return None
    children, _ = jax.tree_util.tree_flatten_with_path(node, is_leaf=lambda child: child is not node)
    if len(children) == 1:
        path, child = children[0]
        if child is node:
            return None
        if _key_text(path) in ("value", "raw_value"):  # A box round one array adds nothing to its name.
            return [("", child)]
    network.named = True
    network.ordered = False  # JAX sorts by name.
    return children


def _without_repeats(pairs: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    """Several models' pairs in a row may repeat names. The second model's get the prefix "2/", and so on."""
    counter = itertools.count(2)
    prefix = ""
    seen: set[str] = set()
    for key, value in pairs:
        name = _key_text(key)
        if name in seen:
            prefix = f"{next(counter)}/"
            seen.clear()
        seen.add(name)
        yield prefix + name, value


def _key_text(key: Any) -> str:
    """A key, a path of keys, or one of JAX's wrappers of a key, as a part of a name."""
    if isinstance(key, int):
        return str(key)
    if isinstance(key, tuple):
        return ".".join(map(_key_text, key))
    for attribute in ("key", "name", "idx"):
        if hasattr(key, attribute):
            return str(getattr(key, attribute))
    return str(key)


def _listed(node: Any) -> Any:
    """A generator, a mapping's view or a like collection as a list. Anything else as it is."""
    if isinstance(node, (list, tuple, np.ndarray, str, bytes, Mapping)) or not isinstance(node, Iterable):
        return node
    is_array_or_model = any(hasattr(node, name) for name in ("shape", "__array__", "state_dict"))
    return node if is_array_or_model else list(node)


def _is_array(node: Any) -> bool:
    """Flax's variables pass for arrays, and its modules have a dtype."""
    return hasattr(node, "dtype") and hasattr(node, "shape") and not type(node).__module__.startswith("flax.")


def _is_matrix(item: Any) -> bool:
    return len(np.shape(item)) >= 2


def _is_named_pair(item: Any) -> bool:
    if not isinstance(item, list | tuple) or len(item) != 2:
        return False
    key = item[0]
    if not isinstance(key, tuple):
        return isinstance(key, str)
    is_row_of_numbers = all(isinstance(part, numbers.Number) for part in key)
    return not is_row_of_numbers and not any(map(_is_array, key))  # Then it is a path of keys.


def _is_branch(items: Any) -> bool:
    """Whether a list holds matrices or containers, and is no array that is typed by hand or given by rows."""
    for item in items:
        if isinstance(item, numbers.Number):
            return False
        if isinstance(item, list | tuple):
            if _is_branch(item):
                return True
        elif hasattr(item, "shape"):
            if len(item.shape) >= 2:
                return True
        elif not isinstance(item, str | None):  # A mapping, a model or the like.
            return True
    return False
