"""A library's face: its exported functions, and the tables that tell its run time of the model."""

import re
from collections.abc import Sequence

from tensormorph.building import runtime_code, variants
from tensormorph.building.tables import Tables, argument_type, struct
from tensormorph.graph import Type
from tensormorph.running.signature import Signature
from tensormorph.support import targets

_OWN_PREFIX = "tensormorph_context"

# These functions run before the processor has been checked.
_ANY_PROCESSOR = {
    "x86_64": '"target-cpu"="x86-64" "target-features"=""',
    "aarch64": '"target-cpu"="generic" "target-features"="+neon"',
}

_DECLARATIONS = """\
declare hidden ptr @tensormorph.direct_entry(i64)
declare hidden ptr @tensormorph.take_error(i64)"""


def declarations(function: Signature) -> str:
    """Of the context's types and functions, for a header."""

    def renamed(start: re.Match[str]) -> str:
        return function.context if start[1] else function.prefix or start[0]

    return re.sub(r"(?i)\btensormorph(_context)?", renamed, runtime_code.context_declarations())


def _port(tables: Tables, name: str, value: Type, function: Signature) -> str:
    numbers = len(value.shape), value.dtype.itemsize, value.is_tensor and not function.is_static
    words = [f"i64 {number:d}" for number in numbers]
    return struct([tables.string(name), tables.numbers(value.shape), *words])


def _function(tables: Tables, function: Signature) -> str:
    names = [port.name for port in function.interface.inputs + function.interface.outputs]
    pairs = zip(names, function.inputs + function.outputs, strict=True)
    ports = tables.array([_port(tables, name, value, function) for name, value in pairs])
    counts = f"i64 {len(function.inputs)}", f"i64 {len(function.outputs)}"
    return struct([tables.string(function.name), ports, *counts])


def _direct_call(function: Signature, index: int, attributes: str) -> str:
    values = enumerate(function.inputs + function.outputs)
    arguments = ", ".join(f"{argument_type(value)} %argument{i}" for i, value in values)
    return f"""\
define void @{function.symbol}({arguments}) {attributes} {{
%entry = call ptr @tensormorph.direct_entry(i64 {index})
%cannot = icmp eq ptr %entry, null
br i1 %cannot, label %done, label %run
run:
tail call void %entry({arguments})
br label %done
done:
ret void
}}"""


def _error_call(function: Signature, index: int, attributes: str) -> str:
    return f"""\
define ptr @{function.error_symbol}() {attributes} {{
%error = tail call ptr @tensormorph.take_error(i64 {index})
ret ptr %error
}}"""


def _export(prefix: str, name: str, attributes: str) -> str:
    """A jump to the runtime's hidden function, which leaves its arguments and result alone."""
    return f"""\
declare hidden void @{_OWN_PREFIX}{name}(...)
define void @{prefix}{name}(...) "thunk" {attributes} {{
musttail call void (...) @{_OWN_PREFIX}{name}(...)
ret void
}}"""


def face(signatures: Sequence[Signature], held: Sequence[str], threads: int, unpacks: bool) -> str:
    """It joins the code of the first of the targets that the library holds."""
    tables, attributes = Tables("table"), _ANY_PROCESSOR.get(targets.find(held[0]).machine, "")
    names, ports = [f.name for f in signatures], [f.inputs + f.outputs for f in signatures]
    numbers = [
        len(names),
        len(held),
        names.index("main") if "main" in names else 0,
        max(map(len, ports)),
        max(sum(len(value.shape) for value in each) for each in ports),
        threads,
    ]
    fields = [
        tables.array([_function(tables, each) for each in signatures]),
        tables.array(f"ptr {variants.table_name(target)}" for target in held),
        "ptr @tensormorph.unpack" if unpacks else "ptr null",
        *(f"i64 {number}" for number in numbers),
    ]
    lines = tables.lines
    lines += [_DECLARATIONS, f"@tensormorph.library = hidden constant {struct(fields)}"]
    lines += ["declare hidden {ptr, i64} @tensormorph.unpack(ptr)"] * unpacks
    lines += [f"{variants.table_name(each)} = external hidden constant i64" for each in held[1:]]
    for index, function in enumerate(signatures):
        lines += [_direct_call(function, index, attributes)] * function.is_static
        lines.append(_error_call(function, index, attributes))
    prefix = signatures[0].context
    lines += [_export(prefix, name, attributes) for name in runtime_code.exported_suffixes()]
    return tables.text
