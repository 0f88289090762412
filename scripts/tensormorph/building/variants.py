"""Makes the LLVM IR for one target a variant: code that only a table of library.h leads to."""

import re
from collections.abc import Sequence

from tensormorph.building.tables import Tables, argument_type, struct
from tensormorph.building.weights import Placement
from tensormorph.running.signature import Signature
from tensormorph.support import targets

_PLACES = "@tensormorph.places"
_UNLOAD = "@tensormorph.unload"
_INTEGER_PRODUCTS = re.compile(r"\.pmadd|= mul [a-z ]*<\d+ x i32>")


def table_name(target: str) -> str:
    return f"@tensormorph.variant.{target}"


def _own(symbol: str) -> str:
    return f"@tensormorph.own.{symbol}"


def _error_function(function: Signature) -> str:
    """As the plugin names it."""
    return f"tensormorph_error_{function.symbol}"


def _made_local(code: str, signatures: Sequence[Signature], weights: int) -> str:
    """The exported names go to functions that check the processor first."""
    names = {name for each in signatures for name in (each.symbol, _error_function(each))}
    symbol_or_string = r'@([\w.$-]+)|"[^"]*"'
    code = re.sub(symbol_or_string, lambda at: _own(at[1]) if at[1] in names else at[0], code)
    code = re.sub(r"(?m)^define (?!internal|private|weak|linkonce)", "define internal ", code)
    code = re.sub(r"(?m)^(@tensormorph\.state_bytes =) hidden", r"\1 internal", code)
    code = re.sub(r"(?m)^@llvm\.global_dtors = .*", "", code)
    places = f"{_PLACES} = internal global [{weights} x ptr] zeroinitializer"
    return re.sub(rf"(?m)^{_PLACES} = .*", places, code)


def _thunk(tables: Tables, function: Signature) -> str:
    """Calls the function on an array of pointers."""
    name, arguments = f"@tensormorph.call.{function.symbol}", []
    tables.lines.append(f"define private void {name}(ptr %all) {{")
    for i, value in enumerate(function.inputs + function.outputs):
        tables.lines.append(f"%place{i} = getelementptr ptr, ptr %all, i64 {i}")
        tables.lines.append(f"%pointer{i} = load ptr, ptr %place{i}")
        if value.is_tensor:
            arguments.append(f"ptr %pointer{i}")
        else:
            tables.lines.append(f"%value{i} = load {argument_type(value)}, ptr %pointer{i}")
            arguments.append(f"{argument_type(value)} %value{i}")
    entry = _own(function.symbol) if function.is_static else f"@_mlir_ciface_{function.symbol}"
    tables.lines += [f"call void {entry}({', '.join(arguments)}) noinline", "ret void", "}"]
    return f"ptr {name}"


def _entry(tables: Tables, function: Signature) -> str:
    direct = _own(function.symbol) if function.is_static else "null"
    shapes = "null" if function.is_static else f"@tensormorph_shapes_{function.symbol}"
    error = _own(_error_function(function))
    return struct([f"ptr {direct}", _thunk(tables, function), f"ptr {shapes}", f"ptr {error}"])


def variant(
    code: str, target: str, signatures: Sequence[Signature], placements: Sequence[Placement]
) -> str:
    tables, found = Tables("variant"), targets.find(target)
    defined = set(re.findall(r"(?m)^(?:define [^@]*)?(@tensormorph\.\w+)", code))
    fields = [
        tables.string(target),
        tables.strings(found.cpu_features),
        tables.strings(found.pays_with),
        tables.array([_entry(tables, each) for each in signatures]),
        "ptr @tensormorph.state_bytes",
        f"ptr {_UNLOAD if _UNLOAD in defined else 'null'}",
        tables.numbers(word for each in placements for word in each),
        f"ptr {_PLACES if _PLACES in defined else 'null'}",
        f"i64 {len(placements)}",
    ]
    tables.lines.append(f"{table_name(target)} = hidden constant {struct(fields)}")
    return _made_local(code, signatures, len(placements)) + tables.text


def essence(code: str) -> tuple[str, bool]:
    """Code with the same essence runs alike, whatever features it may use.

    With VNNI, LLVM fuses integer products with their sums by itself.
    """
    features = re.compile(r'"target-features"="[^"]*"')
    has_vnni = any("vnni" in each for each in features.findall(code))
    return features.sub("", code), has_vnni and bool(_INTEGER_PRODUCTS.search(code))
