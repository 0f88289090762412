"""The random graphs catch a rule that is broken on purpose, and shrink the failure."""

import re
import shlex
import subprocess

import pytest

from support.cases import TEST_FOLDER
from support.motifs import random_sample
from support.rewrites import RewriteCheck
from support.samples import functions_of, generic_text
from support.shrink import first_failure, shrink
from tensormorph.support import toolchain

# A file, its text and the replacement, and the op that the shrunk graph must hold.
FAULTS = {
    "pad sides swapped": ("fuse_pad.c", "+= padding[i + 2]", "+= padding[(i ^ 1) + 2]", "tosa.pad"),
    "bias left unscaled": ("linear_after.c", " * map->scale[channel]", "", "conv"),
    "NaN times zero is zero": ("neutral_operand.c", "FpFinite)", "FpRelaxed)", "tosa.mul"),
}


def plugin_with_fault(folder, name, right, wrong):
    """Compiles a patched copy of one file and links it with the build's other objects."""
    source = TEST_FOLDER.parent / "plugin" / "rules" / name
    assert right in source.read_text(), f"{name} has changed: choose another fault"
    (folder / name).write_text(source.read_text().replace(right, wrong))
    build, plugin = toolchain.plugin_path().parent, toolchain.PLUGIN_NAME
    commands = subprocess.check_output(["ninja", "-t", "commands", plugin], cwd=build, text=True)
    compiling = next(line for line in commands.splitlines() if f"rules/{name}.o -c" in line)
    linking = next(line for line in commands.splitlines() if f"-o {plugin}" in line)
    built = re.search(r"-o (\S+)", compiling)[1]
    own_object, own_source, own_plugin = (
        shlex.quote(str(folder / n)) for n in ("rule.o", name, plugin)
    )
    for command in (
        f"{compiling.rpartition(' -c ')[0]} -O0 -w -c {own_source}",
        linking.replace(f"-o {plugin}", f"-o {own_plugin}"),
    ):
        subprocess.run(command.replace(built, own_object), shell=True, cwd=build, check=True)
    return folder / plugin


@pytest.mark.parametrize("fault", FAULTS)
def test_broken_rule_is_caught(fault, tmp_path, monkeypatch):
    *patch, culprit = FAULTS[fault]
    broken = plugin_with_fault(tmp_path, *patch)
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
