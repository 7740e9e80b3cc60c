"""One node's metrics, from Prometheus text or JSON."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from chaos.history.events import MetricsPoll
from chaos.observe.answer import Answer, Unreadable
from chaos.observe.reader import Reader
from chaos.observe.table import decode, search
from chaos.spec.target import Observation

_SAMPLE = re.compile(r"([A-Za-z_:][\w:.]*(?:\{.*\})?)[ \t]+(\S+)(?:[ \t]+[-\d.e+]+)?")


class MetricsReader(Reader):
    POLL = MetricsPoll

    def __init__(self) -> None:
        super().__init__()
        self._last: dict[str, float] = {}

    def read(self, answers: list[tuple[Observation, Answer]]) -> MetricsPoll:
        values: dict[str, float] = {}
        for entry, answer in answers:
            values |= dict(self._samples(entry, answer))
        if not values:
            raise Unreadable("the answer holds no metric")
        values = {name: value for name, value in values.items() if math.isfinite(value)}
        before, self._last = self._last, values
        changes = {name: value for name, value in values.items() if before.get(name) != value}
        return MetricsPoll(values={**changes, **dict.fromkeys(before.keys() - values)})

    def _samples(self, entry: Observation, answer: Answer) -> Iterator[tuple[str, float]]:
        if entry.lines:
            for row in self.table(entry).read(answer):
                yield from _numbers({row["name"]: row.get("value")} if "name" in row else row)
        elif entry.format == "json" or (not entry.format and answer.body.lstrip()[:1] in b"{["):
            data = search(entry.items, decode(answer.body)) if entry.items else decode(answer.body)
            picked = {name: search(each, data) for name, each in entry.fields.items()}
            yield from _numbers(picked or data)
        else:
            yield from read_prometheus(answer.text)


def read_prometheus(text: str) -> Iterator[tuple[str, float]]:
    for line in map(str.strip, text.split("\n")):
        if line and not line.startswith("#"):
            # OpenMetrics may put an exemplar after the value.
            match = _SAMPLE.fullmatch(line.rpartition(" # {")[0]) or _SAMPLE.fullmatch(line)
            try:
                value = float(match[2] if match else "")
            except ValueError:
                raise Unreadable(f"this is not a Prometheus sample: {line[:2000]}") from None
            assert match
            yield match[1], value


def _numbers(data: Any, prefix: str = "") -> Iterator[tuple[str, float]]:
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _numbers(value, f"{prefix}.{key}" if prefix else str(key))
    elif isinstance(data, int | float | str):
        with suppress(ValueError, OverflowError):
            yield prefix or "value", float(data)
