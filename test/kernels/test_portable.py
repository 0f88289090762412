"""One library holds every x86 target's kernels, and packs its weights for those that it chooses."""

import re
from contextlib import closing

import pytest
from kernel_layers import extreme_bytes, sample

from support.every_target import TargetCheck
from support.guarded import MemoryFaultError
from support.motifs.precision import roundable_sample
from support.processors import HASWELL, HOST, NEHALEM, Caller, Processor, guarded_calls_on
from support.programs import product, run
from support.shrink import failure_report
from tensormorph import building
from tensormorph.support import targets, toolchain


def host_without(*features):
    return Processor("the host", emulator=("env", f"TENSORMORPH_WITHOUT={','.join(features)}"))


PROCESSORS = [
    NEHALEM,
    HASWELL,
    host_without("avx512f"),
    host_without("avx_vnni", "avx512_vnni"),
    host_without("avx512_bf16"),
    HOST,
]


class PortableCheck(TargetCheck):
    def __init__(self, **options):
        super().__init__("portable", HOST, **options)
        self.chosen = []

    def call(self, library, calls):
        answers = []
        for processor in PROCESSORS:
            with closing(Caller(processor, library)) as caller:
                name = caller.invoke(f"{self.signatures[0].context}_target")
                self.chosen.append(caller.text_at(name))
            answers.append(guarded_calls_on(processor, library, self.signatures, calls))
        return [
            next((x for x in each if isinstance(x, MemoryFaultError)), None)
            or [outputs for x in each for outputs in x]
            for each in zip(*answers, strict=True)
        ]


def assert_right_everywhere(samples, **options):
    check = PortableCheck(**options)
    report = failure_report(check, samples)
    assert not report, report
    assert check.tally.decided_share > 0.9
    assert check.chosen[:2] == ["sse2", "avx2"]
    return check


def test_floats_and_bytes():
    names = ["winograd_non_finite", "weights_in_several_groups", "integer_zero_points"]
    check = assert_right_everywhere([*map(sample, names), extreme_bytes()], rewrite=False)
    assert any(kind.startswith("winograd") for kind in check.seen)


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("bits", "options"),
    [(4, {"weights": "int4"}), (8, {"weights": "bf16", "precision": "bf16", "threads": 2})],
)
def test_rounded_weights(bits, options):
    assert_right_everywhere([roundable_sample(seed, bits) for seed in range(500, 503)], **options)


@pytest.mark.parametrize("weights", ["f32", "int4"])
def test_the_weights_are_stored_once(weights, tmp_path):
    sizes = []
    for target in ("host", "portable"):
        options = building.Options(target, weights=weights)
        building.build(product(rows=24, size=1536), tmp_path / "model.so", options)
        sizes.append((tmp_path / "model.so").stat().st_size)
    assert sizes[1] < 1.2 * sizes[0]


def test_a_variant_is_left_out_only_if_it_gains_nothing(tmp_path):
    def held(**options):
        building.build(product(size=64), library, building.Options("portable", **options))
        return re.findall(r"tensormorph\.variant\.(\w+)$", run("nm", library).stdout, re.M)

    library = tmp_path / "model.so"
    assert held() == ["avx2", "avx512", "sse2"]
    assert held(weights="int8") == ["avx2", "avx512", "avx512vnni", "avxvnni", "sse2"]
    assert "vpdpwssd" in run("objdump", "-d", library).stdout


def test_the_command_and_the_plugin_agree_on_the_host():
    def code(target):
        return toolchain.run_pipeline(product(), [f"tensormorph-to-llvm{{target={target}}}"]).stdout

    assert code("host") == code(targets.resolved("host"))


def test_a_forms_file_needs_a_weights_file(tmp_path):
    lowering = toolchain.pass_with_options("tensormorph-to-llvm", {"forms-file": tmp_path / "f"})
    with pytest.raises(toolchain.ToolError, match="forms-file needs a weights-file"):
        toolchain.run_pipeline(product(), [lowering])
