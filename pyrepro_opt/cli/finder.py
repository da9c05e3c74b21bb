"""Finds and reads our own modules with few calls to the system.

A call imports up to three hundred of them, and Python's general way takes 6% of its time.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader


class _UnbufferedLoader(SourceFileLoader):
    def get_data(self, path: str) -> bytes:
        with open(path, "rb", buffering=0) as file:
            return file.read()


class OwnModules:
    """For `sys.meta_path`. It leaves all that is not ours to the other finders."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if not (path and name.startswith("pyrepro_opt.")):
            return None
        stem = f"{path[0]}{os.sep}{name.rpartition('.')[2]}"
        for file, folders in ((f"{stem}.py", None), (f"{stem}{os.sep}__init__.py", [stem])):
            if os.path.isfile(file):
                spec = ModuleSpec(name, _UnbufferedLoader(name, file), origin=file)
                spec.has_location, spec.submodule_search_locations = True, folders
                return spec
        return None
