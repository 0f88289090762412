"""An MLIR module as Python objects: ops, values, types, attributes and constants."""

from tensormorph.graph.ir import Block, Function, Module, Op, Value
from tensormorph.graph.parser import parse_generic
from tensormorph.graph.printer import print_generic
from tensormorph.graph.types import DTYPES, DYNAMIC, Array, Type, element_of
from tensormorph.support import toolchain

__all__ = [
    "DTYPES",
    "DYNAMIC",
    "GENERIC_FORM",
    "Array",
    "Block",
    "Function",
    "Module",
    "Op",
    "Type",
    "Value",
    "element_of",
    "load",
    "parse_generic",
    "print_generic",
]

GENERIC_FORM = ("--mlir-print-op-generic", "--mlir-print-debuginfo")
"""The mlir-opt flags whose output `parse_generic` reads."""

_WITHOUT_WEIGHTS = (
    "--mlir-elide-elementsattrs-if-larger=64",
    "--mlir-elide-resource-strings-if-larger=1024",
)


def load(source: toolchain.Source, *, weights: bool = True) -> Module:
    """Read any module that mlir-opt reads. Without `weights`, large constants are elided."""
    flags = GENERIC_FORM if weights else GENERIC_FORM + _WITHOUT_WEIGHTS
    return parse_generic(toolchain.run_pipeline(source, plugin=False, flags=flags).stdout)
