"""The last steps of both routes: from the LLVM dialect to a library or an object file."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

from tensormorph.building import contexts, runtime_code, variants, weights
from tensormorph.building.lowering import Lowered, Variant
from tensormorph.building.options import Options
from tensormorph.graph.syntax import quote
from tensormorph.running import signature
from tensormorph.running.signature import Signature
from tensormorph.support import files, progress, targets, toolchain
from tensormorph.support.errors import TensorMorphError

# With -Bsymbolic, two models in one process each call their own functions.
_SHARED = ("-shared", "-Wl,-Bsymbolic")
_FROM_IR = ("-fPIC", "-Wno-override-module")


def is_static(output: Path) -> bool:
    return output.suffix in (".a", ".o")


def _exports(signatures: list[Signature], target: str, *, static: bool = False) -> str:
    """LLVM IR for the signature table and for the original names of renamed functions."""
    table = signature.to_json(signatures, target) + "\0"
    name = signature.table_symbol(signatures[0].prefix if signatures else "")
    # Two models in one program each have such a table, and each may have had a `main`.
    lines = [f"@{name} = {'weak ' * static}constant [{len(table)} x i8] c{quote(table)}"]
    lines += [
        f"@{quote(function.name)} = alias void (), ptr @{function.symbol}"
        for function in signatures
        if function.keeps_name_as_alias and not static
    ]
    return "\n".join(["", *lines, ""])


def _translate(lowered: Path, llvm_ir: Path) -> None:
    try:
        command: list[str | Path] = [
            toolchain.tool("mlir-translate"),
            "--mlir-to-llvmir",
            lowered,
            "-o",
            llvm_ir,
        ]
        toolchain.run(command)
    except toolchain.ToolError as error:
        left = re.search(r"not found for custom op '([\w.]+)'.*\n.* : (.*)", error.stderr)
        if not left:
            raise
        message = f"MLIR has no lowering to machine code for {left[1]} on {left[2]}"
        raise toolchain.ToolError(message, error.stderr) from error


def _clang(arguments: Sequence[str | Path], output: Path, scratch: Path) -> Path:
    toolchain.run([toolchain.tool("clang"), *arguments, "-o", output], scratch=scratch)
    return output


def link(
    lowered: Path,
    output: Path,
    signatures: list[Signature],
    clang_arguments: Sequence[str | Path],
    target: str = "host",
) -> None:
    """Compile `lowered`, a scratch file in the LLVM dialect, to the shared object `output`."""
    llvm_ir = lowered.with_suffix(".ll")
    _translate(lowered, llvm_ir)
    with llvm_ir.open("a", encoding="utf-8") as stream:
        stream.write(_exports(signatures, target))
    with files.atomic_path(output) as staged:
        _clang([*_FROM_IR, *_SHARED, llvm_ir, *clang_arguments, "-lm"], staged, lowered.parent)


def _distinct(lowered: Lowered) -> list[tuple[Variant, str]]:
    """Each variant with its LLVM IR, but for those that only repeat a less demanding one."""
    kept: list[tuple[Variant, str]] = []
    essence = functools.cache(variants.essence)
    for each in lowered.variants:
        _translate(each.code, llvm_ir := each.code.with_suffix(".ll"))
        code, needs = llvm_ir.read_text(encoding="utf-8"), targets.find(each.target).cpu_features
        if not any(
            {*targets.find(other.target).cpu_features} <= {*needs}
            and targets.find(other.target).cpu_features
            and other.placements == each.placements
            and essence(other_code) == essence(code)
            for other, other_code in kept
        ):
            kept.append((each, code))
    return kept


def _compile_command(variant: Variant, code: str) -> list[str | Path]:
    target, llvm_ir = targets.find(variant.target), variant.code.with_suffix(".ll")
    llvm_ir.write_text(code, encoding="utf-8")
    flags = ["-c", "-O2", *_FROM_IR, *target.clang_flags]
    if target.machine == "x86_64":
        # These cores reorder by themselves, and LLVM's scheduler makes unrolled tiles spill.
        flags += ["-mllvm", "-enable-misched=0"]
    return [toolchain.tool("clang"), *flags, llvm_ir, "-o", llvm_ir.with_suffix(".o")]


def _objects(
    lowered: Lowered, signatures: list[Signature], options: Options, *, static: bool
) -> list[Path]:
    """The least demanding variant comes first, so that all use its copy of a weak function."""
    kept, unpacks = _distinct(lowered), lowered.defers_packing
    held = [each.target for each, _ in kept]
    codes = [variants.variant(code, v.target, signatures, v.placements) for v, code in kept]
    codes[0] += contexts.face(signatures, held, options.threads, unpacks)
    codes[0] += _exports(signatures, options.target if unpacks else held[0], static=static)
    held_variants, folder = [each for each, _ in kept], lowered.weights.parent
    with toolchain.running_beside(list(map(_compile_command, held_variants, codes)), folder):
        runtime = runtime_code.write_objects(targets.find(held[0]).machine, folder, unpacks=unpacks)
    return [*(each.code.with_suffix(".o") for each in held_variants), *runtime]


def _soname(output: Path, options: Options) -> list[str]:
    """A program that is linked with `./model.so` finds it by that path only if it has none."""
    is_named = options.prefix or re.fullmatch(r"lib.+\.so|.+\.so(\.\d+)+", output.name)
    return ["-Xlinker", f"-soname={output.name}"] if is_named else []


def _join(inputs: Sequence[str | Path], output: Path, scratch: Path) -> None:
    """One object file in which only the model's names are global, alone or in an archive."""
    member = _clang(["-r", "-nostdlib", *inputs], scratch / "model.o", scratch)
    localize: list[str | Path] = [toolchain.tool("llvm-objcopy"), "--localize-hidden", member]
    if output.suffix == ".o":
        toolchain.run([*localize, output])
    else:
        toolchain.run(localize)
        toolchain.run([toolchain.tool("llvm-ar"), "rcD", output, member])


def link_kernels(
    lowered: Lowered, output: Path, signatures: list[Signature], options: Options, *, whole: bool
) -> None:
    """`link` for our own route. The module is `whole` if it defines all that it calls."""
    target, static = targets.find(lowered.variants[0].target), is_static(output)
    scratch = lowered.weights.parent
    with progress.step("Compiling to machine code"), files.atomic_path(output) as staged:
        try:
            inputs = [
                *target.clang_flags,
                *_objects(lowered, signatures, options, static=static),
                *weights.linker_inputs(lowered.weights, target.clang_flags, static=static),
            ]
            if static:
                _join(inputs, staged, scratch)
            else:
                flags = [*_SHARED, *_soname(output, options), *["-Wl,--no-undefined"] * whole]
                _clang([*inputs, *flags, "-pthread", "-lm"], staged, scratch)
        except toolchain.ToolError as error:
            if target.is_cross and re.search("linker command failed|file not found", error.stderr):
                package = f"gcc-{target.machine.replace('_', '-')}-linux-gnu"
                raise TensorMorphError(
                    f"linking for {options.target} needs a linker and C library for "
                    f"{target.machine} (on Debian: apt install {package}): {error}"
                ) from error
            raise


def loadable(library: Path, folder: Path) -> Path:
    """`library` itself or, if it is static, a shared object in `folder` with its very code."""
    if not is_static(library):
        return library
    whole: list[str | Path] = ["-Wl,--whole-archive", library, "-Wl,--no-whole-archive"]
    return _clang([*_SHARED, *whole, "-pthread", "-lm"], folder / "loadable.so", folder)
