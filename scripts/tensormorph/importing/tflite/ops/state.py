"""Ops on resource variables. A handle is the variable's name."""

from typing import Any

from tensormorph.importing.spellings.tensor import Tensor
from tensormorph.importing.tflite.flatbuffer import text
from tensormorph.importing.tflite.table import Node, Takes, spells


@spells("VAR_HANDLE")
def _handle(node: Node) -> str:
    return "/".join(filter(None, (text(node["container"]), text(node["sharedName"]))))


@spells("READ_VARIABLE")
def _read(node: Node, name: str) -> Any:
    return node.variables.read(name)


@spells("ASSIGN_VARIABLE", Takes.BOTH)
def _assign(node: Node, name: str, x: Tensor) -> list[Tensor]:
    node.variables.assign(name, x)
    return []


@spells("CALL_ONCE")
def _call_once(node: Node) -> list[Tensor]:
    with node.variables.initializing():
        node.call(node["initSubgraphIndex"], [])
    return []
