"""Our route from TOSA to a shared object: the rewrites, the kernels, then LLVM."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tensormorph import (
    files,
    graph,
    header,
    linker,
    progress,
    runtime,
    signature,
    targets,
    toolchain,
)
from tensormorph.errors import TensorMorphError
from tensormorph.signature import Signature
from tensormorph.toolchain import Option, Source

FP_MODES = ("strict", "relaxed", "finite")


@dataclass(frozen=True)
class Options:
    target: str = "host"
    threads: int = 1
    fp_mode: str = "relaxed"
    advisor: str = "memory"
    """A profile's name or path, or `none` to apply every rewrite."""
    min_profit: float = 0.9
    rewrite: bool = True
    """Whether `tosa-opt` runs before the kernels."""
    pass_options: Mapping[str, Option] = field(default_factory=dict)
    """Further options of `tosa-opt`, such as {"fuse-padding": False} or {"report": path}."""
    kernel_report: Path | None = None
    time_kernels: bool = False

    def with_pass_option(self, key: str, value: Option) -> "Options":
        return replace(self, pass_options={**self.pass_options, key: value})

    def rewrite_passes(self) -> list[str]:
        options = {
            "fp-mode": self.fp_mode,
            "ai-advisor": self.advisor,
            "min-profit": self.min_profit,
            **self.pass_options,
        }
        return [toolchain.pass_with_options("tosa-opt", options)] if self.rewrite else []


def optimize(source: Source, options: Options) -> graph.Module:
    """The module after `tosa-opt`."""
    with progress.step("Optimizing"):
        done = toolchain.run_pipeline(source, options.rewrite_passes(), flags=graph.GENERIC_FORM)
        module = graph.parse_generic(done.stdout)
    sys.stderr.write(done.stderr)  # Warnings, and the lines of debug-ai.
    return module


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
    signature.check_compilable(module)
    signatures = signature.assign_symbols(module, output.name.split(".")[0].removeprefix("lib"))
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


def compile_library(
    source: Source, output: Path, options: Options | None = None
) -> list[Signature]:
    """Optimize `source` and compile it to the shared object `output`."""
    options = options or Options()
    return compile_module(optimize(source, options), output, options)


def header_path(library: Path) -> Path:
    """Where the header of `library` goes: libnet.so and libnet.so.1 both give libnet.h."""
    if (library.exists() and not library.is_file()) or library.suffix == ".h":
        raise TensorMorphError(f"cannot write a library to {library}: name a file such as model.so")
    return library.with_name(re.sub(r"(\.so)[.\d]*$", r"\1", library.name)).with_suffix(".h")


def check_destination(library: Path, sources: Sequence[Path] = ()) -> None:
    """Refuse to replace the model's own files, or a header that someone else wrote."""
    beside = header_path(library)
    files.check_spares(sources, library, beside)
    if beside.is_file() and not header.is_generated(beside):
        raise TensorMorphError(
            f"{beside} was not written by TensorMorph, and the header of {library.name} would "
            "replace it: move it, or choose another output"
        )


def publish(library: Path, output: Path, signatures: list[Signature], options: Options) -> None:
    """Copy a compiled library to `output`, with its C header: both, or neither."""
    check_destination(output)
    with files.atomic_path(header_path(output)) as staged:
        staged.write_text(
            header.c_header(signatures, output.name, options.target), encoding="utf-8"
        )
        files.copy(library, output)


def load(source: Source, options: Options | None = None) -> runtime.CompiledFunction:
    """Compile `source` and load its main function, leaving no file."""
    with files.scratch_folder() as folder:
        compile_library(source, folder / "model.so", options)
        return runtime.load(folder / "model.so")
