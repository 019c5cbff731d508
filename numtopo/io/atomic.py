"""Writing files so that a failure, at any moment, loses nothing."""

import contextlib
import itertools
import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of ``path`` only once it is complete and on the disk."""
    if Path(path).exists() and not Path(path).is_file():  # A pipe or a device is written to.
        with open(path, "wb") as file:
            yield file
        return
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"The folder for {path} does not exist.")
    partial = target.with_name(f".partial-{uuid.uuid4().hex}")
    try:
        with open(partial, "xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextlib.contextmanager
def result_folder(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """A staging folder, whose files ``names`` move into ``folder`` if the block succeeds.

    An earlier result is first copied whole to ``earlier/1``, ``earlier/2`` and so on. Files of two
    runs never stand side by side, and the last of ``names`` is there only when all of them are.
    """
    created = not folder.exists()
    staging = folder / f".partial-{uuid.uuid4().hex}"
    staging.mkdir(parents=True)
    try:
        yield staging
        _keep_earlier([folder / name for name in names], staging / "earlier")
        for name in names:
            (staging / name).replace(folder / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        if created and not any(folder.iterdir()):
            folder.rmdir()


def _keep_earlier(paths: list[Path], copy: Path) -> None:
    paths = [path for path in paths if path.exists()]
    if not paths:
        return
    copy.mkdir()
    for path in paths:
        with open(path, "rb") as source, replacing(copy / path.name) as target:
            shutil.copyfileobj(source, target)
        shutil.copystat(path, copy / path.name)
    shelf = paths[0].parent / "earlier"
    shelf.mkdir(exist_ok=True)
    copy.rename(next(p for n in itertools.count(1) if not (p := shelf / str(n)).exists()))
    for path in reversed(paths):
        path.unlink()
