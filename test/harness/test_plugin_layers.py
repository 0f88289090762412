"""The C sources keep to the layers that docs/architecture.md lists."""

import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ROW = re.compile(r"^\| `([\w/]+)` \| (changes|reads|none) \|", re.MULTILINE)
LAYERS = dict(ROW.findall((ROOT / "docs/architecture.md").read_text(encoding="utf-8")))
SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for top in ("plugin", "advisor", "features")
    for path in (ROOT / top).rglob("*")
    if path.suffix in (".c", ".h", ".cpp", ".def")
}
REWRITES = ("plugin/driver", "plugin/rules", "plugin/rewriting")
APART = [(REWRITES, "plugin/kernels"), ("plugin/kernels", REWRITES), ("plugin/rules", "advisor")]
CHANGES_IR = re.compile(
    r"\b(?:buildOp|setAttribute|mlir(?:Operation|Value|Block|Region)"
    r"(?:Create|Set|Destroy|Insert|Append|Add|Replace|Remove|Move)\w*)\("
)


def folder_of(path):
    return path.rpartition("/")[0]


@cache
def includes(path):
    return re.findall(r'^#include [<"](.+)[>"]', SOURCES.get(path, ""), re.MULTILINE)


@cache
def reaches_mlir(path):
    return path.startswith("mlir") or any(map(reaches_mlir, includes(path)))


def own_includes():
    return [(path, header) for path in SOURCES for header in includes(path) if header in SOURCES]


def test_the_table_has_every_folder():
    assert set(LAYERS) == set(map(folder_of, SOURCES))


def test_includes_only_go_down():
    depth = list(LAYERS).index
    assert len(own_includes()) > len(SOURCES)
    assert [(a, b) for a, b in own_includes() if depth(folder_of(b)) < depth(folder_of(a))] == []


def test_rewrites_kernels_and_advisor_stay_apart():
    for users, used in APART:
        assert [
            (a, b) for a, b in own_includes() if a.startswith(users) and b.startswith(used)
        ] == []


def test_each_folder_uses_mlir_as_the_table_says():
    for folder, use in LAYERS.items():
        paths = [path for path in SOURCES if folder_of(path) == folder]
        assert any(map(reaches_mlir, paths)) == (use != "none"), folder
        if use == "reads":
            assert [path for path in paths if CHANGES_IR.search(SOURCES[path])] == []
