"""This module shows a raw answer beside what was read from it."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from chaos.history import events as e
from chaos.history.snapshot import row_fields
from chaos.observe.answer import Answer
from chaos.spec.calls import Call
from chaos.spec.text import one_line, plural

_ROWS, _WIDTH = 6, 400


def request_line(call: Call) -> str:
    if call.http:
        return f"{call.http.method} {call.http.path}"
    return " ".join(call.exec or [call.adapter or f"threads of {getattr(call, 'proc', '')}"])


def raw_lines(answer: Answer) -> Iterator[str]:
    text = (answer.body + answer.stderr)[:100_000].decode(errors="replace").strip()
    try:
        lines = [json.dumps(json.loads(text), ensure_ascii=False)]
    except (ValueError, RecursionError):
        lines = text.splitlines() or ["(nothing)"]
    yield from filter(None, [answer.complaint])
    yield from _some(iter(lines), len(lines), "line")


def reading_lines(poll: e.Poll) -> Iterator[str]:
    if poll.outcome != "ok":
        yield poll.error or "a standby, with no view"
        return
    match poll:
        case e.LeaderPoll():
            yield "it leads" if poll.leads else "it does not lead"
        case e.JobsPoll():
            rows = (_pairs(row_fields(row)) for row in reversed(poll.rows))
            yield from _some(rows, len(poll.rows), "job")
        case e.WorkersPoll(workers=list() as workers):
            facts = (
                {
                    "name": w.name,
                    "state": w.state,
                    "raw": w.raw,
                    "jobs": w.jobs,
                    "allocated": w.allocated,
                }
                for w in workers
            )
            yield from _some(map(_pairs, facts), len(workers), "worker")
        case e.TasksPoll(groups=dict() as groups):
            counts = (f"{sum(frames.values())} x {group}" for group, frames in groups.items())
            yield from _some(counts, len(groups), "group")
        case e.MetricsPoll():
            yield from _some(
                (f"{k} = {v:g}" for k, v in poll.values.items()), len(poll.values), "metric"
            )
        case e.LedgerPoll():
            entries = (f"{each.kind} of {each.job} at {each.at}" for each in poll.entries)
            yield from _some(entries, len(poll.entries), "line")


def _pairs(fields: dict[str, Any]) -> str:
    order = ["id", "name", "state", "raw", *fields]
    shown = {key: fields[key] for key in order if fields.get(key) not in (None, "", [])}
    return "  ".join(f"{key}={value}" for key, value in shown.items())


def _some(lines: Iterator[str], count: int, noun: str) -> Iterator[str]:
    yield from islice(lines, _ROWS)
    if count > _ROWS:
        yield f"... and {plural(count - _ROWS, f'more {noun}')}"
    elif not count:
        yield f"no {noun}s"


def shorten(line: str) -> str:
    return one_line(line, _WIDTH)
