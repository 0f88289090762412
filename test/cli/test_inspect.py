"""The commands that show what the optimizer does: opt, explain and example; and the notebook."""

import json
import re
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import nbformat
import pytest
from cli_support import CASES, ROOT, conv_net, write
from nbclient import NotebookClient

from tensormorph import TensorMorphError, graph
from tensormorph.building import report
from tensormorph.graph import summary


def row(table, name):
    return re.search(rf"^{name} +(\S.*?)  +(\S.*)$", table, re.MULTILINE).groups()


@pytest.mark.parametrize("output", ["out.mlir", "out.mlirbc"])
def test_opt_writes_tosa_and_a_table(tensormorph, output):
    result = tensormorph("opt", "model.mlir", "-o", output, "--advisor", "none")
    assert Path(output).read_bytes().startswith(b"ML\xefR") == output.endswith("bc")
    ops = summary.summarize(graph.load(Path(output))).ops
    assert ops == {"transpose": 2, "conv2d": 1, "clamp": 1}
    assert row(result.out, "mul") == ("1", "0")
    assert row(result.out, "ops") == ("6", "4")
    # 192 input and 256 output floats; 108 weights, a bias, a scale, an offset, 2 zero points.
    assert row(result.out, "bytes moved") == ("12 kB", "7.88 kB")
    assert row(result.out, "weight bytes")[0] == f"{4 * (108 + 3 * 4 + 2) + 1} B"


def test_opt_keeps_standard_output_for_the_module(tensormorph):
    result = tensormorph("opt", "model.mlir", "--pass-option", "fuse-linear=false")
    assert summary.summarize(graph.load(result.out)).ops["mul"] == 1
    assert row(result.err, "conv2d") == ("1", "1")


def test_opt_takes_elided_weights(tensormorph):
    result = tensormorph("opt", CASES / "shapes" / "elided-weights.mlir")
    assert result.status == 0
    assert "__elided__" in result.out


def test_explain_gives_each_verdict_with_its_place(tensormorph):
    applied = tensormorph("explain", "model.mlir", "--advisor", "none").out
    assert re.search(r"^applied .* at model.mlir:\d+:\d+\n +.*tosa.mul", applied, re.MULTILINE)
    vetoed = tensormorph("explain", "model.mlir", "--min-profit=1000", "--only=vetoed").out
    assert "threshold 1000" in vetoed
    assert not re.search("^applied", vetoed, re.MULTILINE)
    refused = tensormorph("explain", "model.mlir", "--fp-mode", "strict", "--only", "refused").out
    assert re.search(
        r"^refused .* at model.mlir:\d+:\d+\n(.*\n)? +.*not bit-exact", refused, re.MULTILINE
    )


def named_layers(kernel, scalar):
    return f"""
func.func @main(%x: tensor<40xf32>, %y: tensor<3x7xf64>) -> (tensor<40xf32>, tensor<3x7xf64>) {{
  %0 = tosa.tanh %x : (tensor<40xf32>) -> tensor<40xf32> loc("{kernel}")
  %1 = tosa.exp %y : (tensor<3x7xf64>) -> tensor<3x7xf64> loc("{scalar}")
  return %0, %1 : tensor<40xf32>, tensor<3x7xf64>
}}"""


def test_explain_lists_the_kernels_and_the_scalar_loops(tensormorph):
    text = tensormorph("explain", write("named.mlir", named_layers("gate", r"wide\1B"))).out
    assert "@main: 1 kernel, and scalar loops for an estimated" in text
    assert re.search(r"^kernel +elementwise at gate\n +40 elements, tanh\n +\S", text, re.MULTILINE)
    assert re.search(r"^scalar +tosa.exp at wide\\x1b\n.* about 21 ", text, re.MULTILINE)
    assert "kernel" not in tensormorph("explain", "named.mlir", "--only", "applied").out


def test_explain_takes_a_model_that_cannot_be_compiled(tensormorph):
    result = tensormorph("explain", CASES / "shapes" / "elided-weights.mlir")
    assert result.status == 0
    assert re.search("No kernels to show: .*elided", result.out)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.elements = []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))


def test_the_page_is_self_contained_and_keeps_names_as_text(tensormorph):
    name = write("<img src=x>&$a.mlir", conv_net().replace("@main", '@"</h3><script>"'))
    assert tensormorph("explain", name, "-o", "page.html", "--advisor", "none").status == 0
    elements = Page(Path("page.html").read_text(encoding="utf-8")).elements
    tags = Counter(tag for tag, _ in elements)
    assert (tags["svg"], tags["script"], tags["img"]) == (2, 1, 0)
    assert not any({"src", "href"} & set(attributes) for _, attributes in elements)
    drawn = [json.loads(attributes["data-locations"]) for tag, attributes in elements if tag == "g"]
    assert len(drawn) == (6 + 2) + (4 + 2)  # With the input and the return.
    decided = {a["data-location"] for _, a in elements if a.get("class") == "applied"}
    assert decided
    assert decided <= {location for locations in drawn for location in locations}


def test_the_page_shows_the_kernels_by_their_layers(tensormorph):
    model = write("named.mlir", named_layers(r"\22><img src=x>", "</ol><script>$b"))
    assert tensormorph("explain", model, "-o", "page.html").status == 0
    elements = Page(Path("page.html").read_text(encoding="utf-8")).elements
    tags = Counter(tag for tag, _ in elements)
    assert (tags["script"], tags["img"]) == (1, 0)
    listed = {a["class"]: a["data-location"] for _, a in elements if "data-location" in a}
    assert listed == {"kernel": '"><img src=x>', "scalar": "</ol><script>$b"}


def test_a_newer_report_is_refused(tmp_path):
    path = tmp_path / "report.json"
    path.write_text('{"format": "tensormorph-report", "version": 2}')
    with pytest.raises(TensorMorphError, match="tensormorph-report version 2"):
        report.read(path)


def test_example(tensormorph):
    result = tensormorph("example")
    assert result.status == 0
    assert row(result.out, "transpose")[1] == "1"
    assert row(result.out, "rsqrt")[1] == "0"
    assert "Verified against stock lowering" in result.out
    assert len(re.findall(r"^(before|after):.* [um]?s +[\d.]+x$", result.out, re.MULTILINE)) == 2


def test_the_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "scripts"))
    notebook = nbformat.read(ROOT / "scripts" / "TensorMorph-Lab.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert re.search(r"^-.*tosa.mul", printed, re.MULTILINE)
    assert "predicted speed-up" in printed
    assert any("image/png" in output.get("data", {}) for output in outputs)
