"""Finds the LLVM 22 tools and the plugin, and runs them."""

import functools
import itertools
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tensormorph.support.errors import TensorMorphError

LLVM_VERSION = 22
PLUGIN_NAME = "libTensorMorph.so"

Source = Path | str
"""A module: the path of a text or bytecode file, or MLIR text itself."""

Option = str | int | float | bool | Path | None

_PACKAGE = Path(__file__).resolve().parents[1]
_DEBIAN_PACKAGES = {
    "mlir-opt": "mlir-22-tools",
    "mlir-translate": "mlir-22-tools",
    "clang": "clang-22",
    "llvm-ar": "llvm-22",
    "llvm-objcopy": "llvm-22",
}
_MAX_MESSAGE_LINES = 6
_MAX_MESSAGE_WIDTH = 400


class ToolError(TensorMorphError):
    """A tool failed. The message is a digest of `stderr`, which holds all that it printed."""

    def __init__(self, message: str, stderr: str) -> None:
        super().__init__(message)
        self.stderr = stderr


def _major_version(executable: str) -> str:
    banner = subprocess.run(
        [executable, "--version"], capture_output=True, text=True, check=False
    ).stdout
    version = re.search(r"version (\d+)\.", banner)
    return version[1] if version else "unknown"


@functools.cache
def tool(name: str) -> Path:
    """An LLVM 22 tool: in $TENSORMORPH_LLVM_BIN if that is set, else Debian's, else on PATH."""
    folder = os.environ.get("TENSORMORPH_LLVM_BIN")
    if not folder and (debian := shutil.which(name, path=f"/usr/lib/llvm-{LLVM_VERSION}/bin")):
        return Path(debian)
    problem = f"{name} was not found in {folder or 'PATH'}"
    for spelling in (f"{name}-{LLVM_VERSION}", name):
        if found := shutil.which(spelling, path=folder or None):
            version = _major_version(found)
            if version == str(LLVM_VERSION):
                return Path(found).absolute()
            problem = f"{found} is version {version}"
    raise TensorMorphError(
        f"{problem}, and TensorMorph needs LLVM and MLIR {LLVM_VERSION}. Install them (on Debian: "
        f"apt install {_DEBIAN_PACKAGES.get(name, 'llvm-22-tools')}) or set TENSORMORPH_LLVM_BIN "
        "to their bin folder"
    )


def plugin_path() -> Path:
    """The plugin: $TENSORMORPH_PLUGIN, else the installed package's, else the checkout's."""
    if chosen := os.environ.get("TENSORMORPH_PLUGIN"):
        if not Path(chosen).is_file():
            raise TensorMorphError(f"TENSORMORPH_PLUGIN names {chosen}, which is not a file")
        return Path(chosen).resolve()
    for folder in (_PACKAGE / "lib", _PACKAGE.parents[1] / "build"):
        if (folder / PLUGIN_NAME).is_file():
            return folder / PLUGIN_NAME
    raise TensorMorphError(
        f"{PLUGIN_NAME} was not found. Build it (cmake -S . -B build -GNinja && "
        "cmake --build build) or set TENSORMORPH_PLUGIN to its path"
    )


def shared_folders(name: str) -> list[Path]:
    """Where the build tree and an installation keep the plugin's files of this kind."""
    beside = plugin_path().parent
    return [root / "share" / "tensormorph" / name for root in (beside, beside.parent)]


def shared_folder(name: str) -> Path:
    for folder in shared_folders(name):
        if folder.is_dir():
            return folder
    raise TensorMorphError(f"share/tensormorph/{name} is missing beside {plugin_path()}")


def _digest(stderr: str) -> str:
    """Keep the error lines: MLIR's notes and source excerpts can hold megabytes of weights."""
    lines = [line for line in stderr.splitlines() if line.strip()]
    errors = [line for line in lines if "error" in line[:_MAX_MESSAGE_WIDTH].lower()] or lines
    shown = list(dict.fromkeys(line[:_MAX_MESSAGE_WIDTH] for line in errors))
    return "\n".join(shown[:_MAX_MESSAGE_LINES])


@contextmanager
def _started(
    command: Sequence[str | Path], scratch: Path | None, folder: Path | None = None
) -> Iterator[subprocess.Popen[str]]:
    """The process does not outlive the block."""
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "TMPDIR": str(scratch)} if scratch else None,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def _finished(
    command: Sequence[str | Path], process: subprocess.Popen[str], stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    stdout, stderr = process.communicate(stdin)
    done = subprocess.CompletedProcess(command, process.returncode, stdout, stderr)
    name = Path(command[0]).name
    if done.returncode < 0:
        raise ToolError(
            f"{name} crashed ({signal.strsignal(-done.returncode)})\n{_digest(done.stderr)}",
            done.stderr,
        )
    if done.returncode:
        raise ToolError(
            _digest(done.stderr) or f"{name} failed with status {done.returncode}", done.stderr
        )
    return done


def run(
    command: Sequence[str | Path],
    stdin: str | None = None,
    scratch: Path | None = None,
    folder: Path | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run a tool and capture its output; raise ToolError if it fails.

    Its temporary files go to `scratch`, so that none is left if it is killed. It runs in `folder`.
    """
    with _started(command, scratch, folder) as process:
        return _finished(command, process, stdin or "")


@contextmanager
def running_beside(commands: Sequence[Sequence[str | Path]], scratch: Path) -> Iterator[None]:
    """As `run`, one for each core, starting beside the block. A signal would wait for threads."""
    with ExitStack() as stack:
        started = ((each, stack.enter_context(_started(each, scratch))) for each in commands)
        running = list(itertools.islice(started, len(os.sched_getaffinity(0))))
        yield
        while running:
            _finished(*running.pop(0))
            running += itertools.islice(started, 1)


def _spell_option(value: Option) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value)
    if re.fullmatch(r"[\w./+-]+", text):
        return text
    for quote in "\"'":
        if quote not in text:
            return f"{quote}{text}{quote}"
    raise TensorMorphError(f"a pass option cannot hold both kinds of quote: {text}")


def pass_with_options(name: str, options: Mapping[str, Option]) -> str:
    """Spell `name{key=value ...}` for a pipeline, leaving out options that are None."""
    spelled = " ".join(
        f"{key}={_spell_option(value)}" for key, value in options.items() if value is not None
    )
    return f"{name}{{{spelled}}}" if spelled else name


def run_pipeline(
    source: Source,
    passes: Sequence[str] = (),
    output: Path | None = None,
    *,
    plugin: bool = True,
    flags: Sequence[str] = (),
    folder: Path | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run module-level `passes` in mlir-opt. The IR goes to `output`, or to the result's stdout."""
    command: list[str | Path] = [tool("mlir-opt"), "--mlir-print-op-on-diagnostic=false", *flags]
    if plugin:
        command.append(f"--load-pass-plugin={plugin_path()}")
    if passes:
        command.append(f"--pass-pipeline=builtin.module({','.join(passes)})")
    if output:
        command += ["-o", output]
    try:
        if isinstance(source, Path):
            return run([*command, "--", source], folder=folder)
        return run(command, source, folder=folder)
    except ToolError as error:
        if "Failed to load passes from" not in error.stderr:
            raise
        message = f"{tool('mlir-opt')} cannot load {plugin_path()}: rebuild it against that MLIR"
        raise ToolError(message, error.stderr) from error
