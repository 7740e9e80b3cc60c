"""This module reads one node's metrics, from Prometheus text or JSON."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from chaos.history.events import MetricsPoll
from chaos.observe.answer import Answer, Unreadable
from chaos.observe.reader import Reader
from chaos.observe.table import decode, search
from chaos.spec.calls import Observation

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_SAMPLE = re.compile(
    r"(?P<name>[A-Za-z_:][\w:.]*)?"
    # The second form is for exporters that do not escape the quotes in a value.
    rf'(?:[ \t]*\{{(?P<labels>(?:{_QUOTED}|[^"}}])*+|.*)\}}[ \t]*|[ \t]+)'
    # A timestamp and an exemplar may follow the value.
    r"(?P<value>[-+.\w]+)(?:[ \t]+[-+\d.eE]+)?(?:[ \t]+# \{.*)?"
)
_LABEL = re.compile(rf'(?:{_QUOTED}|[^",])+')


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
        elif entry.format == "json" or (not entry.format and _is_json(answer.body)):
            data = search(entry.items, decode(answer.body)) if entry.items else decode(answer.body)
            picked = {name: search(each, data) for name, each in entry.fields.items()}
            yield from _numbers(picked or data)
        else:
            yield from read_prometheus(answer.text)


def _is_json(body: bytes) -> bool:
    """Tells JSON from Prometheus text, in which a sample with a quoted name also opens with {."""
    body = body.lstrip()
    first_line = body[:4096].partition(b"\n")[0].decode(errors="replace")
    return body[:1] in b"{[" and not _sample(first_line.strip())


def read_prometheus(text: str) -> Iterator[tuple[str, float]]:
    for line in map(str.strip, text.split("\n")):
        if line and not line.startswith("#"):
            if not (sample := _sample(line)):
                raise Unreadable(f"this is not a Prometheus sample: {line[:2000]}")
            yield sample


def _sample(line: str) -> tuple[str, float] | None:
    """Parses a sample, and names it `metric{labels}` however the line spells that."""
    if not (match := _SAMPLE.fullmatch(line)):
        return None
    name, labels = match["name"], match["labels"]
    if not name:
        name, labels = _take_quoted_name(labels or "")
    try:
        value = float(match["value"])
    except ValueError:
        return None
    return (name if labels is None else f"{name}{{{labels}}}", value) if name else None


def _take_quoted_name(inside_braces: str) -> tuple[str, str | None]:
    labels = [label for each in _LABEL.findall(inside_braces) if (label := each.strip())]
    for label in labels:
        if re.fullmatch(_QUOTED, label):
            labels.remove(label)
            return label[1:-1], ",".join(labels) or None
    return "", None


def _numbers(data: Any, prefix: str = "") -> Iterator[tuple[str, float]]:
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _numbers(value, f"{prefix}.{key}" if prefix else str(key))
    elif isinstance(data, int | float | str):
        with suppress(ValueError, OverflowError):
            yield prefix or "value", float(data)
