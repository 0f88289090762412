"""The stock MLIR route from TOSA to a shared object with our calling convention.

It needs no plugin. It is the reference that `verify` trusts and the baseline that benchmarks beat.
"""

import platform
from collections.abc import Sequence
from pathlib import Path

from tensormorph import graph, running
from tensormorph.building import linker, symbols
from tensormorph.running.signature import Signature
from tensormorph.stock import pinning, prepare, splitting
from tensormorph.support import files, progress, toolchain
from tensormorph.support.toolchain import Source

OPTIMIZATION_PASSES = (
    "func.func(canonicalize,cse,tosa-layerwise-constant-fold,tosa-reduce-transposes,"
    "canonicalize,tosa-layerwise-constant-fold,canonicalize,cse)",
)
"""The best that stock MLIR does from TOSA to TOSA."""


_INFER_SHAPES = "func.func(tosa-infer-shapes)"


def _has_open_shapes(module: graph.Module) -> bool:
    return any(not result.type.is_static for op in module.walk() for result in op.results)


def _with_inferred_shapes(module: graph.Module) -> graph.Module:
    if not _has_open_shapes(module):
        return module
    prepare.block_folders(module)
    text = graph.print_generic(module)
    done = toolchain.run_pipeline(text, [_INFER_SHAPES], plugin=False, flags=graph.GENERIC_FORM)
    return graph.parse_generic(done.stdout)


def lowering_passes(module: graph.Module, *, fuse_elementwise: bool) -> list[str]:
    """The passes from TOSA to the LLVM dialect.

    They are listed singly because tosa-to-linalg-pipeline also validates, and rejects valid models.
    """
    passes = []
    # These two fold as they go, so they run only for models that cannot do without them.
    if _has_open_shapes(module):
        passes.append(_INFER_SHAPES)
    if any(op.name == "tosa.transpose_conv2d" for op in module.walk()):
        passes.append("func.func(tosa-optional-decompositions)")
    # Writing results in place crashes stock MLIR where two of them are one buffer.
    in_place = all(len(function.outputs) <= 1 for function in module.functions)
    return [
        *passes,
        "tosa-to-mlprogram",
        "func.func(tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg)",
        "tosa-to-arith{include-apply-rescale=true}",
        "tosa-to-tensor",
        "reconcile-unrealized-casts",
        "func.func(convert-elementwise-to-linalg)",
        "canonicalize",
        *(["linalg-fuse-elementwise-ops", "canonicalize"] if fuse_elementwise else []),
        "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "
        "function-boundary-type-conversion=identity-layout-map}",
        f"buffer-results-to-out-params{{modify-public-functions hoist-static-allocs={in_place:d}}}",
        "convert-linalg-to-loops",
        "buffer-deallocation-pipeline",
        "convert-bufferization-to-memref",
        "expand-strided-metadata",
        "lower-affine",
        "convert-scf-to-cf",
        "arith-expand{include-bf16}",
        "convert-math-to-llvm{approximate-log1p=false}",
        "convert-math-to-libm",
        "convert-func-to-llvm",
        "convert-to-llvm",
        "reconcile-unrealized-casts",
    ]


def compile_library(
    source: Source,
    output: Path,
    *,
    fuse_elementwise: bool = False,
    reference: bool = False,
    raw_weights: bool = True,
) -> list[Signature]:
    """Compile `source` to the shared object `output`, with clang -O3 -march=native.

    `reference` wants right values soon, not speed: it keeps stock's folders from the graph, splits
    long blocks and optimizes less. Without `raw_weights`, weights travel as LLVM text, as in
    stock's own route.
    """
    with files.scratch_folder() as folder, progress.step("Compiling with stock MLIR"):
        module = graph.load(source)
        symbols.check_compilable(module)
        signatures = symbols.assign_symbols(module, "stock")
        prepare.use_signless_types(module)
        arguments: list[str | Path] = ["-march=native"]
        if reference and platform.machine() == "x86_64":
            # Their rounding to bf16 turns subnormals into zeros.
            arguments += ["-mno-avx512bf16", "-mno-avxneconvert"]
        if reference and splitting.has_long_block(module):
            module = _with_inferred_shapes(module)
            arguments += splitting.split(module, folder)
        prepare.set_calling_convention(module)
        prepare.isolate_variables(module)
        # memref.copy and bf16 arithmetic call into MLIR's support library. It is looked for
        # beside mlir-translate, as mlir-opt may be a wrapper script.
        support = toolchain.tool("mlir-translate").resolve().parents[1] / "lib"
        # LLVM's loop passes take minutes on one function with thousands of loops.
        arguments += ["-O1", "-Xclang", "-disable-llvm-passes"] if reference else ["-O3"]
        arguments += [
            *sorted(support.glob("libmlir_c_runner_utils.so*"))[:1],
            f"-Wl,-rpath,{support}",
        ]
        if raw_weights:
            arguments.append(prepare.move_weights_out(module, folder))
        if reference:
            prepare.block_folders(module)
        passes = lowering_passes(module, fuse_elementwise=fuse_elementwise)
        lowered = folder / "lowered.mlir"
        toolchain.run_pipeline(graph.print_generic(module), passes, lowered, plugin=False)
        linker.link(lowered, output, signatures, arguments)
    return signatures


def compile_reference(source: Path, output: Path, calls: Sequence[pinning.Call]) -> None:
    """A library for these calls. With variable sizes, it has a `pinning.copy_name` for each."""

    def build(model: Source) -> Path:
        compile_library(model, output, reference=True)
        return output

    build(pinning.pinned(source, calls, build))


def load(
    source: Source, *, fuse_elementwise: bool = False, reference: bool = False
) -> running.CompiledFunction:
    """Compile `source` and load its main function, leaving no file."""
    with files.scratch_folder() as folder:
        library = folder / "stock.so"
        compile_library(source, library, fuse_elementwise=fuse_elementwise, reference=reference)
        return running.load(library)
