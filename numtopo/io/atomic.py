"""Writing files so that a failure, at any moment, loses nothing."""

import contextlib
import filecmp
import hashlib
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
    partial = target.with_name(_partial_prefix(target) + uuid.uuid4().hex)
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


def _partial_prefix(target: Path) -> str:
    """It tells one file's partial copies from another job's. The name itself could be too long."""
    digest = hashlib.sha256(os.fsencode(target.name)).hexdigest()
    return f".partial-{digest[:8]}-"


def remove_partial_copies(path: Path) -> None:
    """Remove what a killed process left when it was writing ``path``."""
    target = path.resolve()
    for partial in target.parent.glob(_partial_prefix(target) + "*"):
        partial.unlink(missing_ok=True)


def remove_partial_entries(folder: Path) -> None:
    """Remove all that killed processes left half written in a folder that only this job uses."""
    for partial in folder.glob(".partial-*"):
        if partial.is_dir():
            shutil.rmtree(partial, ignore_errors=True)
        else:
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def output_folder(folder: Path) -> Iterator[Path]:
    """A folder that is known to be writable before the work starts, and is not left behind empty."""
    created = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"Cannot write to {folder}.")
    try:
        yield folder
    finally:
        if created and not any(folder.iterdir()):
            folder.rmdir()


@contextlib.contextmanager
def publishing(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """A staging folder, whose files ``names`` move into ``folder`` if the block succeeds.

    An earlier result is shelved first. Files of two runs never stand side by side, and the last of
    ``names`` is there only when all of them are.
    """
    with _staging(folder) as staging:
        yield staging
        earlier = [folder / name for name in names if (folder / name).exists()]
        is_unchanged = all(filecmp.cmp(path, staging / path.name, shallow=False) for path in earlier)
        if not is_unchanged:
            shelve(earlier)
        for name in names:
            (staging / name).replace(folder / name)


def shelve(paths: list[Path]) -> Path:
    """Move files to the next of ``earlier/1``, ``earlier/2`` and so on. They are whole there before any goes."""
    shelf = paths[0].parent / "earlier"
    with _staging(shelf.parent) as copy:
        for path in paths:
            with open(path, "rb") as source, replacing(copy / path.name) as target:
                shutil.copyfileobj(source, target)
            shutil.copystat(path, copy / path.name)
        shelf.mkdir(exist_ok=True)
        place = copy.rename(_next_free_place(shelf))
    for path in reversed(paths):
        path.unlink()
    return place


def _next_free_place(shelf: Path) -> Path:
    number = 1
    while (shelf / str(number)).exists():
        number += 1
    return shelf / str(number)


@contextlib.contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    staging = folder / f".partial-{uuid.uuid4().hex}"
    staging.mkdir()
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)
