"""Readers of the formats that hold arrays: NumPy's, MATLAB's, Matrix Market and AnnData."""

import codecs
import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.io.columns import Options, Roles, Table, as_text, distinct, split_frame
from numtopo.io.npz import Tensor, npz_tensors
from numtopo.io.source import USE_NPY, open_bytes, optional
from numtopo.runtime.limits import check_memory
from numtopo.validation import as_table, is_sparse, some

_DATA_KEYS, _LABEL_KEYS = ("X", "x", "data", "features"), ("y", "labels", "label", "target")


def read_npy(path: Path, options: Options) -> Table:
    try:
        array = np.lib.format.open_memmap(path, "r")
    except (ValueError, OverflowError) as error:
        raise ValueError(f"it is not a whole .npy file of numbers ({error}).") from None
    return _split_array(array, options.roles)


def read_npz(path: Path, options: Options) -> Table:
    """SciPy's sparse matrix, or one table with arrays of the same length beside it."""
    tensors = npz_tensors(path)
    if {"format", "shape", "data"} <= tensors.keys():
        from scipy.sparse import load_npz

        check_memory(
            16 * (np.prod(tensors["data"].shape) + tensors["shape"].read()[0]), "The matrix", USE_NPY
        )
        return _split_array(_checked(load_npz(path)), options.roles)
    return _split_archive(tensors, options.roles)


def read_matlab(path: Path, options: Options) -> Table:
    """Like an .npz archive. Cells, structures and strings are passed over."""
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    def variable(name: str, shape: tuple[int, ...], kind: str) -> Tensor:
        is_vector = len(shape) == 2 and 1 in shape  # MATLAB has no arrays of one dimension.

        def read() -> Any:
            if kind != "sparse":
                check_memory(16 * np.prod(shape, dtype=float), f"The variable {name}", USE_NPY)
            array = _checked(loadmat(str(path), appendmat=False, variable_names=[name])[name])
            return array.ravel() if is_vector and not is_sparse(array) else array

        return Tensor((shape[0] * shape[1],) if is_vector else shape, kind in ("single", "double"), read)

    try:
        listed = whosmat(str(path), appendmat=False)
        numeric = [
            entry for entry in listed if re.fullmatch(r"double|single|u?int\d+|logical|sparse", entry[2])
        ]
        return _split_archive({entry[0]: variable(*entry) for entry in numeric}, options.roles)
    except (MatReadError, TypeError, IndexError) as error:
        raise ValueError(f"it is not a whole MATLAB file ({error}).") from None


def read_matrix_market(path: Path, options: Options) -> Table:
    """The matrix's rows are the points."""
    from scipy.io import mminfo, mmread

    check_memory(3 * path.stat().st_size, "The matrix", USE_NPY)
    with open_bytes(path) as file:
        content = file.read().removeprefix(codecs.BOM_UTF8).strip() + b"\n"
    n_rows, _, n_entries, _, field, _ = mminfo(io.BytesIO(content))
    check_memory(8 * n_rows + 32 * n_entries, "The matrix", USE_NPY)
    # SciPy stops reading a number at a mark that it does not expect, and would take 2,5 for 2.
    entries = content[re.match(rb"(\s*%.*)*", content).end() :]  # type: ignore[union-attr]
    if b"," in entries or (field == "integer" and re.search(rb"\.0*[1-9]|[eE]", entries)):
        raise ValueError(
            f"its entries are not the plain {field} numbers that its Matrix Market header declares."
        )
    return _split_array(mmread(io.BytesIO(content)), options.roles)


def read_h5ad(path: Path, options: Options) -> Table:
    """Features are the variables of X. Labels and ids come from ``obs``."""
    roles = options.roles
    read = optional("anndata.io").read_elem
    try:
        with optional("h5py").File(path, "r") as file:
            stored = file["X"] if hasattr(file["X"], "shape") else file["X/data"]
            check_memory(3 * stored.size * stored.dtype.itemsize, "Its matrix X", USE_NPY)
            features, obs, variables = (
                as_table(_checked(read(file["X"])), "X"),
                read(file["obs"]),
                read(file["var"]),
            )
    except (KeyError, OSError) as error:
        raise ValueError(f"it is not a whole AnnData file with a matrix X ({error}).") from None
    names, wanted = distinct(list(variables.index.astype(str))), [*roles.ids, *filter(None, [roles.labels])]
    chosen, places = roles.given(names).features, {name: place for place, name in enumerate(names)}
    if absent := [name for name in wanted if name not in obs] + [
        name for name in chosen or () if name not in places
    ]:
        raise ValueError(f"it has no column {some(absent)}. Those of obs are {some(list(obs.columns))}.")
    if chosen and list(chosen) != names:
        features, names = features[:, [places[name] for name in chosen]], list(chosen)
    carried = {"index": as_text(obs.index.to_numpy())} | {name: as_text(obs[name]) for name in obs}
    return Table(features, names, carried, roles.label_among(carried))


def _split_archive(tensors: dict[str, Tensor], roles: Roles) -> Table:
    """The only table or the one named X, which carries the arrays of its length."""
    tables = [name for name, tensor in tensors.items() if len(tensor.shape) > 1] or list(tensors)
    tables = [name for name in tables if name in _DATA_KEYS] or tables
    if len(tables) != 1:
        raise ValueError(f"it must hold one table, or one named X, and its arrays are {some(list(tensors))}.")
    main = tensors.pop(tables[0])
    beside = {
        name: as_text(tensor.read()) for name, tensor in tensors.items() if tensor.shape == main.shape[:1]
    }
    label_keys = [roles.labels] if roles.labels else _LABEL_KEYS
    label_name = next((name for name in label_keys if name in beside), None)
    ids = tuple(name for name in roles.ids if name not in beside)
    table = _split_array(main.read(), Roles(None if label_name else roles.labels, ids, roles.features))
    table.carried |= beside
    table.label_name = table.label_name or label_name
    return table


def _split_array(array: Any, roles: Roles) -> Table:
    array = array[:, None] if array.ndim == 1 else array
    features = as_table(array, "it")
    if roles == Roles():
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
