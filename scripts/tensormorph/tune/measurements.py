"""The file of timings: JSON lines that are only ever appended, so an interruption loses nothing.

An object is a header for the rows after it. A row is an array: the COLUMNS, then the features.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from tensormorph.support.errors import TensorMorphError

FILE_NAME = "measurements.jsonl"
FORMAT = "tensormorph-measurements"
VERSION = 1
COLUMNS = ["key", "family", "pattern", "network", "held_out", "seconds_before", "seconds_after"]

Features = dict[str, float | None]


@dataclass(frozen=True)
class Setup:
    """Timings can be trained on together only if all of this agrees."""

    hardware: str
    back_end: str
    method: str
    feature_set: int

    def require_same(self, other: "Setup", place: Path) -> None:
        for name, ours in asdict(self).items():
            if (theirs := getattr(other, name)) != ours:
                advice = (
                    "if the machines are of one kind, give both one name with --hardware"
                    if name == "hardware"
                    else "use the same options, or another folder"
                )
                raise TensorMorphError(
                    f"{place} has {name.replace('_', ' ')} {theirs!r}, not {ours!r}: {advice}"
                )


@dataclass(frozen=True)
class Sample:
    key: str
    """seed:batch:slot"""
    family: str
    pattern: str
    network: str
    held_out: bool
    features: Features


@dataclass(frozen=True)
class Measurement:
    sample: Sample
    before: float
    after: float

    @property
    def profit(self) -> float:
        return self.before / self.after


def _rounded(value: float | None, digits: int) -> float | None:
    if value is None:
        return None
    value = float(f"{value:.{digits}g}")
    return int(value) if value.is_integer() else value


def _row(measurement: Measurement) -> str:
    sample = measurement.sample
    row = [sample.key, sample.family, sample.pattern, sample.network, sample.held_out]
    times = [_rounded(seconds, 4) for seconds in (measurement.before, measurement.after)]
    # Nine digits hold any float32, and features are float32.
    features = [_rounded(value, 9) for value in sample.features.values()]
    return json.dumps([*row, *times, *features], separators=(",", ":"))


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 3e38


def _parse_header(header: dict[str, Any]) -> tuple[Setup, list[str]]:
    if header.get("format") != FORMAT:
        raise ValueError(f"not a {FORMAT} file")
    for name in ("version", "feature_set"):
        if not isinstance(header[name], int):
            raise ValueError(f"{name} is not a whole number")
    if header["version"] > VERSION:
        raise ValueError(
            f"version {header['version']} is newer than {VERSION}; upgrade TensorMorph"
        )
    setup = Setup(**{field.name: header[field.name] for field in fields(Setup)})
    return setup, header["columns"][len(COLUMNS) :]


def _parse_row(row: list[Any], names: list[str]) -> Measurement:
    if len(row) != len(COLUMNS) + len(names):
        raise ValueError(f"{len(row)} values for {len(COLUMNS) + len(names)} columns")
    key, family, pattern, network, held_out, before, after, *values = row
    if not all(isinstance(text, str) for text in (key, family, pattern, network)):
        raise ValueError("the key, family, pattern and network must be strings")
    if not all(_is_number(time) and time > 0 for time in (before, after)):
        raise ValueError("a time is not a positive number")
    if not all(value is None or _is_number(value) for value in values):
        raise ValueError("a feature is neither a number nor null")
    features = dict(zip(names, values, strict=True))
    return Measurement(Sample(key, family, pattern, network, held_out, features), before, after)


def _is_cut_short(line: bytes) -> bool:
    return not line.rstrip().endswith((b"]", b"}")) and line.startswith((b'["', b'{"'))


def read(path: Path) -> Iterator[tuple[Setup, Measurement]]:
    """Every row with its setup, but for a last line that an interruption cut short."""
    setup: Setup | None = None
    names: list[str] = []
    lines = path.read_bytes().split(b"\n")
    for number, line in enumerate(lines, 1):
        if not line.strip() or (number == len(lines) and _is_cut_short(line)):
            continue
        try:
            value = json.loads(line)
            if isinstance(value, dict):
                setup, names = _parse_header(value)
            elif setup is None:
                raise ValueError(f"not a {FORMAT} file")
            else:
                yield setup, _parse_row(value, names)
        except KeyError as error:
            raise TensorMorphError(f"{path}:{number}: the header has no {error}") from error
        except json.JSONDecodeError as error:
            raise TensorMorphError(f"{path}:{number}: not a line of JSON: {error.msg}") from error
        except (TypeError, ValueError) as error:
            raise TensorMorphError(f"{path}:{number}: {error}") from error


class Store:
    """The measurements of one profile."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self.setup: Setup | None = None
        self.measurements: list[Measurement] = []
        for setup, measurement in read(self.path) if self.path.exists() else ():
            self.admit(setup)
            self.measurements.append(measurement)

    def admit(self, setup: Setup) -> None:
        """Raise unless timings from `setup` belong here."""
        setup.require_same(self.setup or setup, self.path)
        self.setup = setup

    def add(self, setup: Setup, measurement: Measurement) -> None:
        self.admit(setup)
        names = list(measurement.sample.features)
        lines = [_row(measurement)]
        if not self.measurements or list(self.measurements[-1].sample.features) != names:
            header = {"format": FORMAT, "version": VERSION, **asdict(setup)}
            lines.insert(0, json.dumps({**header, "columns": COLUMNS + names}))
        self._append(lines)
        self.measurements.append(_parse_row(json.loads(lines[-1]), names))

    def _append(self, lines: list[str]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a+b") as file:
            start = file.seek(max(0, file.tell() - 65536))
            whole, newline, last = file.read().rpartition(b"\n")
            if _is_cut_short(last):
                file.truncate(start + len(whole) + len(newline))
            elif last:
                file.write(b"\n")
            file.write("".join(f"{line}\n" for line in lines).encode())

    def merge(self, paths: list[Path], hardware: str | None) -> int:
        """Add the rows of other files, all or none, and give the number that were new."""
        known = {(each.sample.key, each.before, each.after) for each in self.measurements}
        common, new = self.setup, []
        for path in paths:
            file = path / FILE_NAME if path.is_dir() else path
            rows = list(read(file))
            if not rows:
                raise TensorMorphError(f"{file} holds no measurements")
            for found, measurement in rows:
                setup = replace(found, hardware=hardware or found.hardware)
                common = common or setup
                common.require_same(setup, file)
                identity = measurement.sample.key, measurement.before, measurement.after
                if identity not in known:
                    known.add(identity)
                    new.append((setup, measurement))
        for setup, measurement in new:
            self.add(setup, measurement)
        return len(new)
