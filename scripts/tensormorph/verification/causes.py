"""Finds the step that makes a compiled model differ from its reference."""

import bisect
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tensormorph import building, stock
from tensormorph.building import report
from tensormorph.support import files, progress, toolchain
from tensormorph.support.isolation import CrashError
from tensormorph.verification.execution import Arrays
from tensormorph.verification.outcome import Outcome


@dataclass(frozen=True)
class Search:
    model: Path
    options: building.Options
    check: Callable[[Path], Outcome]
    """Compares a library with the reference."""
    calls: Sequence[Arrays] = ()
    """Those that `check` makes."""

    def import_differs(self) -> bool:
        """Whether the graph as imported differs under two back ends, for either may be at fault."""
        if self._after_rewrites(0).matches:
            return False
        with files.scratch_folder() as folder, progress.step("Trying the graph as imported"):
            plain = replace(
                self.options, rewrite=False, fp_mode="strict", target="scalar", threads=1
            )
            building.compile_library(self.model, folder / "plain.so", plain)
            return not self.check(folder / "plain.so").matches

    def _after_rewrites(self, count: int) -> Outcome:
        """Compare the model after `count` rewrites in each function, under stock lowering."""
        passes = self.options.with_pass_option("max-rewrites", count).rewrite_passes()
        if "erase-fused-clamps" in self.options.pass_options:
            passes.append("tensormorph-expand-activations")
        with files.scratch_folder() as folder, progress.step(f"Trying {count} rewrites"):
            rewritten, library = folder / "rewritten.mlirbc", folder / "rewritten.so"
            try:
                toolchain.run_pipeline(self.model, passes, rewritten, flags=["--emit-bytecode"])
                stock.compile_reference(rewritten, library, self.calls)
            except (toolchain.ToolError, CrashError):
                return Outcome({}, crashed=True)
            return self.check(library)

    def first_wrong_rewrite(self) -> str | None:
        """That rewrite, in words. None if the optimized graph is right."""
        applied = report.applied_by_function(report.optimize(self.model, self.options)[1])
        total = max(map(len, applied.values()), default=0)
        after = functools.cache(self._after_rewrites)
        if total == 0 or after(total).matches:
            return None
        count = 1 + bisect.bisect_left(range(1, total), True, key=lambda n: not after(n).matches)
        suspects = [made[count - 1] for made in applied.values() if len(made) >= count]
        cleared = after(count).matching_functions
        lines = [f"Rewrite {count} of {total} is the first to cause a difference:"]
        for culprit in [each for each in suspects if each.function not in cleared] or suspects:
            lines.append(f"  {culprit.rule} ({culprit.pass_name}) at {culprit.location}")
            lines.append(f"  {culprit.change}")
        lines.append(
            f"To see it, compare `tensormorph opt` with --pass-option max-rewrites={count - 1} "
            f"and max-rewrites={count}."
        )
        return "\n".join(lines)
