"""How a library compares with the reference."""

from dataclasses import dataclass

from tensormorph.verification.comparison import Comparison


@dataclass(frozen=True)
class Outcome:
    outputs: dict[str, list[Comparison]]
    """Those of each function, on the first inputs that differ or else with the largest error."""
    crashed: bool = False
    inputs: str = ""
    """Which inputs differ."""
    error: str = ""
    """What the compiled code reported, if it gave no results."""

    @property
    def matching_functions(self) -> set[str]:
        return {name for name, found in self.outputs.items() if all(c.matches for c in found)}

    @property
    def matches(self) -> bool:
        return not self.crashed and self.matching_functions == self.outputs.keys()

    def __str__(self) -> str:
        if self.crashed:
            return f"The compiled code {f'failed: {self.error}' if self.error else 'crashed'}."
        return "\n".join(
            f"{name}, output {index}: {comparison}"
            for name, comparisons in self.outputs.items()
            for index, comparison in enumerate(comparisons)
        )
