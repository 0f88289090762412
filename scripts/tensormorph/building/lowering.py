"""From TOSA, through the kernels and LLVM, to a shared object."""

from pathlib import Path

from tensormorph import graph
from tensormorph.building import linker, symbols
from tensormorph.building.options import Options
from tensormorph.running.signature import Signature
from tensormorph.support import files, progress, targets, toolchain
from tensormorph.support.errors import TensorMorphError
from tensormorph.support.toolchain import Option


def _lowering_pass(options: Options, weights_file: Path) -> str:
    values: dict[str, Option] = {
        "target": options.target,
        "threads": options.threads,
        "fp-mode": options.fp_mode,
        "weights-file": weights_file,
        "kernel-report": options.kernel_report,
        "time-kernels": options.time_kernels or None,
    }
    return toolchain.pass_with_options("tensormorph-to-llvm", values)


def compile_module(module: graph.Module, output: Path, options: Options) -> list[Signature]:
    """Compile `module` as it is, renaming in it the functions that C cannot declare."""
    target = targets.find(options.target)
    symbols.check_compilable(module)
    signatures = symbols.assign_symbols(module, output.name.split(".")[0].removeprefix("lib"))
    flags = ["-O2", *target.clang_flags, *(["-fopenmp"] if options.threads > 1 else [])]
    if target.machine == "x86_64":
        # These cores reorder by themselves, and LLVM's scheduler makes unrolled tiles spill.
        flags += ["-mllvm", "-enable-misched=0"]
    if all(function.has_body for function in module.functions):
        flags.append("-Wl,--no-undefined")
    with files.scratch_folder() as folder:
        lowered = folder / "lowered.mlir"
        with progress.step("Generating kernels"):
            lowering = _lowering_pass(options, folder / "weights.bin")
            toolchain.run_pipeline(graph.print_generic(module), [lowering], lowered)
        with progress.step("Compiling to machine code"):
            try:
                linker.link(lowered, output, signatures, flags, options.target)
            except toolchain.ToolError as error:
                if target.is_cross and "linker command failed" in error.stderr:
                    package = f"gcc-{target.machine.replace('_', '-')}-linux-gnu"
                    raise TensorMorphError(
                        f"linking for {options.target} needs a linker and C library for "
                        f"{target.machine} (on Debian: apt install {package}): {error}"
                    ) from error
                raise
    return signatures
