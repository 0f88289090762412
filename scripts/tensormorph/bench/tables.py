"""Benchmark results as Markdown."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from tensormorph.bench import suite
from tensormorph.bench.machine import Machine
from tensormorph.bench.results import (
    FASTER_PEER,
    KERNELS_ONLY,
    OURS,
    PEERS,
    Kernel,
    NetworkResult,
    Results,
)
from tensormorph.bench.timing import format_seconds
from tensormorph.building.kernels import printable
from tensormorph.graph.summary import format_bytes
from tensormorph.support import files

TITLES = {
    OURS: "TensorMorph",
    "onnxruntime": "ONNX Runtime",
    "openvino": "OpenVINO",
    FASTER_PEER: "Faster of the two",
    "openvino-bf16": "OpenVINO bf16",
    "onnxruntime-int8": "ONNX Runtime int8",
    "llama.cpp": "llama.cpp",
    "litert": "LiteRT",
    "iree": "IREE",
    "stock": "Stock",
    "stock-unfused": "Stock, unfused",
    "memcpy": "memcpy",
    KERNELS_ONLY: "Kernels alone",
}
_LONGEST_NAME = 90


def _escaped(text: str) -> str:
    return re.sub(r"([\\|<>*`\[\]&])", r"\\\1", printable(" ".join(text.split())))


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    """A Markdown table, padded so that it also reads well in a terminal."""
    cells = [[_escaped(cell) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * (w - 1) + "-:"[i >= text_columns] for i, w in enumerate(widths)])
    lines = (
        " | ".join(
            cell.ljust(width) if index < text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in cells
    )
    return "\n".join(f"| {line} |" for line in lines)


def ratio(value: float | None) -> str:
    return "" if value is None else f"{value:.{2 if value < 10 else 0}f}x"


def _group(network: NetworkResult) -> str:
    if network.rounding:
        return network.rounding
    if network.name in suite.OUTSIDE:
        return "outside f32"
    return "other f32" if network.name in suite.OTHERS else "f32" if network.is_float else "int8"


def groups(results: Results) -> dict[str, list[NetworkResult]]:
    """The networks that share a geometric mean."""
    found = defaultdict(list)
    for network in results.networks:
        if network.name != suite.CHAIN:
            found[_group(network)].append(network)
    return found


def mean_speedup(networks: Sequence[NetworkResult], rival: str, threads: int = 1) -> str:
    ratios = [value for each in networks if (value := each.speedup(rival, threads))]
    if not ratios:
        return ""
    coverage = f" ({len(ratios)} of {len(networks)})" if len(ratios) < len(networks) else ""
    return ratio(statistics.geometric_mean(ratios)) + coverage


def peers_title(networks: Sequence[NetworkResult]) -> str:
    """What FASTER_PEER stands for on these networks."""
    names = [TITLES[peer] for peer in PEERS if any(each.seconds(peer) for each in networks)]
    return "the faster of " * (len(names) > 1) + " and ".join(names)


def _summary(results: Results) -> list[str]:
    """The headline, over the float networks on which every peer ran."""
    networks = [
        each
        for each in results.networks
        if each.is_float and not each.rounding and all(map(each.seconds, PEERS))
    ]
    if len(networks) < 2:
        return []
    lowest = min(networks, key=lambda each: each.speedup(FASTER_PEER) or 0)
    return [
        f"Against {peers_title(networks)}, on one thread and {len(networks)} f32 networks: "
        f"{mean_speedup(networks, FASTER_PEER)} in the geometric mean, and "
        f"{ratio(lowest.speedup(FASTER_PEER))} at the lowest ({_escaped(lowest.name)})."
    ]


def _time_cell(network: NetworkResult, contender: str, threads: int) -> str:
    seconds = network.seconds(contender, threads)
    if seconds is None:
        return ""
    if contender == FASTER_PEER:
        return ratio(network.speedup(contender, threads))
    note = "" if contender == OURS else f" ({ratio(network.speedup(contender, threads))})"
    return format_seconds(seconds) + note


def _contenders(networks: Sequence[NetworkResult], threads: int) -> list[str]:
    names = [name for name in TITLES if any(each.seconds(name, threads) for each in networks)]
    return [name for name in names if name != FASTER_PEER or set(PEERS) <= set(names)]


def _times(results: Results, threads: int) -> str:
    everything = [network for members in groups(results).values() for network in members]
    columns = [name for name in _contenders(everything, threads) if name != KERNELS_ONLY]
    rows = []
    for group, networks in groups(results).items():
        for network in networks:
            rows.append([network.title, *(_time_cell(network, name, threads) for name in columns)])
            single, own = network.seconds(OURS), network.seconds(OURS, threads)
            rows[-1] += [ratio(single / own if single and own else None)] * (threads > 1)
        if len(networks) > 1:
            means = [mean_speedup(networks, name, threads) for name in columns[1:]]
            rows.append([f"Geometric mean, {group}", "", *means, *[""] * (threads > 1)])
    scaling = ["Against 1 thread"] * (threads > 1)
    return table(["Network", *(TITLES[name] for name in columns), *scaling], rows)


def _chain(network: NetworkResult) -> str:
    columns = _contenders([network], 1)
    cells = [_time_cell(network, name, 1) for name in columns]
    return table(["Ops left", *(TITLES[name] for name in columns)], [[str(network.ops), *cells]], 0)


def _gains_and_costs(networks: Sequence[NetworkResult]) -> str:
    header = ["Network", "Gain of kernels", "Gain of rewrites", "Activations", "Over live peak"]
    rows = (
        [
            each.title,
            ratio(each.speedup("stock", ours=KERNELS_ONLY)),
            ratio(each.speedup(KERNELS_ONLY)),
            format_bytes(each.arena_bytes),
            ratio(each.arena_bytes / each.peak_live_bytes if each.peak_live_bytes else None),
            f"{each.compile_seconds:.1f} s",
        ]
        for each in networks
    )
    return table([*header, "Compile time"], rows)


def _errors(networks: Sequence[NetworkResult]) -> str:
    def cell(network: NetworkResult, contender: str) -> str:
        entries = [entry for entry in network.entries if entry.contender == contender]
        if not entries:
            return ""
        error = max(entry.error for entry in entries)
        digits = int(bool(network.rounding))
        text = f"{error:.{digits}e}" if network.is_float and error else f"{error:g}"
        return text if all(entry.matches for entry in entries) else f"{text} (differs)"

    columns = [name for name in _contenders(networks, 1) if name not in ("memcpy", FASTER_PEER)]
    rows = ([each.title, *(cell(each, name) for name in columns)] for each in networks)
    return table(["Network", *(TITLES[name] for name in columns)], rows)


_RATES = ["Time", "Share", "GFLOP/s", "Of FMA peak", "GB/s", "Of bandwidth"]


def _rates(kernels: Sequence[Kernel], network: NetworkResult, machine: Machine) -> list[str]:
    seconds = sum(kernel.seconds for kernel in kernels) or 1e-12
    flops = sum(kernel.flops for kernel in kernels) / seconds
    traffic = sum(kernel.bytes for kernel in kernels) / seconds
    share = seconds / max(sum(kernel.seconds for kernel in network.kernels), seconds)
    return [
        *(format_seconds(seconds), f"{share:.0%}"),
        *(f"{flops / 1e9:.1f}", f"{flops / machine.flops:.0%}"),
        *(f"{traffic / 1e9:.1f}", f"{traffic / machine.bandwidth:.0%}"),
    ]


def _shortened(name: str) -> str:
    """Either end of a long name may be what tells it from the others."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 3]}...{name[-half:]}"


def _each_kernel(network: NetworkResult, machine: Machine) -> str:
    rows = (
        [
            _shortened(kernel.location),
            kernel.kind,
            kernel.description,
            *_rates([kernel], network, machine),
        ]
        for kernel in network.kernels
    )
    return table(["Layer", "Kernel", "Description", *_RATES], rows, text_columns=3)


def _kernel_kinds(results: Results) -> str:
    """Each kind of kernel that takes a twentieth of a network's time or more."""
    rows = []
    for network in results.networks:
        kinds = defaultdict(list)
        for kernel in network.kernels:
            kinds[kernel.kind].append(kernel)
        total = sum(kernel.seconds for kernel in network.kernels)
        rows += [
            [network.title, kind, str(len(kernels)), *_rates(kernels, network, results.machine)]
            for kind, kernels in kinds.items()
            if sum(kernel.seconds for kernel in kernels) >= total / 20
        ]
    return table(["Network", "Kernels", "Count", *_RATES], rows, text_columns=2)


def markdown(results: Results, *, each_kernel: bool = False) -> str:
    machine, networks = results.machine, results.networks
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    parts = [
        f"{machine.title}, {machine.cores} cores. One core peaks at {machine.flops / 1e9:.0f} "
        f"GFLOP/s and copies at {machine.bandwidth / 1e9:.0f} GB/s, read plus written. "
        f"Versions: {versions}.",
        "In brackets: the rival's time divided by TensorMorph's, so above 1x we are faster.",
        *_summary(results),
    ]
    counts = sorted({entry.threads for network in networks for entry in network.entries})
    for threads in counts if groups(results) else []:
        parts += [f"### {threads} thread{'s' * (threads > 1)}", _times(results, threads)]
    for network in networks:
        if network.name == suite.CHAIN:
            parts += ["### A 1x512x512x128 depthwise chain", _chain(network)]
    parts += ["### Gains, memory and compile time", _gains_and_costs(networks)]
    parts += ["### Largest difference from the reference", _errors(networks)]
    if any(network.kernels for network in networks):
        parts += ["### Time by kind of kernel", _kernel_kinds(results)]
    for network in networks:
        if each_kernel and network.kernels:
            parts += [f"### Kernels of {_escaped(network.name)}", _each_kernel(network, machine)]
    skipped = [[n.name, TITLES[name], why] for n in networks for name, why in n.skipped.items()]
    if skipped:
        parts += ["### Not run", table(["Network", "Contender", "Reason"], skipped, 3)]
    return "\n\n".join(parts) + "\n"


def write_section(path: Path, marker: str, text: str) -> None:
    """Put `text` between the page's two markers, adding them at its end if it has none."""
    begin, end = f"<!-- {marker} -->", f"<!-- /{marker} -->"
    page = path.read_text(encoding="utf-8") if path.is_file() else ""
    head, _, rest = page.partition(begin)
    tail = rest.partition(end)[2] if end in rest else f"\n{rest}"
    files.write_text(path, f"{head}{begin}\n\n{text}\n{end}{tail}")
