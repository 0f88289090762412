"""Runs the code blocks of the README and the docs, in order, each page in a folder of its own.

`sh` and `python` blocks run unless their fence says `no-run`; the `tensormorph` commands of those
are still parsed. An `mlir` or `c` block that opens with `// NAME` is saved under that name.
"""

import itertools
import os
import re
import shlex
import subprocess
import sys

import pytest
from cli_support import ROOT, conv_net

from tensormorph import cli
from tensormorph.support import toolchain

PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if page.exists()]
BLOCK = re.compile(r"^( *)```(\w*)( no-run)?\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    for indent, language, no_run, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        yield language, not no_run, re.sub(f"(?m)^{indent}", "", body)


def prepare(folder):
    """Make `folder` look like a built checkout with a model in it; give the environment."""
    (folder / "model.mlir").write_text(conv_net())
    build = toolchain.plugin_path().parent
    (folder / "build").symlink_to(build)
    for name in ("advisor", "benchmarks", "scripts", "test", "tests"):
        (folder / name).symlink_to(ROOT / name)
    commands = folder / ".venv" / "bin"
    commands.mkdir(parents=True)
    for name, words in {"tensormorph": "-m tensormorph", "python": "", "python3": ""}.items():
        (commands / name).write_text(
            f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {words} "$@"\n'
        )
        (commands / name).chmod(0o755)
    path = [commands, build / "bin", toolchain.tool("mlir-opt").parent, os.environ["PATH"]]
    return {**os.environ, "PATH": ":".join(map(str, path)), "PYTHONPATH": str(ROOT / "scripts")}


def parse_commands(script):
    for line in re.findall(
        r"^(?:\S*/)?tensormorph (.*)", script.replace("\\\n", " "), re.MULTILINE
    ):
        words = shlex.split(line, comments=True)
        words = list(itertools.takewhile(lambda word: word[0] not in "|&;>", words))
        cli.build_parser(words).parse_args(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_on_a_page_work(page, tmp_path):
    environment = prepare(tmp_path)
    interpreters = {"sh": ["bash", "-eo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
    for language, runs, body in blocks(page):
        assert language not in ("bash", "shell", "console", "py"), "fence commands as sh or python"
        if name := re.match(r"// ([\w-]+\.(mlir|c))\n", body):
            (tmp_path / name[1]).write_text(body, encoding="utf-8")
        elif runs and language in interpreters:
            command = [*interpreters[language], body]
            done = subprocess.run(
                command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, f"{body}\n{done.stdout[-1000:]}\n{done.stderr[-2000:]}"
        elif language == "sh":
            parse_commands(body)
        elif language == "python":
            compile(body, page.name, "exec")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_on_a_page_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)[^)]*\)", re.sub(r"`[^`]*`", "", prose))
    assert [target for target in targets if not (page.parent / target).exists()] == []
