"""Where the kernels are cached. Numba gives each folder of source files a cache folder of its own."""

from pathlib import Path

from numtopo.runtime.cache import KernelCache

_PACKAGE = Path(__file__).parents[1]


def cache_folders() -> set[Path]:
    """The cache folders of all kernels. There is none for those that have nowhere to write."""
    source_by_folder = {source.parent: source for source in _PACKAGE.rglob("*_cpu.py")}
    folders = [_cache_folder(source) for source in source_by_folder.values()]
    return {folder for folder in folders if folder is not None}


def _cache_folder(source: Path) -> Path | None:
    """Ask Numba about a function that claims to be from ``source``. Importing the real ones is slow."""

    def stand_in() -> None:
        pass

    stand_in.__code__ = stand_in.__code__.replace(co_filename=str(source))
    try:
        return Path(KernelCache(stand_in).cache_path)
    except RuntimeError:  # Nowhere to write.
        return None


def count_cached_kernels(folders: set[Path]) -> int:
    """The number of compiled kernels in ``folders``, of all types and versions."""
    return sum(len(list(folder.glob("*.kernel"))) for folder in folders)
