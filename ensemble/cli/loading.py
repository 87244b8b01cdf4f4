"""A short way to what a hot command loads: SQLite, and some seventy modules of this package.

Python's general search and its check of the bytecode are a third of that time. Whatever is out of
the ordinary, such as a zip file or stale bytecode, is left to Python.
"""

from __future__ import annotations

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec, SourceFileLoader
    from importlib.util import MAGIC_NUMBER
    from types import CodeType
else:
    # `importlib` only renames these, and would import `warnings`.
    from _frozen_importlib import ModuleSpec
    from _frozen_importlib_external import MAGIC_NUMBER, SourceFileLoader


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, source: os.stat_result) -> None:
        super().__init__(name, path)
        folder, _, file = path.rpartition(os.sep)
        self.cached = f"{folder}/__pycache__/{file[:-2]}{sys.implementation.cache_tag}.pyc"
        # PEP 552: no flags, then the time and the size of the source that was compiled.
        fields = (0, int(source.st_mtime), source.st_size)
        parts = [(field & 0xFFFFFFFF).to_bytes(4, "little") for field in fields]
        self._header = MAGIC_NUMBER + b"".join(parts)

    def get_code(self, fullname: str) -> CodeType | None:
        try:
            with open(self.cached, "rb", buffering=0) as file:
                data = file.read()
        except OSError:
            data = b""
        if not data.startswith(self._header):
            return super().get_code(fullname)
        code: CodeType = marshal.loads(data[len(self._header) :])
        return code


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _: object = None) -> ModuleSpec | None:
        if not (path and name.startswith("ensemble.")):
            return None
        stem = f"{path[0]}{os.sep}{name.rpartition('.')[2]}"
        for file, folders in ((f"{stem}.py", None), (f"{stem}{os.sep}__init__.py", [stem])):
            try:
                loader = _Loader(name, file, os.stat(file))
            except OSError:
                continue
            spec = ModuleSpec(name, loader, origin=file)
            spec.submodule_search_locations, spec.cached = folders, loader.cached
            spec.has_location = True
            return spec
        return None


def _lru_cache(size: int) -> Callable[[object], object]:
    wrap = __import__("_functools")._lru_cache_wrapper
    return lambda connection: wrap(connection, size, False, tuple)


def _load_sqlite() -> None:
    """Spare SQLite's C module the loading of `functools`, which is a tenth of a hot command.

    It wants only `lru_cache`, for its statements, and that is written in C too. A Python that the
    tests do not cover is left alone.
    """
    is_known = sys.implementation.name == "cpython" and sys.version_info < (3, 15)
    if not is_known or "functools" in sys.modules:
        return
    stand_in = sys.modules["functools"] = type(sys)("functools")
    vars(stand_in)["lru_cache"] = _lru_cache
    try:
        import _sqlite3  # noqa: F401
    finally:
        del sys.modules["functools"]


def shorten_imports() -> None:
    sys.meta_path.insert(0, _Finder)
    _load_sqlite()
