"""What the frameworks' naming habits say of a tensor."""

import functools
import re
from collections.abc import Collection

from numtopo.weights.layers.tensors import Shape, split_name

VECTOR = "a vector or a scalar"
BUFFER = "a bias or a buffer"
NORM_GAINS = "a norm's gains"
ADAPTER = "a low-rank adapter, whose factor is not stored: merge it, or pass the live model"
UNKNOWN = "its name and shape do not tell what layer it is"
_POSITIONS = "a table of positions or their biases"

# These match the last part of a name.
_WEIGHT = re.compile(r"(.*_)?(weights?|kernel|w\d*)(_.*)?", re.I)
_MATRIX = re.compile(
    r"[wu][a-z]{0,3}\d*|u_.*|[qkvo]|\d+|(.*_)?(proj(ection)?|fc|linear|dense|layer|head|matrix|gate|router|qkv"
    r"|classifier|encoder|decoder|hidden|input|output|(un)?emb(ed(dings?)?)?)_?\d*",
    re.I,
)
_BUFFER = re.compile(
    r"(.*_)?(bias(es)?|mask|tokens?|cached?|freqs?|affine|basis|waves|axes|index|indices|idxs?|ids)|bias_.*"
    r"|running(_.*)?|exp_avg.*|momentum_buffer|square_avg|embed_(avg|sum)|weight_integer|A_log"
)
_SCALES = re.compile(r"(.*_)?(scales?(_inv|_\d)?|zero_points?|absmax)")
_POSITION_TABLE = re.compile(
    r"pe|(.*_)?(pos|position(s|al)?|rel|relative|relpos|rpb|ape|bias)(_.*)?|pos_?emb.*"
)

# These are searched for in the whole name.
_BIAS_EMBEDDING = re.compile(
    r"(^|[./_])((rel|pos)\w*bias(es|_table|_embed\w*)?|attention_bias(es)?|bias_(table|values)|rel_attn_embed)"
    r"[./](weight|embeddings?)(:\d+)?$"
)
CONVOLUTION = re.compile(r"conv", re.I)
_OPTIMIZER = re.compile(r"(^|[./])(opt_state|optimizer(_states?|_state_dict)?)[./]")
_ADAPTER = re.compile(r"(^|[./_])lora[._](embedding_)?(a|b|e|up|down|magnitude_vector)($|[./_])", re.I)
_VECTOR = re.compile(r"(^|[./])b\d*$|norm|(^|[._/])(ln|bn|gn)[\d._/]|gamma|beta|scale", re.I)

# This is searched for in the path. It marks attention's projections onto its heads.
TO_HEADS = re.compile(r"(^|[./_])(query|key|value|q|k|v|qkv|kv|w[qkv])(_proj|_dense)?[./]$", re.I)


@functools.lru_cache(1024)
def is_weight_name(last: str) -> bool:
    """Whether the last part of a name is one that weights have."""
    return bool(_WEIGHT.fullmatch(last))


def is_matrix_name(last: str) -> bool:
    """Whether the last part of a name is one that weights, projections or embedding tables have."""
    return is_weight_name(last) or bool(_MATRIX.fullmatch(last))


@functools.lru_cache(1 << 14)
def why_no_layer(name: str, shape: Shape) -> str | None:
    """The reason, if the name of a tensor with two or more axes shows that it is no layer."""
    last = split_name(name)[1]
    if _ADAPTER.search(name):
        return ADAPTER
    if _BUFFER.fullmatch(last) or _OPTIMIZER.search(name):
        return BUFFER
    long_axes = [size for size in shape if size > 1]
    if len(long_axes) <= 1 and _VECTOR.search(name):
        return VECTOR
    if _SCALES.fullmatch(last):
        return "a table of scales"
    if _BIAS_EMBEDDING.search(name):
        return _POSITIONS
    if _POSITION_TABLE.fullmatch(last) and not re.search(r"^w|weight|kernel", last, re.I):  # Not "rel_pos_w".
        return _POSITIONS
    if len(shape) > 2 and shape[0] == 1 and not is_weight_name(last):  # Shaped to broadcast over a batch.
        return BUFFER
    return None


def bias_name(name: str, names: Collection[str]) -> str | None:
    """The one among ``names`` that is the bias of the weight ``name``."""
    return next((other for other in _bias_names(name) if other in names), None)


@functools.lru_cache(1 << 14)
def _bias_names(name: str) -> list[str]:
    path = split_name(name)[0]
    last = name.removeprefix(path)
    candidates = [
        re.sub(r"(weight|kernel)$", "affine", last),  # numtopo's own, whose first row is the bias.
        re.sub(r"weight|kernel", "bias", last),
        re.sub(r"(?<![a-zA-Z])[wW](\d*)$", r"b\1", last),
        last + "_bias",
    ]
    others = [path + candidate for candidate in candidates]
    others.append(re.sub(r"weight|kernel", "bias", name))  # As in "weight.0" and "bias.0".
    return [other for other in others if other != name]
