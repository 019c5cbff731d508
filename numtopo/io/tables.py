"""The one way in for users' data files."""

import codecs
import contextlib
import gzip
import lzma
import pkgutil
import re
import tarfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from numtopo.io.columns import Options, Roles, Table
from numtopo.io.formats import FORMATS, LOWER_TRIANGLE, PARQUET_FOLDER, PLAIN_TEXT, Format
from numtopo.io.matrices.reading import read_distance_text
from numtopo.io.matrices.triangles import from_table
from numtopo.io.npz import DAMAGE
from numtopo.io.source import inner_suffix, is_compressed, open_bytes

_SIGNATURE_BYTES = 1 << 16


def read_table(
    path: Path,
    roles: Roles,
    header: bool | None = None,
    decimal: str | None = None,
    skip_lines: int | None = None,
) -> Table:
    """Read a row for each point. ``header``, ``decimal`` and ``skip_lines`` overrule what a text file suggests."""
    with _blaming(path):
        return _read_as(_identify(path), path, Options(roles, header, decimal, skip_lines))


def read_distances(
    path: Path,
    roles: Roles,
    header: bool | None = None,
    decimal: str | None = None,
    lower: bool = False,
    skip_lines: int | None = None,
) -> Table:
    """Read a square matrix from any of its forms. Whether it holds distances is for the caller to check.

    One flat run of numbers is in the order of SciPy's ``pdist``, or with ``lower`` in Ripser's.
    """
    options = Options(replace(roles, is_matrix=True), header, decimal, skip_lines)
    with _blaming(path):
        known = _identify(path)
        lower = lower or known is LOWER_TRIANGLE
        if known.may_be_distances:
            return read_distance_text(path, options, lower)
        return from_table(_read_as(known, path, options), roles, lower)


def _identify(path: Path) -> Format:
    """The format that the suffix names, or else the one that the first bytes show."""
    if path.is_dir():
        return PARQUET_FOLDER
    for known in FORMATS:
        if inner_suffix(path) in known.suffixes:
            return known
    start = _first_bytes(path)
    for known in FORMATS:
        if known.signature and re.match(known.signature, start, re.ASCII):
            return known
    return PLAIN_TEXT


def _first_bytes(path: Path) -> str:
    """The file's beginning, in the form that signatures are written for."""
    with open_bytes(path) as file:
        content = file.read(_SIGNATURE_BYTES)
    start = content.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    if start.startswith("PK\x03\x04"):  # A zip archive's signatures count bytes.
        return start
    return re.sub(r"\r\n?", "\n", start)


def _read_as(known: Format, path: Path, options: Options) -> Table:
    if known.reader is None:
        raise ValueError(f"it is {known.name}. {known.remedy}")
    if known.needs_seeking and is_compressed(path):
        raise ValueError(f"it is {known.name}. Unpack the {path.suffix} file first.")
    reader = pkgutil.resolve_name(f"numtopo.io.{known.reader}")
    return reader(path, options)


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Turn what the libraries raise into a ``ValueError`` that names the file."""
    try:
        yield
    except UnicodeDecodeError:
        raise ValueError(
            f"Cannot use {path}: it is not UTF-8 text. Save it as 'CSV UTF-8', or as .npy."
        ) from None
    except (*DAMAGE, gzip.BadGzipFile, lzma.LZMAError, tarfile.TarError) as error:
        raise ValueError(f"Cannot use {path}: it is cut short or damaged ({error}).") from None
    except (ValueError, OSError, ImportError, OverflowError) as error:
        raise ValueError(f"Cannot use {path}: {str(error).strip()}") from None
