"""The microkernel of docs/extending.md, added to a copy of the plugin as the page says."""

import json
import re

from kernel_layers import sample

from support.builds import ROOT, patched_plugin
from support.every_target import assert_right_on
from support.motifs.kernels import integer_sample
from support.processors import emulated_arm
from tensormorph.support import toolchain


def documented_changes():
    page = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    for path, body in re.findall(r"```diff\n--- (\S+)\n(.*?)```", page, re.DOTALL):
        lines = body.splitlines(keepends=True)
        yield (
            path,
            (
                "".join(line[1:] for line in lines if line[0] == " "),
                "".join(line[1:] for line in lines),
            ),
        )


def test_a_row_and_an_emitter_add_a_dot_instruction(tmp_path, monkeypatch):
    plugin = patched_plugin(tmp_path, dict(documented_changes()))
    zero_points = sample("integer_zero_points")
    samples = [zero_points, sample("integer_matrix_by_vector"), *map(integer_sample, range(8))]
    assert_right_on("neonmixed", samples, emulated_arm("max"), plugin)

    monkeypatch.setenv("TENSORMORPH_PLUGIN", str(plugin))
    options = {"target": "neonmixed", "kernel-report": tmp_path / "kernels.json"}
    toolchain.run_pipeline(
        zero_points.text, [toolchain.pass_with_options("tensormorph-to-llvm", options)]
    )
    (function,) = json.loads(options["kernel-report"].read_text())["functions"]
    chosen = [kernel["schedule"].partition(",")[0] for kernel in function["kernels"]]
    assert chosen == ["usdot", "usdot", "widened-pairs"]
