"""The one way in for users' data files."""

import importlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.io.columns import Roles, Table, as_text, split_frame
from numtopo.io.header import distinct
from numtopo.io.npz import DAMAGE, npz_tensors
from numtopo.io.text import read_text
from numtopo.limits import check_memory
from numtopo.validation import as_table, is_sparse, some

_REMEDY = "Save the numbers as .npy, which is read in parts."
_DATA_KEYS, _LABEL_KEYS = ("X", "x", "data", "features"), ("y", "labels", "label", "target")


def read_table(path: Path, roles: Roles, header: bool | None = None, decimal: str | None = None) -> Table:
    """Read a file by its suffix, or else as text. ``header`` and ``decimal`` overrule what the text suggests."""
    readers = {
        ".npy": _read_npy,
        ".npz": _read_npz,
        ".parquet": _read_parquet,
        ".pq": _read_parquet,
        ".h5ad": _read_h5ad,
    }
    try:
        if reader := readers.get(path.suffix.lower()):
            return reader(path, roles)
        check_memory(2 * path.stat().st_size, "The table", _REMEDY)
        return read_text(path, roles, header, decimal)
    except ValueError as error:
        raise ValueError(f"Cannot use {path}: {str(error).strip()}") from None
    except DAMAGE as error:
        raise ValueError(f"Cannot use {path}: it is cut short or damaged ({error}).") from None


def _optional(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise ValueError(
            f"its format needs {name}. Install the extra 'formats': pip install '.[formats]'."
        ) from None


def _read_npy(path: Path, roles: Roles) -> Table:
    try:
        array = np.lib.format.open_memmap(path, "r")
    except (ValueError, OverflowError) as error:
        raise ValueError(f"it is not a whole .npy file of numbers ({error}).") from None
    return _split_array(array, roles)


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


def _read_npz(path: Path, roles: Roles) -> Table:
    """SciPy's sparse matrix, or one table with arrays of the same length beside it."""
    tensors = npz_tensors(path)
    if {"format", "shape", "data"} <= tensors.keys():
        from scipy.sparse import load_npz

        check_memory(
            16 * (np.prod(tensors["data"].shape) + tensors["shape"].read()[0]), "The matrix", _REMEDY
        )
        return _split_array(_checked(load_npz(path)), roles)
    tables = [name for name, tensor in tensors.items() if len(tensor.shape) > 1]
    tables = [name for name in tables if name in _DATA_KEYS] or tables
    if len(tables) != 1:
        raise ValueError(f"it must hold one table, or one named X, and its arrays are {some(list(tensors))}.")
    beside = {
        name: as_text(t.read()) for name, t in tensors.items() if t.shape == tensors[tables[0]].shape[:1]
    }
    label_name = next(
        (name for name in ([roles.labels] if roles.labels else _LABEL_KEYS) if name in beside), None
    )
    inner = Roles(
        None if label_name else roles.labels, tuple(i for i in roles.ids if i not in beside), roles.features
    )
    table = _split_array(tensors[tables[0]].read(), inner)
    table.carried, table.label_name = table.carried | beside, table.label_name or label_name
    return table


def _checked(matrix: Any) -> Any:
    """SciPy trusts a file's indices, and reads out of bounds if they are wrong."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return matrix


def _read_parquet(path: Path, roles: Roles) -> Table:
    import pandas as pd

    with _optional("pyarrow.parquet").ParquetFile(path) as file:
        check_memory(24 * file.metadata.num_rows * file.metadata.num_columns, "The table", _REMEDY)
        frame = file.read().to_pandas(integer_object_nulls=True)
    is_default = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    names = [] if is_default else [str(name or "index") for name in frame.index.names]
    frame = frame.reset_index(names=names, allow_duplicates=True) if names else frame
    parts = [_spread_out(str(name), column) for name, column in frame.items()]
    frame = pd.concat(parts, axis=1) if parts else frame
    return split_frame(frame, distinct(list(frame.columns)), replace(roles, ids=(*roles.ids, *names)))


def _spread_out(name: str, column: Any) -> Any:
    """A column of vectors, as embeddings are often stored, becomes a column for each entry."""
    import pandas as pd

    first = column.dropna().head(1).tolist()
    if not (first and isinstance(first[0], np.ndarray) and first[0].dtype.kind in "iuf"):
        return column.to_frame(name)
    try:
        return pd.DataFrame(np.stack(column), column.index).add_prefix(f"{name}.")
    except ValueError:
        raise ValueError(f"the vectors in column {name!r} differ in length, or some are missing.") from None


def _read_h5ad(path: Path, roles: Roles) -> Table:
    """Features are the variables of X. Labels and ids come from ``obs``."""
    read = _optional("anndata.io").read_elem
    try:
        with _optional("h5py").File(path, "r") as file:
            stored = file["X"] if hasattr(file["X"], "shape") else file["X/data"]
            check_memory(3 * stored.size * stored.dtype.itemsize, "Its matrix X", _REMEDY)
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
