"""A record of the code that Python ran for each of numtopo's modules.

The files cannot tell that later: they may change under a running process, between one import and the next.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType

PACKAGE = __name__.partition(".")[0]

# These are imported before the record can begin, so no kernel may take anything from them.
UNRECORDED = {PACKAGE, __package__, __name__}

# By module name. There is more than one version only if a module was changed and reloaded.
versions: dict[str, set[CodeType]] = {}


class _RecordingLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType | None:
        code = super().get_code(fullname)
        if code is not None:
            versions.setdefault(fullname, set()).add(code)
        return code


class _Finder:
    """Finds numtopo's modules as Python would, and has them loaded by the loader above."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(f"{PACKAGE}."):
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        spec.loader = _RecordingLoader(name, spec.loader.path)
        return spec


def record_imports() -> None:
    """Record each of numtopo's modules that is imported from here on."""
    sys.meta_path.insert(0, _Finder())
