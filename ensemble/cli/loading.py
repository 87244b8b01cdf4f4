"""A short way to this package's own modules. A hot command loads some seventy of them.

Python's general search and its check of the bytecode are a third of that time. Whatever is out of
the ordinary, such as a zip file or stale bytecode, is left to Python.
"""

from __future__ import annotations

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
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


def shorten_imports() -> None:
    sys.meta_path.insert(0, _Finder)
