"""The last steps of both routes: from the LLVM dialect to a shared object."""

import re
from collections.abc import Sequence
from pathlib import Path

from tensormorph.building import contexts, weights
from tensormorph.building.lowering import Lowered
from tensormorph.building.options import Options
from tensormorph.graph.syntax import quote
from tensormorph.running import signature
from tensormorph.running.signature import Signature
from tensormorph.support import files, progress, targets, toolchain
from tensormorph.support.errors import TensorMorphError


def _exports(signatures: list[Signature], target: str, threads: int) -> str:
    """LLVM IR for the signature table and for the original names of renamed functions."""
    table = signature.to_json(signatures, target) + "\0"
    lines = [f"@{signature.TABLE_SYMBOL} = constant [{len(table)} x i8] c{quote(table)}"]
    lines += [
        f"@{quote(function.name)} = alias void (), ptr @{function.symbol}"
        for function in signatures
        if function.keeps_name_as_alias
    ]
    if any(function.context for function in signatures):
        lines.append(contexts.tables(signatures, threads))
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


def link(
    lowered: Path,
    output: Path,
    signatures: list[Signature],
    clang_arguments: Sequence[str | Path],
    target: str = "host",
    threads: int = 1,
) -> None:
    """Compile `lowered`, a scratch file in the LLVM dialect, to the shared object `output`."""
    llvm_ir = lowered.with_suffix(".ll")
    _translate(lowered, llvm_ir)
    with llvm_ir.open("a", encoding="utf-8") as stream:
        stream.write(_exports(signatures, target, threads))
    # With -Bsymbolic, two models in one process each call their own functions.
    flags = ["-fPIC", "-shared", "-Wno-override-module", "-Wl,-Bsymbolic"]
    with files.atomic_path(output) as staged:
        clang = toolchain.tool("clang")
        command = [clang, *flags, llvm_ir, *clang_arguments, "-lm", "-o", staged]
        toolchain.run(command, scratch=lowered.parent)


def link_kernels(
    lowered: Lowered, output: Path, signatures: list[Signature], options: Options, *, whole: bool
) -> None:
    """`link` for our own route. The module is `whole` if it defines all that it calls."""
    target = targets.find(options.target)
    flags = ["-O2", *target.clang_flags, "-pthread"]
    if target.machine == "x86_64":
        # These cores reorder by themselves, and LLVM's scheduler makes unrolled tiles spill.
        flags += ["-mllvm", "-enable-misched=0"]
    if whole:
        flags.append("-Wl,--no-undefined")
    with progress.step("Compiling to machine code"):
        inputs = weights.linker_inputs(lowered.weights, target.clang_flags)
        try:
            for name, content in contexts.runtime_objects(target.machine).items():
                inputs.append(path := lowered.code.with_name(name))
                path.write_bytes(content)
            arguments = [*inputs, *flags]
            link(lowered.code, output, signatures, arguments, options.target, options.threads)
        except toolchain.ToolError as error:
            if target.is_cross and re.search("linker command failed|file not found", error.stderr):
                package = f"gcc-{target.machine.replace('_', '-')}-linux-gnu"
                raise TensorMorphError(
                    f"linking for {options.target} needs a linker and C library for "
                    f"{target.machine} (on Debian: apt install {package}): {error}"
                ) from error
            raise
