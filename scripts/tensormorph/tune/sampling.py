"""Draws graphs, and has the plugin rewrite and describe them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from tensormorph import graph
from tensormorph.building import report
from tensormorph.support import toolchain
from tensormorph.tune import networks
from tensormorph.tune.layers import Layer
from tensormorph.tune.measurements import Sample
from tensormorph.tune.patterns import REWRITES, Family, Sketch

# One batch for each entry, round and round. Families with a real trade-off come twice.
ROTATION = (
    *("fanout", "concat", "linear", "transpose", "padding", "activation"),
    *("precision", "fanout", "concat", "precision"),
)

_CHEAP_REDUCTION = 32
_USUAL_FLOPS, _MOST_FLOPS = 30e6, 500e6
_USUAL_ELEMENTS = 1e6


@dataclass(frozen=True)
class Rewritten:
    """Two modules with the same functions, one for each sample."""

    before: graph.Module
    after: graph.Module
    samples: dict[str, Sample]
    feature_set: int
    weights: str
    """As the option that the user would have given, which also bears on the kernels."""


def rewrite_of(batch: int) -> Family:
    """A family's rewrites take turns."""
    rounds, place = divmod(batch, len(ROTATION))
    family = ROTATION[place]
    turn = rounds * ROTATION.count(family) + ROTATION[:place].count(family)
    return REWRITES[family][turn % len(REWRITES[family])]


def _draw_layer(layers: Sequence[Layer], random: Random, *, cheap: bool) -> Layer:
    """Networks are equally likely. Large layers are rarer, since they take long to time."""
    if cheap:
        layers = [layer for layer in layers if layer.reduction_length <= _CHEAP_REDUCTION] or layers
    network = random.choice(sorted({layer.network for layer in layers}))
    layers = [layer for layer in layers if layer.network == network]
    chances = [
        min(1, _USUAL_FLOPS / layer.flops, _USUAL_ELEMENTS / layer.output_elements)
        for layer in layers
    ]
    return random.choices(layers, chances)[0]


class Sampler:
    """The same seed and batch number always give the same graphs."""

    def __init__(self, seed: int, own_layers: Sequence[Layer] = ()) -> None:
        self.seed = seed
        self.own_layers = own_layers
        trained_on = {*networks.TRAINING, *own_layers}
        self.training = [layer for layer in networks.TRAINING if layer.flops <= _MOST_FLOPS]
        self.held_out = [
            layer
            for layer in networks.HELD_OUT
            if layer.flops <= _MOST_FLOPS and layer not in trained_on
        ]

    @staticmethod
    def is_held_out(batch: int, slot: int) -> bool:
        """One sample in four, but not a family's first."""
        return (batch // len(ROTATION) + slot) % 4 == 1

    def _draw(self, batch: int, slot: int, function: str) -> tuple[str, Sample]:
        family = ROTATION[batch % len(ROTATION)]
        key = f"{self.seed}:{batch}:{slot}"
        random = Random(key)
        held_out = self.is_held_out(batch, slot)
        if held_out:
            layers: Sequence[Layer] = self.held_out
        else:
            layers = self.own_layers if self.own_layers and random.random() < 0.5 else self.training
        layer = _draw_layer(layers, random, cheap=family == "fanout" and random.random() < 0.5)
        patterns = rewrite_of(batch).patterns
        pattern = random.choices(list(patterns), list(patterns.values()))[0]
        sketch = Sketch(function, random)
        text = sketch.finish(*pattern(sketch, layer))
        return text, Sample(key, family, pattern.__name__, layer.network, held_out, {})

    def rewrite(self, batch: int, size: int, folder: Path) -> Rewritten:
        """Make one rewrite in each of `size` graphs; a graph that offers none gives no sample."""
        names = ["main"] if size == 1 else [f"sample{slot}" for slot in range(size)]
        drawn = {name: self._draw(batch, slot, name) for slot, name in enumerate(names)}
        source = "".join(text for text, _ in drawn.values())
        chosen, report_path = rewrite_of(batch), folder / "report.json"
        rewrite = toolchain.pass_with_options(
            chosen.pass_name, {**chosen.options, "max-rewrites": 1, "report": report_path}
        )
        after = toolchain.run_pipeline(source, [rewrite], flags=graph.GENERIC_FORM).stdout
        samples = {
            decision.function: replace(drawn[decision.function][1], features=decision.features)
            for decision in report.read(report_path)
            if decision.verdict == "applied"
        }
        feature_set = json.loads(report_path.read_bytes())["feature_set"]
        modules = graph.load(source), graph.parse_generic(after)
        return Rewritten(*modules, samples, feature_set, chosen.options.get("weights", "f32"))
