"""Keeps the module paths of earlier releases importable. The package itself uses none of them."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "builder": "graph.builder",
    "errors": "support.errors",
    "example": "bench.example",
    "files": "support.files",
    "frontends.extras": "importing.extras",
    "frontends.versions": "importing.versions",
    "header": "building.header",
    "interface": "graph.interface",
    "isolation": "support.isolation",
    "linker": "building.linker",
    "native": "building",
    "progress": "support.progress",
    "report": "building.report",
    "runtime": "running",
    "summary": "graph.summary",
    "targets": "support.targets",
    "timing": "bench.timing",
    "toolchain": "support.toolchain",
    "tune.command": "cli.tune",
}
"""The old path gives the very module at the new one."""

_SPLIT = {
    "frontends": ("importing",),
    "frontends.exporting": ("importing.pytorch.exporting", "released.pytorch"),
    "frontends.pytorch": ("released.pytorch",),
    "frontends.tflite": ("released.tflite",),
    "models": ("importing.models", "released.tflite"),
    "signature": ("running.signature", "building.symbols"),
}
"""The old path gives the public names of all these modules."""

_PREFIX = "tensormorph."


class _OldPaths:
    """A finder and loader for `sys.meta_path`."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        old = name.removeprefix(_PREFIX)
        if old == name or (old not in _MOVED and old not in _SPLIT):
            return None
        return ModuleSpec(name, self, is_package=old == "frontends")  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__.removeprefix(_PREFIX)
        if old in _MOVED:
            sys.modules[module.__name__] = importlib.import_module(_PREFIX + _MOVED[old])
        for new in _SPLIT.get(old, ()):
            found = vars(importlib.import_module(_PREFIX + new))
            vars(module).update({key: found[key] for key in found if not key.startswith("_")})


def install() -> None:
    # First, because an editable install's finder may remember the old files.
    sys.meta_path.insert(0, _OldPaths())
