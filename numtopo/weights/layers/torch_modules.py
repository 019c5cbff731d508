"""What a live PyTorch module tells beyond its ``state_dict``. Whoever has one has imported PyTorch."""

import functools
import sys
from collections.abc import Callable, Mapping
from typing import Any

from numtopo.io.npz import Tensor
from numtopo.weights.layers.names import BUFFER, NORM_GAINS, is_weight_name
from numtopo.weights.layers.tensors import OPAQUE, Network, Shape, as_prefix, tensor_of

_Update = Callable[[], Any]  # Computes what an adapter adds to its weight.

_UNREADABLE = Tensor((), False, lambda: None, OPAQUE)


def is_module(node: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(node, torch.nn.Module)


def module_state(module: Any) -> dict[str, Any]:
    """The ``state_dict``, with the parameters themselves unless the model has its own way to make one."""
    is_usual = type(module).state_dict is sys.modules["torch"].nn.Module.state_dict
    return module.state_dict(keep_vars=True) if is_usual else module.state_dict()


def add_packed(network: Network, name: str, node: Any) -> bool:
    """Add an entry that a quantised module packs its weight in. False if ``node`` is none."""
    if type(node).__name__ == "ScriptObject":
        network.tensors[name] = _UNREADABLE
        return True
    if not (name.endswith("_packed_params._packed_params") and isinstance(node, tuple)):
        return False
    prefix = name.removesuffix("_packed_params._packed_params")
    for part, value in zip(("weight", "bias"), node, strict=False):
        if value is not None:
            network.tensors[prefix + part] = tensor_of(value)
    return True


def add_module(network: Network, prefix: str, root: Any, state: Mapping[str, Any]) -> None:
    """Note what the types of a module's parts say of its ``state``, which is in ``network`` under ``prefix``."""
    for module_name, module in root.named_modules(remove_duplicate=False):
        kind = _kind(module.__class__)
        if kind == "plain":
            continue
        path_in_state = as_prefix(module_name)
        path = prefix + path_in_state
        if kind == "norm":
            if len(vars(module).get("normalized_shape", ())) > 1:
                network.left_out[path + "weight"] = NORM_GAINS
            continue
        if kind == "script":
            if hasattr(module, "_packed_params") or hasattr(module, "_all_weight_values"):
                network.tensors[path + "_packed_params"] = _UNREADABLE
            continue
        if kind == "convolution":
            network.convolutions[path + "weight"] = module.groups if module.transposed else 0
        for name, buffer in module._buffers.items():
            is_stored = buffer is not None and path_in_state + name in state
            if is_stored and buffer.ndim > 1 and not is_weight_name(name):
                network.left_out[path + name] = BUFFER
        if "parametrizations" in module._modules:
            _add_parametrized(network, path, module)
        if "lora_A" in module._modules or "lora_A" in module._parameters:
            _merge_adapters(network, path, module)


@functools.lru_cache(1024)
def _kind(module_type: type) -> str | None:
    """The kind of a module's type. PyTorch's own types are "plain", unless they need a closer look."""
    bases = {base.__name__ for base in module_type.__mro__ if base.__module__.startswith("torch.")}
    if "_ConvNd" in bases:
        return "convolution"
    if bases & {"LayerNorm", "RMSNorm"}:
        return "norm"
    if "ScriptModule" in bases:
        return "script"
    is_builtin = module_type.__module__.startswith("torch.nn.modules.")
    is_container = bool(bases & {"Sequential", "ModuleList", "ModuleDict"}) or bases == {"Module"}
    return "plain" if is_builtin and not is_container else None


def _add_parametrized(network: Network, prefix: str, module: Any) -> None:
    for name, steps in module.parametrizations.items():
        value = _evaluated(steps)
        parts = [f"{prefix}parametrizations.{name}.{key}" for key in steps.state_dict()]
        network.rebuild(prefix + name, tuple(value.shape), tensor_of(value).read, parts)


def _evaluated(steps: Any) -> Any:
    """A parametrised weight's value. In training mode, spectral norm would change its vectors."""
    modes = {module: module.training for module in steps.modules()}
    try:
        steps.eval()
        with sys.modules["torch"].no_grad():
            return steps()
    finally:
        for module, training in modes.items():
            module.training = training


def _merge_adapters(network: Network, prefix: str, module: Any) -> None:
    """Add a LoRA layer's update to its weight, as PEFT or loralib would. Only the live layer holds the factor."""
    name = prefix + ("base_layer.weight" if "base_layer" in module._modules else "weight")
    base = network.tensors.get(name)
    if base is None or not base.is_float or not hasattr(module, "scaling"):
        return
    is_peft = hasattr(module, "get_delta_weight")
    updates = _peft_updates(module) if is_peft else _loralib_updates(module, base.shape)
    if updates is None:
        return

    def merged() -> Any:
        if getattr(module, "merged", False):
            return base.read()
        with sys.modules["torch"].no_grad():
            return sum((update() for update in updates), base.read().float())

    parts = [prefix + key for key in module.state_dict() if key.startswith("lora_")]
    network.rebuild(name, base.shape, merged, parts)


def _peft_updates(module: Any) -> list[_Update] | None:
    """The updates of the active adapters, or None if they are not simply added."""
    is_dora = any(getattr(module, "use_dora", {}).values())
    if is_dora or getattr(module, "lora_variant", None):
        return None
    if module.disable_adapters:
        return []
    adapters = [key for key in module.active_adapters if key in module.scaling]
    return [functools.partial(module.get_delta_weight, key) for key in adapters]


def _loralib_updates(module: Any, shape: Shape) -> list[_Update] | None:
    """The update of a linear layer whose weight has this ``shape``, or None for other layers."""
    if "lora_A" not in module._parameters or not _multiply_to(
        module.lora_B.shape, module.lora_A.shape, shape
    ):
        return None
    is_transposed = getattr(module, "fan_in_fan_out", False) or hasattr(module, "num_embeddings")
    if is_transposed:
        return None
    return [lambda: module.lora_B @ module.lora_A * module.scaling]


def _multiply_to(left: Shape, right: Shape, product: Shape) -> bool:
    if len(left) != 2 or len(right) != 2:
        return False
    return left[1] == right[0] and (left[0], right[1]) == product
