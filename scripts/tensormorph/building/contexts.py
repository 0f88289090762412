"""Gives a library its contexts: the C runtime, and the tables that tell it of the functions.

The tables are LLVM IR that joins the model's, which spares each build a run of the C compiler.
"""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

from tensormorph.graph import Type
from tensormorph.graph.syntax import quote
from tensormorph.running.signature import Signature
from tensormorph.support import files, toolchain

_RUNTIME = Path(__file__).with_name("runtime")
# A context does so little in a call that optimizing it would only slow the build.
_OPTIMIZATIONS = {"context.c": "-O0", "state.c": "-O0", "threads.c": "-O1"}
_OWN_PREFIX = "tensormorph_context"

# The structs of library.h.
_PORT = "{ptr, ptr, i64, i64, i64}"
_FUNCTION = "{ptr, ptr, i64, i64, ptr, ptr, ptr}"
_LIBRARY = "{ptr, i64, i64, i64, i64, i64}"

_SCALARS = {"f32": "float", "f64": "double", "index": "i64"}


def declarations(prefix: str) -> str:
    """Of the context's types and functions, for a header."""
    text = (_RUNTIME / "context.h").read_text(encoding="ascii").rpartition("<stdint.h>")[2]
    return re.sub(r",\n {8,}", ", ", text.strip()).replace(_OWN_PREFIX, prefix)


@functools.cache
def runtime_objects(machine: str) -> dict[str, bytes]:
    with files.scratch_folder() as folder:
        for name, level in _OPTIMIZATIONS.items():
            flags = [f"--target={machine}-linux-gnu", "-std=c11", level, "-fPIC", "-c"]
            command: list[str | Path] = [toolchain.tool("clang"), *flags, _RUNTIME / name]
            toolchain.run(command, scratch=folder, folder=folder)
        return {path.name: path.read_bytes() for path in sorted(folder.glob("*.o"))}


class _Tables:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def _constant(self, text: str) -> str:
        name = f"@tensormorph.table.{len(self.lines)}"
        self.lines.append(f"{name} = private constant {text}")
        return f"ptr {name}"

    def string(self, text: str) -> str:
        size = len(text.encode(errors="surrogateescape")) + 1
        return self._constant(f"[{size} x i8] c{quote(text + chr(0))}")

    def array(self, element: str, items: Sequence[object]) -> str:
        listed = ", ".join(f"{element} {item}" for item in items)
        return self._constant(f"[{len(items)} x {element}] [{listed}]")

    def port(self, name: str, value: Type, function: Signature) -> str:
        described = value.is_tensor and not function.is_static
        numbers = f"i64 {len(value.shape)}, i64 {value.dtype.itemsize}, i64 {described:d}"
        return f"{{{self.string(name)}, {self.array('i64', value.shape)}, {numbers}}}"

    def thunk(self, function: Signature) -> str:
        """Calls the function on an array of pointers."""
        name, arguments = f"@tensormorph.call.{function.symbol}", []
        self.lines.append(f"define private void {name}(ptr %all) {{")
        for i, value in enumerate(function.inputs + function.outputs):
            self.lines.append(f"%place{i} = getelementptr ptr, ptr %all, i64 {i}")
            self.lines.append(f"%pointer{i} = load ptr, ptr %place{i}")
            if value.is_tensor:
                arguments.append(f"ptr %pointer{i}")
            else:
                scalar = _SCALARS.get(value.element, value.element)
                self.lines.append(f"%value{i} = load {scalar}, ptr %pointer{i}")
                arguments.append(f"{scalar} %value{i}")
        entry = function.symbol if function.is_static else f"_mlir_ciface_{function.symbol}"
        self.lines += [f"call void @{entry}({', '.join(arguments)}) noinline", "ret void", "}"]
        return f"ptr {name}"

    def function(self, function: Signature) -> str:
        names = [port.name for port in function.interface.inputs + function.interface.outputs]
        pairs = zip(names, function.inputs + function.outputs, strict=True)
        fields = [
            self.string(function.name),
            self.array(_PORT, [self.port(name, value, function) for name, value in pairs]),
            f"i64 {len(function.inputs)}",
            f"i64 {len(function.outputs)}",
            self.thunk(function),
            "ptr null" if function.is_static else f"ptr @tensormorph_shapes_{function.symbol}",
            f"ptr @{function.error_symbol}",
        ]
        return f"{{{', '.join(fields)}}}"


def _export(prefix: str, name: str) -> str:
    """A jump to the runtime's hidden function, which leaves its arguments and result alone."""
    return f"""\
declare hidden void @{_OWN_PREFIX}{name}(...)
define void @{prefix}{name}(...) "thunk" {{
musttail call void (...) @{_OWN_PREFIX}{name}(...)
ret void
}}"""


def tables(signatures: Sequence[Signature], threads: int) -> str:
    made, prefix = _Tables(), signatures[0].context
    functions = made.array(_FUNCTION, list(map(made.function, signatures)))
    names, ports = [f.name for f in signatures], [f.inputs + f.outputs for f in signatures]
    numbers = [
        len(names),
        names.index("main") if "main" in names else 0,
        max(map(len, ports)),
        max(sum(len(value.shape) for value in each) for each in ports),
        threads,
    ]
    fields = ", ".join([functions, *(f"i64 {number}" for number in numbers)])
    library = f"@tensormorph.library = hidden constant {_LIBRARY} {{{fields}}}"
    exported = re.findall(rf"{_OWN_PREFIX}(_\w+)\(", declarations(_OWN_PREFIX))
    return "\n".join([*made.lines, library, *(_export(prefix, name) for name in exported), ""])
