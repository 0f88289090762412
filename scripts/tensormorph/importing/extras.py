"""Imports of the optional packages."""

import importlib.metadata
from types import ModuleType

from tensormorph.support.errors import TensorMorphError


class MissingExtraError(TensorMorphError):
    """An optional package is not installed."""


def version_of(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "none"


def require(module: str, extra: str) -> ModuleType:
    """Import a module, or say which of our extras installs what it needs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(f"{error}: pip install 'tensormorph[{extra}]'") from error
