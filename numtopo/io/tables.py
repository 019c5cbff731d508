"""The one way in for users' data files."""

import contextlib
import gzip
import lzma
import tarfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from numtopo.io.columns import Options, Roles, Table
from numtopo.io.distance_text import read_distance_text
from numtopo.io.formats import LOWER_TRIANGLE, identify
from numtopo.io.npz import DAMAGE
from numtopo.io.triangles import from_table


def read_table(path: Path, roles: Roles, header: bool | None = None, decimal: str | None = None) -> Table:
    """Read a row for each point. ``header`` and ``decimal`` overrule what a text file suggests."""
    with _blaming(path):
        return identify(path).read(path, Options(roles, header, decimal))


def read_distances(
    path: Path, roles: Roles, header: bool | None = None, decimal: str | None = None, lower: bool = False
) -> Table:
    """Read a square matrix from any of its forms. Whether it holds distances is for the caller to check.

    One flat run of numbers is in the order of SciPy's ``pdist``, or with ``lower`` in Ripser's.
    """
    options = Options(replace(roles, is_matrix=True), header, decimal)
    with _blaming(path):
        known = identify(path)
        lower = lower or known is LOWER_TRIANGLE
        if known.may_be_distances:
            return read_distance_text(path, options, lower)
        return from_table(known.read(path, options), roles, lower)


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
