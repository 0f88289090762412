"""What can be benchmarked, and the cache of all that does not depend on the plugin."""

import functools
import hashlib
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tensormorph import graph, importing, stock, verification
from tensormorph.graph import Array
from tensormorph.graph.builder import Builder
from tensormorph.importing import models
from tensormorph.importing.extras import require, version_of
from tensormorph.support import files, progress, toolchain
from tensormorph.support.errors import TensorMorphError

CHAIN = "depthwise-chain"

SUITE = ("resnet18", "resnet50", "mobilenetv2", "efficientnet-b0", "squeezenet", "transformer")
OTHERS = (
    *("oddnet", "mobilenetv3", "densenet121", "inceptionv3", "shufflenetv2", "unet"),
    *("bert", "vit"),
)
OUTSIDE = (
    *("convnext-tiny", "regnety", "resnext50", "distilbert-16", "distilbert-512", "vit-small"),
    *("whisper-encoder", "wav2vec2"),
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
GROUPS = {"suite": (*SUITE, *TINY, CHAIN), "tiny": (*TINY,), "others": OTHERS, "outside": OUTSIDE}
NAMES = (*SUITE, *TINY, *OTHERS, *OUTSIDE, CHAIN)

_MODEL = "model.mlirbc"
_BYTECODE = ["--emit-bytecode"]


def default_cache() -> Path:
    return files.cache_folder() / "bench"


def digest(parts: Iterable[str | Path]) -> str:
    """A short hash of strings and of files' contents."""
    total = hashlib.sha256()
    for part in parts:
        total.update(part.read_bytes() if isinstance(part, Path) else part.encode())
    return total.hexdigest()[:12]


def _cached(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        with files.atomic_path(path) as staged:
            write(staged)
    return path


@dataclass(frozen=True)
class Case:
    """One network at one size."""

    name: str
    folder: Path
    kind: str
    """`network` for one of our PyTorch networks, else the kind of its file."""
    source: Path | None = None
    """The user's file, if the network is not one of ours."""
    onnx: Path | None = None
    """The user's own ONNX form of it."""
    exports: Path | None = None
    """Keeps what PyTorch alone decides, which a change to the imported graph leaves valid."""

    def cached(self, name: str, write: Callable[[Path], object]) -> Path:
        """The file `name` of this case, written first if need be."""
        return _cached(self.folder / name, write)

    def exported(self, name: str, write: Callable[[Path], object]) -> Path:
        """As `cached`, for a file that does not depend on the imported graph."""
        return _cached((self.exports or self.folder) / name, write)

    @property
    def tosa(self) -> Path:
        return self.folder / _MODEL

    @functools.cached_property
    def outline(self) -> graph.Module:
        return graph.load(self.tosa, weights=False)

    @property
    def stock_optimized(self) -> Path:
        """The graph after stock's best TOSA pipeline."""
        passes, flags = stock.OPTIMIZATION_PASSES, _BYTECODE
        return self.cached(
            f"stock-{digest(passes)}.mlirbc",
            lambda path: toolchain.run_pipeline(self.tosa, passes, path, plugin=False, flags=flags),
        )

    def _arrays(
        self, name: str, types: Sequence[graph.Type], make: Callable[[], Sequence[Array]]
    ) -> list[Array]:
        """Cached as bytes, because NumPy cannot save bfloat16."""
        raw = self.exported(
            name, lambda path: np.savez(path, *(np.frombuffer(x.tobytes(), "u1") for x in make()))
        )
        with np.load(raw) as saved:
            pairs = zip(saved.values(), types, strict=True)
            return [x.view(t.dtype).reshape(t.shape) for x, t in pairs]

    def inputs(self) -> list[Array]:
        types = self.outline.function().inputs

        def make() -> list[Array]:
            if self.kind == "network":
                return [tensor.numpy() for tensor in network(self.name).inputs]
            limit = verification.inputs.integer_limit(self.outline)
            return verification.inputs.seeded(types, limit=limit)

        return self._arrays("inputs.npz", types, make)

    def expected(self) -> list[Array]:
        """PyTorch's outputs for our PyTorch networks, and else those of stock lowering."""

        def make() -> list[Array]:
            if self.kind == "network":
                built = network(self.name)
                return [built.module(*built.inputs).detach().numpy()]
            return stock.load(self.tosa, reference=True).run(self.inputs())

        return self._arrays("expected.npz", self.outline.function().outputs, make)


@functools.lru_cache(maxsize=1)
def network(name: str) -> Any:
    module = "outside" if name in OUTSIDE else "networks"
    return require(f"tensormorph.bench.{module}", "bench").build(name)


def depthwise_chain() -> str:
    """Memory-bound work that one op can do: a 1x1 depthwise convolution and five constant ops."""
    weights, *constants = np.random.default_rng(0).uniform(0.5, 1.5, (6, 128))
    f = Builder()
    x = f.depthwise_conv2d(f.input((1, 512, 512, 128)), weights.reshape(1, 1, 128, 1))
    for name, values in zip(("add", "mul", "sub", "mul", "add"), constants, strict=True):
        x = f.binary(name, x, values)
    return f.finish(x)


def _imported(
    name: str, cache: Path, origin: Sequence[str | Path], load: Callable[[Path], Path]
) -> Path:
    """The cache folder of the TOSA that `load` writes into a scratch folder.

    The folder is named for the graph itself, so a new importer costs the slow rivals' builds only
    if the graph has changed.
    """
    importer = sorted(Path(importing.__file__).parent.rglob("*.py"))
    versions = map(version_of, ("torch", "onnx"))
    link = cache / "imports" / f"{name}-{digest([*origin, *importer, *versions])}"
    if not (link / _MODEL).exists():
        with files.scratch_folder() as scratch, progress.step(f"Importing {name}"):
            model, bare = load(scratch), scratch / "bare.mlirbc"
            toolchain.run_pipeline(model, ["strip-debuginfo"], bare, plugin=False, flags=_BYTECODE)
            folder = cache / f"{name}-{digest([bare])}"
            with files.atomic_path(folder / _MODEL) as staged:
                shutil.copyfile(model, staged)
        link.parent.mkdir(exist_ok=True)
        # The same graph may have come with other layer names, which have just been replaced.
        for other in [link, *link.parent.iterdir()]:
            if other == link or other.resolve() == folder.resolve():
                other.unlink(missing_ok=True)
        link.symlink_to(Path("..", folder.name))
    return link.resolve()


def from_file(
    name: str,
    source: Path,
    cache: Path,
    batch: int | None = None,
    onnx: Path | None = None,
    sizes: Mapping[str, Any] | None = None,
) -> Case:
    """A model file. A dynamic batch is 1 unless `batch` says otherwise."""

    def load(folder: Path) -> Path:
        request = importing.Request(
            batch=batch, sizes=sizes or {}, default_batch=1, needs_static=True
        )
        return models.open_model(source, folder, request).tosa

    kind = importing.file_kind(source)
    origin: list[str | Path] = [
        source,
        str((batch, sizes)),
        toolchain.plugin_path(),
    ]  # The plugin pins the batch.
    case = Case(name, _imported(name, cache, origin, load), kind, source, onnx)
    for index, tensor in enumerate(case.outline.function().inputs):
        if not tensor.is_static:
            raise TensorMorphError(
                f"input {index} of {source} is {tensor}, but a benchmark runs at one size: "
                "pin each open one with --size NAME=N"
            )
    return case


def find_tiny(name: str, folder: Path | None) -> Path:
    names = f"{name}.tflite", f"{TINY[name]}.tflite", f"{name}.mlir"
    if folder is None:
        raise TensorMorphError(f"{name} needs --tiny FOLDER, with the MLPerf Tiny models in it")
    for file_name in names:
        if found := sorted(folder.rglob(file_name)):
            return found[0]
    raise TensorMorphError(f"{folder} holds none of {', '.join(names)}")


def named(name: str, cache: Path, tiny_folder: Path | None) -> Case:
    def load_chain(folder: Path) -> Path:
        model = folder / "chain.mlirbc"
        toolchain.run_pipeline(depthwise_chain(), output=model, plugin=False, flags=_BYTECODE)
        return model

    def load_network(folder: Path) -> Path:
        built = network(name)
        return importing.load(built.module, built.inputs, workdir=folder)

    if name in TINY:
        return from_file(name, find_tiny(name, tiny_folder), cache)
    if name == CHAIN:
        return Case(name, _imported(name, cache, [depthwise_chain()], load_chain), "mlir")
    modules = ["networks.py", *["outside.py"] * (name in OUTSIDE)]
    origin: list[str | Path] = [Path(__file__).with_name(module) for module in modules]
    origin += map(version_of, ("torch", "torchvision", "timm", "transformers"))
    exports = cache / "exports" / f"{name}-{digest(origin)}"
    return Case(name, _imported(name, cache, origin, load_network), "network", exports=exports)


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
