"""The random graphs catch a rule that is broken on purpose, and shrink the failure."""

import pytest

from support.builds import patched_plugin
from support.motifs import random_sample
from support.rewrites import RewriteCheck
from support.samples import functions_of, generic_text
from support.shrink import first_failure, shrink

# A file, its text and the replacement, and the op that the shrunk graph must hold.
FAULTS = {
    "pad sides swapped": ("fuse_pad.c", "+= padding[i + 2]", "+= padding[(i ^ 1) + 2]", "tosa.pad"),
    "bias left unscaled": ("linear_after.c", " * map->scale[channel]", "", "conv"),
    "NaN times zero is zero": ("neutral_operand.c", "FpFinite)", "FpRelaxed)", "tosa.mul"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_broken_rule_is_caught(fault, tmp_path, monkeypatch):
    name, right, wrong, culprit = FAULTS[fault]
    broken = patched_plugin(tmp_path, {f"plugin/rules/{name}": (right, wrong)})
    check = RewriteCheck()
    with monkeypatch.context() as environment:
        environment.setenv("TENSORMORPH_PLUGIN", str(broken))
        failure = first_failure(check, map(random_sample, range(2000)), batch_size=100)
        assert failure, "2,000 graphs did not show the fault"
        smallest, problem = shrink(check, *failure)
    assert "differs" in problem
    function = functions_of(generic_text(smallest.text))[smallest.name]
    ops = [op.name for op in function.walk() if op.operands and op.results]
    assert len(ops) <= 4
    assert any(culprit in name for name in ops)
    assert check([smallest]) == {}
