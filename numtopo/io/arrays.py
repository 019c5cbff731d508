"""Readers of the formats that hold arrays: NumPy's, MATLAB's, Matrix Market and AnnData."""

import codecs
import io
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.io.columns import Options, Roles, Table, distinct
from numtopo.io.conversion import as_text
from numtopo.io.features import split_frame
from numtopo.io.npz import Tensor, npz_tensors
from numtopo.io.source import USE_NPY, open_bytes, optional
from numtopo.runtime.limits import check_memory
from numtopo.validation import as_table, is_sparse, some

_DATA_KEYS = ("X", "x", "data", "features")
_LABEL_KEYS = ("y", "labels", "label", "target")
_SPARSE_KEYS = {"format", "shape", "data"}  # Of the arrays that `scipy.sparse.save_npz` writes.
_MATLAB_NUMBERS = re.compile(r"double|single|u?int\d+|logical|sparse")
_LEADING_COMMENTS = re.compile(rb"\A(\s*%.*)*")
_FRACTION = re.compile(rb"\.0*[1-9]|[eE]")


def read_npy(path: Path, options: Options) -> Table:
    try:
        array = np.lib.format.open_memmap(path, "r")
    except (ValueError, OverflowError) as error:
        raise ValueError(f"it is not a whole .npy file of numbers ({error}).") from None
    return _split_array(array, options.roles)


def read_npz(path: Path, options: Options) -> Table:
    """SciPy's sparse matrix, or one table with arrays of the same length beside it."""
    tensors = npz_tensors(path)
    if not tensors.keys() >= _SPARSE_KEYS:
        return _split_archive(tensors, options.roles)
    from scipy.sparse import load_npz

    n_entries = math.prod(tensors["data"].shape)
    n_rows = int(tensors["shape"].read()[0])
    check_memory(16 * (n_entries + n_rows), "The matrix", USE_NPY)
    return _split_array(_checked(load_npz(path)), options.roles)


def read_matlab(path: Path, options: Options) -> Table:
    """Like an .npz archive. Cells, structures and strings are passed over."""
    from scipy.io import whosmat
    from scipy.io.matlab import MatReadError

    try:
        tensors = {
            name: _matlab_variable(path, name, shape, kind)
            for name, shape, kind in whosmat(str(path), appendmat=False)
            if _MATLAB_NUMBERS.fullmatch(kind)
        }
        return _split_archive(tensors, options.roles)
    except (MatReadError, TypeError, IndexError) as error:
        raise ValueError(f"it is not a whole MATLAB file ({error}).") from None


def _matlab_variable(path: Path, name: str, shape: tuple[int, ...], kind: str) -> Tensor:
    from scipy.io import loadmat

    size = math.prod(map(int, shape))
    is_vector = len(shape) == 2 and 1 in shape  # MATLAB has no arrays of one dimension.

    def read() -> Any:
        if kind != "sparse":
            check_memory(16 * size, f"The variable {name}", USE_NPY)
        variables = loadmat(str(path), appendmat=False, variable_names=[name])
        array = _checked(variables[name])
        return array.ravel() if is_vector and not is_sparse(array) else array

    return Tensor((size,) if is_vector else shape, is_float=kind in ("single", "double"), read=read)


def read_matrix_market(path: Path, options: Options) -> Table:
    """The matrix's rows are the points."""
    from scipy.io import mminfo, mmread

    check_memory(3 * path.stat().st_size, "The matrix", USE_NPY)
    with open_bytes(path) as file:
        content = file.read().removeprefix(codecs.BOM_UTF8).strip() + b"\n"
    n_rows, _, n_entries, _, field, _ = mminfo(io.BytesIO(content))
    check_memory(8 * n_rows + 32 * n_entries, "The matrix", USE_NPY)
    # SciPy stops reading a number at a mark that it does not expect, and would take 2,5 for 2.
    entries = _LEADING_COMMENTS.sub(b"", content, count=1)
    if b"," in entries or (field == "integer" and _FRACTION.search(entries)):
        raise ValueError(
            f"its entries are not the plain {field} numbers that its Matrix Market header declares."
        )
    return _split_array(mmread(io.BytesIO(content)), options.roles)


def read_h5ad(path: Path, options: Options) -> Table:
    """Features are the variables of X. Labels and ids come from ``obs``."""
    features, obs, variables = _read_anndata_parts(path)
    names = distinct(list(variables.index.astype(str)))
    places = {name: place for place, name in enumerate(names)}
    roles = options.roles.given(names)
    chosen = list(roles.features or names)
    absent = [name for name in roles.ids_and_labels if name not in obs]
    absent += [name for name in chosen if name not in places]
    if absent:
        raise ValueError(f"it has no column {some(absent)}. Those of obs are {some(list(obs.columns))}.")
    if chosen != names:
        features = features[:, [places[name] for name in chosen]]
    carried = {"index": as_text(obs.index.to_numpy())}
    carried |= {name: as_text(obs[name]) for name in obs}
    return Table(features, chosen, carried, roles.label_among(carried))


def _read_anndata_parts(path: Path) -> tuple[Any, Any, Any]:
    """The matrix X, and the data frames ``obs`` and ``var``. The other parts stay on the disk."""
    read = optional("anndata.io").read_elem
    try:
        with optional("h5py").File(path, "r") as file:
            is_dense = hasattr(file["X"], "shape")
            entries = file["X"] if is_dense else file["X/data"]
            check_memory(3 * entries.size * entries.dtype.itemsize, "Its matrix X", USE_NPY)
            features = as_table(_checked(read(file["X"])), "X")
            return features, read(file["obs"]), read(file["var"])
    except (KeyError, OSError) as error:
        raise ValueError(f"it is not a whole AnnData file with a matrix X ({error}).") from None


def _split_archive(tensors: dict[str, Tensor], roles: Roles) -> Table:
    """The main table, which carries the arrays of its length. The user's names mean those first."""
    main = tensors.pop(_name_of_table(tensors))
    beside = {
        name: as_text(tensor.read()) for name, tensor in tensors.items() if tensor.shape == main.shape[:1]
    }
    label_keys = [roles.labels] if roles.labels else _LABEL_KEYS
    label_name = next((name for name in label_keys if name in beside), None)
    roles_within = Roles(
        labels=None if label_name else roles.labels,
        ids=tuple(name for name in roles.ids if name not in beside),
        features=roles.features,
    )
    table = _split_array(main.read(), roles_within)
    table.carried |= beside
    table.label_name = table.label_name or label_name
    return table


def _name_of_table(tensors: dict[str, Tensor]) -> str:
    """The only table, or the one with a name like X. Where there is no table, a vector will do."""
    tables = [name for name, tensor in tensors.items() if len(tensor.shape) > 1]
    candidates = tables or list(tensors)
    well_named = [name for name in candidates if name in _DATA_KEYS]
    candidates = well_named or candidates
    if len(candidates) != 1:
        raise ValueError(f"it must hold one table, or one named X, and its arrays are {some(list(tensors))}.")
    return candidates[0]


def _split_array(array: Any, roles: Roles) -> Table:
    """All columns are features, and are not copied, unless the user names some by their numbers."""
    if array.ndim == 1:
        array = array[:, None]
    features = as_table(array, "it")
    if not roles.names_columns:
        return Table(features, row_shape=array.shape[1:])
    if is_sparse(features):
        raise ValueError("a sparse matrix has no columns to choose by name. Save it as .h5ad.")
    import pandas as pd

    check_memory(24 * features.size, "Choosing its columns", "Save the features alone.")
    return split_frame(pd.DataFrame(features), None, roles)


def _checked(matrix: Any) -> Any:
    """SciPy trusts a file's indices, and reads out of bounds if they are wrong."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return matrix
