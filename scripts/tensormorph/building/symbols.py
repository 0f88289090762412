"""Which functions a library can export, and under which names in C."""

import functools
import itertools
import re
from dataclasses import replace

from tensormorph.building import runtime_code
from tensormorph.graph import DYNAMIC, Module
from tensormorph.graph.outline import Declaration, Outline
from tensormorph.graph.syntax import quote, symbol_reference
from tensormorph.running.signature import Signature, in_c_library
from tensormorph.support import toolchain
from tensormorph.support.errors import TensorMorphError

_SCALAR_ARGUMENTS = ("i1", "i8", "i16", "i32", "i64", "index", "f32", "f64")

_KEPT_PREFIXES = re.compile(r"(omp|tensormorph|TENSORMORPH)(_|$)")

_STANDARD_HEADERS = """assert complex ctype errno fenv float inttypes limits locale math setjmp
    signal stdarg stddef stdint stdio stdlib stdnoreturn string time wchar"""

# Keywords of C and C++, and what their standard headers declare besides macros and symbols.
_RESERVED = re.compile(
    r"""_.*|\w+_t|(omp|tensormorph)_.*|main|alignas|alignof|and|and_eq|asm|assert|auto|bitand|bitor
    |bool|break|case|catch|char|class|co_await|co_return|co_yield|compl|complex|concept|const
    |consteval|constexpr|constinit|continue|decltype|default|delete|do|double|else|enum|errno
    |explicit|export|extern|false|float|for|friend|goto|if|inline|int|linux|long|mutable|namespace
    |new|noexcept|not|not_eq|nullptr|offsetof|operator|or|or_eq|private|protected|public|register
    |requires|restrict|return|short|signed|sizeof|static|static_assert|std|struct|switch|template
    |this|thread_local|throw|true|try|typedef|typeid|typename|typeof|union|unix|unsigned|using
    |virtual|void|volatile|while|xor|xor_eq|(const|dynamic|reinterpret|static)_cast|alloca|atexit
    |signbit|fpclassify|is(finite|normal|greater|less|unordered)|FILE|va_list|(sig)?jmp_buf|fd_set""",
    re.VERBOSE,
)


@functools.cache
def _c_macros() -> frozenset[str]:
    includes = "".join(f"#include <{name}.h>\n" for name in _STANDARD_HEADERS.split())
    command = [str(toolchain.tool("clang")), "-D_GNU_SOURCE", "-dM", "-E", "-x", "c", "-"]
    return frozenset(re.findall(r"^#define (\w+)", toolchain.run(command, includes).stdout, re.M))


def _is_usable_in_c(name: str) -> bool:
    if not name.isascii() or not name.isidentifier() or _RESERVED.fullmatch(name):
        return False
    return name.endswith("_main") or not (in_c_library(name) or name in _c_macros())


def c_identifier(text: str) -> str:
    """`text` reduced to letters, digits and single underscores, starting with a letter."""
    words = "_".join(re.findall(r"[A-Za-z0-9]+", text))
    return words if words[:1].isalpha() else f"model_{words}".rstrip("_")


def _free_symbol(wanted: str, taken: set[str]) -> str:
    symbol, attempt = c_identifier(wanted), 1
    if not _is_usable_in_c(symbol):
        symbol = f"model_{symbol}"
    base = symbol
    while symbol in taken or not _is_usable_in_c(symbol):
        attempt += 1
        symbol = f"{base}_{attempt}"
    return symbol


def _check_exportable(function: Declaration, variable_sizes: bool) -> None:
    may_vary = any(DYNAMIC in value.shape for value in function.inputs)
    has_dynamic_batch = any(value.shape[:1] == (DYNAMIC,) for value in function.inputs)
    for role, types in (("input", function.inputs), ("output", function.outputs)):
        for index, value in enumerate(types):
            where = f"{role} {index} of {symbol_reference(function.name)} is {value}"
            if not value.is_tensor and (role == "output" or value.element not in _SCALAR_ARGUMENTS):
                raise TensorMorphError(f"{where}, which compiled code cannot pass: use a tensor")
            if value.is_static or (variable_sizes and may_vary and value.is_ranked):
                continue
            advice = "give it a static shape in the model"
            if has_dynamic_batch and value.is_ranked and DYNAMIC not in value.shape[1:]:
                advice = "pin the batch with --batch N"
            if may_vary and value.is_ranked:
                advice += ", or let the sizes vary with --variable-sizes"
            raise TensorMorphError(f"{where}, but compiled code needs static shapes: {advice}")


def check_outline(outline: Outline, *, variable_sizes: bool = False) -> None:
    """Raise an error that says why the module cannot become a library, if it cannot."""
    public = [function for function in outline.functions if function.is_public]
    if not public:
        raise TensorMorphError("the model has no public function with a body to compile")
    if outline.elided:
        raise TensorMorphError(
            f"the model's weights are elided ({len(outline.elided)} of its constants lack data, "
            f"the first at {outline.elided[0]}), so it can be optimized but not compiled: export "
            "it again with its weights, without the --mlir-elide-* options"
        )
    for function in public:
        _check_exportable(function, variable_sizes)


def new_names(outline: Outline, prefix: str) -> list[str]:
    """For each function: PREFIX_NAME if C cannot declare its own name, and else nothing."""
    taken, names = {function.name for function in outline.functions}, []
    for function in outline.functions:
        keeps = not function.has_body or _is_usable_in_c(function.name)
        names.append("" if keeps else _free_symbol(f"{prefix}_{function.name}", taken))
        taken.add(names[-1])
    return names


def checked_prefix(text: str) -> str:
    """The user's prefix, without the underscore that follows it in every name."""
    prefix = text.removesuffix("_")
    if text and (c_identifier(prefix) != prefix or _KEPT_PREFIXES.match(prefix)):
        raise TensorMorphError(
            f"cannot use the prefix {quote(text)}: it must start with a letter, hold only letters, "
            "digits and single underscores, and be neither omp nor tensormorph"
        )
    return prefix


def prefixed_names(outline: Outline, prefix: str) -> list[str]:
    """As `new_names`, with PREFIX_NAME for every function that has a body."""
    types = re.findall(r"(?i)\btensormorph(_\w+)", runtime_code.context_declarations())
    taken = {*(each.name for each in outline.functions), *(prefix + each for each in types)}
    names = []
    for function in outline.functions:
        base = c_identifier(f"{prefix}_{function.name.replace('tensormorph', '')}")
        base = f"{prefix}_function" if base == prefix else base
        spellings = (f"{base}_{n}" if n > 1 else base for n in itertools.count(1))
        name = next(each for each in spellings if each not in taken and _is_usable_in_c(each))
        names.append(name if function.has_body else "")
        taken.add(name)
    return names


def signatures_of(outline: Outline, names: list[str]) -> list[Signature]:
    return [
        Signature(each.name, name or each.name, (*each.inputs,), (*each.outputs,), each.interface)
        for each, name in zip(outline.functions, names, strict=True)
        if each.is_public
    ]


def with_contexts(
    signatures: list[Signature], library_prefix: str, chosen_prefix: str = ""
) -> list[Signature]:
    """The context is PREFIX_context, with a number if a function's name starts like that."""
    base = chosen_prefix or c_identifier(library_prefix)
    base = f"model_{base}" if _KEPT_PREFIXES.match(base) else base
    taken = [name for each in signatures for name in (each.name, each.symbol)]
    prefix, attempt = f"{base}_context", 1
    while any(f"{name}_".startswith(f"{prefix}_") for name in taken):
        attempt += 1
        prefix = f"{base}_context{attempt}"
    return [replace(each, context=prefix, prefix=chosen_prefix) for each in signatures]


def check_compilable(module: Module) -> None:
    check_outline(Outline.of(module))


def assign_symbols(module: Module, prefix: str) -> list[Signature]:
    """Rename functions that C cannot declare to PREFIX_NAME; describe the public ones."""
    outline, references = Outline.of(module), {}
    names = new_names(outline, prefix)
    for function, name in zip(module.functions, names, strict=True):
        if name:
            references[symbol_reference(function.name)] = symbol_reference(name)
            function.op.attributes["sym_name"] = quote(name)
    for op in module.walk():
        if op.name in ("func.call", "func.constant"):
            op.attributes = {key: references.get(text, text) for key, text in op.attributes.items()}
    return signatures_of(outline, names)
