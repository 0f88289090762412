"""What the user can choose about a build."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tensormorph.support import targets, toolchain
from tensormorph.support.toolchain import Option

FP_MODES = ("strict", "relaxed", "finite")
WEIGHTS = ("f32", "bf16", "int8", "int4")
PRECISIONS = ("f32", "bf16")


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
    variable_sizes: bool = True
    """Whether a `?` in a function's arguments may stay, and is no error."""
    weights: str = "f32"
    precision: str = "f32"
    prefix: str = ""
    """What every symbol and macro starts with."""
    cache: bool = False

    @property
    def rounds(self) -> bool:
        """Whether the user has traded accuracy for speed or size."""
        return bool(self.rounding)

    @property
    def rounding(self) -> str:
        """That trade in words, or nothing."""
        chosen = {"weights": self.weights, "products": self.precision}
        return " and ".join(f"{kind} {what}" for what, kind in chosen.items() if kind != "f32")

    @property
    def kernel_growth(self) -> Option:
        """Winograd's algorithm would undo narrow weights several times over."""
        return self.pass_options.get("max-constant-growth", None if self.weights == "f32" else 1)

    def with_pass_option(self, key: str, value: Option) -> "Options":
        return replace(self, pass_options={**self.pass_options, key: value})

    def rewrite_passes(self) -> list[str]:
        options = {
            "fp-mode": self.fp_mode,
            "ai-advisor": self.advisor,
            "min-profit": self.min_profit,
            **({"weights": self.weights, "precision": self.precision} if self.rounds else {}),
            **self.pass_options,
        }
        return [toolchain.pass_with_options("tosa-opt", options)] if self.rewrite else []


def check_options(options: Options) -> None:
    """For a caller that would take a failed build for a model that is not supported."""
    targets.check_runs_here(options.target)
    toolchain.run_pipeline("", options.rewrite_passes())
