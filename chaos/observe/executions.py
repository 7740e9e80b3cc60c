"""This module reads what really ran, from our ledger or from a user's own."""

from collections.abc import Iterator
from typing import Any, cast

from chaos.cluster.base import Access
from chaos.history.events import Entry, LedgerPoll
from chaos.observe import fields as field
from chaos.observe.answer import Answer
from chaos.observe.reader import Reader
from chaos.spec.calls import Observation
from chaos.spec.placeholders import as_text


class LedgerFile:
    def __init__(self, cluster: Access) -> None:
        self._cluster = cluster
        self._offset = self._number = 0

    def read(self) -> LedgerPoll:
        whole, newline, _ = self._cluster.read_ledger(self._offset).rpartition(b"\n")
        self._offset += len(whole + newline)
        poll = LedgerPoll()
        for line in whole.decode(errors="replace").splitlines():
            self._number += 1
            words = line.split()
            if len(words) == 4 and words[0] in ("start", "beat", "end"):
                kind, job, mark, node = words
                poll.entries.append(Entry(cast(Any, kind), job, mark, node, self._number))
        return poll


class ExecutionsReader(Reader):
    POLL = LedgerPoll

    def __init__(self) -> None:
        super().__init__()
        self._marks: dict[bytes, str] = {}
        """This maps each row of the last answer to the mark of its execution."""

    def read(self, answers: list[tuple[Observation, Answer]]) -> LedgerPoll:
        rows = {row: entry for entry, answer in answers for row in self.table(entry).split(answer)}
        started, marks, entries = set(self._marks.values()), {}, []
        for row, entry in rows.items():
            if row in self._marks:
                marks[row] = self._marks[row]
                continue
            start, *later = _entries(self.table(entry).fields(row))
            entries += later if start.mark in started else [start, *later]
            marks[row] = start.mark
        self._marks = marks
        return LedgerPoll(entries=sorted(entries, key=lambda entry: entry.at))


def _entries(row: dict[str, Any]) -> Iterator[Entry]:
    job = field.required(row, "job")
    mark, node = f"{job}/{field.required(row, 'id')}", as_text(row["node"])
    yield Entry("start", job, mark, node, field.moment(field.required(row, "start")))
    if row["end"]:
        yield Entry("end", job, mark, node, field.moment(as_text(row["end"])))
    elif row["seen"]:
        yield Entry("beat", job, mark, node, field.moment(as_text(row["seen"])))
