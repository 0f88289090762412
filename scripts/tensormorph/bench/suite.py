"""What can be benchmarked, and the cache of all that does not depend on the plugin."""

import hashlib
import importlib.metadata
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tensormorph import files, frontends, graph, progress, stock, toolchain, verification
from tensormorph.builder import Builder
from tensormorph.errors import TensorMorphError
from tensormorph.frontends.extras import require
from tensormorph.graph import Array

CHAIN = "depthwise-chain"

SUITE = ("resnet18", "resnet50", "mobilenetv2", "efficientnet-b0", "squeezenet", "transformer")
OTHERS = (
    *("oddnet", "mobilenetv3", "densenet121", "inceptionv3", "shufflenetv2", "unet"),
    *("bert", "vit"),
)
# With each one's file name in the MLPerf Tiny repository.
TINY = {
    "tiny-resnet8-f32": "pretrainedResnet",
    "tiny-vww-f32": "vww_96_float",
    "tiny-resnet8-int8": "pretrainedResnet_quant",
    "tiny-vww-int8": "vww_96_int8",
    "tiny-kws-int8": "kws_ref_model",
    "tiny-autoencoder-int8": "ad01_int8",
}
GROUPS = {"suite": (*SUITE, *TINY, CHAIN), "tiny": (*TINY,), "others": OTHERS}
NAMES = (*SUITE, *TINY, *OTHERS, CHAIN)


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tensormorph/bench"


def version_of(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "none"


def digest(parts: Iterable[str | Path]) -> str:
    """A short hash of strings and of files' contents."""
    total = hashlib.sha256()
    for part in parts:
        total.update(part.read_bytes() if isinstance(part, Path) else part.encode())
    return total.hexdigest()[:12]


@dataclass(frozen=True)
class Case:
    """One network at one size."""

    name: str
    folder: Path
    source: Path | None = None
    """The user's file, if the network is not one of ours."""
    onnx: Path | None = None
    """The user's own ONNX form of it."""

    def cached(self, name: str, write: Callable[[Path], object]) -> Path:
        """The file `name` of this case, written first if need be."""
        if not (self.folder / name).exists():
            with files.atomic_path(self.folder / name) as staged:
                write(staged)
        return self.folder / name

    @property
    def kind(self) -> str:
        if self.source:
            return frontends.file_kind(self.source)
        return "mlir" if self.name == CHAIN else "torch"

    @property
    def tosa(self) -> Path:
        return self.folder / "model.mlirbc"

    @property
    def stock_optimized(self) -> Path:
        """The graph after stock's best TOSA pipeline."""
        passes, flags = stock.OPTIMIZATION_PASSES, ["--emit-bytecode"]
        return self.cached(
            f"stock-{digest(passes)}.mlirbc",
            lambda path: toolchain.run_pipeline(self.tosa, passes, path, plugin=False, flags=flags),
        )

    def _arrays(self, name: str, make: Callable[[], Sequence[Array]]) -> list[Array]:
        path = self.cached(
            name, lambda path: np.savez(path, *(x.reshape(-1).view(np.uint8) for x in make()))
        )
        function = graph.load(self.tosa, weights=False).function()
        types = function.inputs if name == "inputs.npz" else function.outputs
        with np.load(path) as saved:  # As bytes, because NumPy cannot save bfloat16.
            pairs = zip(saved.values(), types, strict=True)
            return [raw.view(tensor.dtype).reshape(tensor.shape) for raw, tensor in pairs]

    def inputs(self) -> list[Array]:
        def make() -> list[Array]:
            if self.kind == "torch" and not self.source:
                return [tensor.numpy() for tensor in self.network().inputs]
            module = graph.load(self.tosa, weights=False)
            limit = verification.inputs.integer_limit(module)
            return verification.inputs.seeded(module.function().inputs, limit=limit)

        return self._arrays("inputs.npz", make)

    def expected(self) -> list[Array]:
        """PyTorch's outputs for our PyTorch networks, and else those of stock lowering."""

        def make() -> list[Array]:
            if self.kind == "torch" and not self.source:
                network = self.network()
                return [network.module(*network.inputs).detach().numpy()]
            return stock.load(self.tosa, reference=True).run(self.inputs())

        return self._arrays("expected.npz", make)

    def network(self) -> Any:
        return require("tensormorph.bench.networks", "bench").build(self.name)


def depthwise_chain() -> str:
    """Memory-bound work that one op can do: a 1x1 depthwise convolution and five constant ops."""
    weights, *constants = np.random.default_rng(0).uniform(0.5, 1.5, (6, 128))
    f = Builder()
    x = f.depthwise_conv2d(f.input((1, 512, 512, 128)), weights.reshape(1, 1, 128, 1))
    for name, values in zip(("add", "mul", "sub", "mul", "add"), constants, strict=True):
        x = f.binary(name, x, values)
    return f.finish(x)


def _importer_digest(*more: str | Path) -> str:
    versions = map(version_of, ("torch", "torch-mlir", "tosa-converter-for-tflite"))
    return digest([*sorted(Path(frontends.__file__).parent.glob("*.py")), *versions, *more])


def _import(case: Case, source: object, inputs: Any = None, batch: int | None = None) -> None:
    with files.scratch_folder() as folder, files.atomic_path(case.tosa) as staged:
        staged.write_bytes(frontends.load(source, inputs, batch, folder).read_bytes())


def from_file(
    name: str, source: Path, cache: Path, batch: int | None = None, onnx: Path | None = None
) -> Case:
    """A model file. A dynamic batch is 1 unless `batch` says otherwise."""
    frontends.file_kind(source)
    case = Case(name, cache / f"{name}-{_importer_digest(source, str(batch))}", source, onnx)
    if not case.tosa.exists():
        _import(case, source, batch=batch)
    inputs = graph.load(case.tosa, weights=False).function().inputs
    if any(tensor.shape[:1] == (graph.DYNAMIC,) for tensor in inputs):
        _import(case, case.tosa, batch=1)
    return case


def _find_tiny(name: str, folder: Path | None) -> Path:
    names = f"{name}.tflite", f"{TINY[name]}.tflite", f"{name}.mlir"
    if folder is None:
        raise TensorMorphError(f"{name} needs --tiny FOLDER, with the MLPerf Tiny models in it")
    for file_name in names:
        if found := sorted(folder.rglob(file_name)):
            return found[0]
    raise TensorMorphError(f"{folder} holds none of {', '.join(names)}")


def named(name: str, cache: Path, tiny_folder: Path | None) -> Case:
    with progress.step(f"Importing {name}"):
        if name in TINY:
            return from_file(name, _find_tiny(name, tiny_folder), cache)
        if name == CHAIN:
            text, flags = depthwise_chain(), ["--emit-bytecode"]
            case = Case(name, cache / f"{name}-{digest([text])}")
            case.cached(
                case.tosa.name,
                lambda path: toolchain.run_pipeline(text, (), path, plugin=False, flags=flags),
            )
            return case
        definitions = Path(__file__).with_name("networks.py")
        case = Case(name, cache / f"{name}-{_importer_digest(definitions)}")
        if not case.tosa.exists():
            network = case.network()
            _import(case, network.module, network.inputs)
        return case


def expand(words: Sequence[str], have_tiny: bool) -> list[str]:
    """Network names from names and groups. Groups leave out MLPerf Tiny if its files are absent."""
    names: list[str] = []
    for word in words:
        if word not in (*GROUPS, *NAMES):
            raise TensorMorphError(
                f"there is no network {word}; choose from {', '.join([*GROUPS, *NAMES])}"
            )
        optional = word == "suite" and not have_tiny
        names += [name for name in GROUPS.get(word, [word]) if not (optional and name in TINY)]
    return list(dict.fromkeys(names))
