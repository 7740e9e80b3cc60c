"""This module reads one node's jobs as changes. Only a row whose bytes are new is decoded."""

import re
from collections import Counter
from itertools import filterfalse
from typing import Any, NamedTuple

import msgspec

from chaos.history.events import JobsPoll, Row, is_token
from chaos.observe import fields as field
from chaos.observe.answer import Answer
from chaos.observe.reader import Reader
from chaos.observe.table import Table
from chaos.spec.calls import Observation
from chaos.spec.topics import JOBS

_ENDS_IN_A_TIME = re.compile(r"(?s).*\D(\d{9,10})")
_RESTLESS = 0.03
"""Once this share of the rows is new, trimming all of them costs less than decoding those."""


class _Listing:
    """Holds the jobs that one entry of the observation lists."""

    def __init__(self, *, has_families: bool) -> None:
        self._has_families = has_families
        self.jobs: dict[str, Row] = {}
        self._trims = False
        self._raws: set[bytes] = set()
        self._decoded: dict[bytes, tuple[str, Row]] = {}
        self._repeated: set[str] = set()
        """These jobs have a row for each of several attempts."""

    def compare(self, entry: Observation, table: Table, answer: Answer) -> "_Difference":
        raws = table.trimmed(answer) if self._trims else table.split(answer)
        distinct = set(raws)
        # A dict keeps the answer's order, which a set would lose.
        new = dict.fromkeys(filterfalse(self._raws.__contains__, raws))
        if self._raws and not self._trims and len(new) > _RESTLESS * len(raws):
            self._trims = True
            return self.compare(entry, table, answer)
        rows = {raw: _row(entry, table.fields(raw)) for raw in new}
        if self._has_families:
            rows = {raw: _with_kin(row) for raw, row in rows.items()}
        added = {raw: (row.key, row) for raw, row in rows.items()}
        removed = self._raws - distinct
        keys = [key for key, _ in added.values()]
        keys += sorted({self._decoded[raw][0] for raw in removed} | self._repeated)
        if len(distinct) < len(raws):
            # A second attempt can look exactly like the first, and then no row is new.
            twins = (raw for raw, count in Counter(raws).items() if count > 1 and raw not in new)
            keys += [self._decoded[raw][0] for raw in twins]
        return _Difference(raws, added, removed, keys)

    def adopt(self, difference: "_Difference") -> None:
        for raw in difference.removed:
            self.jobs.pop(self._decoded.pop(raw)[0], None)
        self._raws -= difference.removed
        self._raws.update(difference.added)
        self._decoded |= difference.added
        self.jobs.update(difference.added.values())
        if self._repeated or len(self.jobs) < len(difference.raws):
            self._count_attempts(difference.raws)

    def _count_attempts(self, raws: list[bytes]) -> None:
        found = list(map(self._decoded.__getitem__, raws))
        counts = Counter(key for key, _ in found)
        self.jobs = dict(found)
        self._repeated = {key for key, count in counts.items() if count > 1}
        for key in self._repeated:
            self.jobs[key] = msgspec.structs.replace(self.jobs[key], rows=counts[key])


class _Difference(NamedTuple):
    raws: list[bytes]
    added: dict[bytes, tuple[str, Row]]
    removed: set[bytes]
    keys: list[str]
    """These are the keys of the jobs that may have changed."""


class JobsReader(Reader):
    POLL = JobsPoll

    def __init__(self, *, has_families: bool = False) -> None:
        """Without families, `child` and `tick` are fields of the target's own."""
        super().__init__()
        self._has_families = has_families
        self._listings: dict[int, _Listing] = {}

    def forget(self) -> None:
        self._listings = {}

    def read(self, answers: list[tuple[Observation, Answer]]) -> JobsPoll:
        listings = {
            id(entry): self._listings.get(id(entry)) or _Listing(has_families=self._has_families)
            for entry, _ in answers
        }
        # Everything is compared first, since a read that fails halfway must change nothing.
        differences = [
            listings[id(entry)].compare(entry, self.table(entry), answer)
            for entry, answer in answers
        ]
        keys = [key for difference in differences for key in difference.keys]
        for dropped in self._listings.keys() - listings.keys():
            keys += self._listings[dropped].jobs
        before = {key: self._merged(key) for key in keys}
        self._listings = listings
        for listing, difference in zip(listings.values(), differences, strict=True):
            listing.adopt(difference)
        poll = JobsPoll()
        for key, earlier in before.items():
            if (row := self._merged(key)) is None:
                poll.gone += [key] if earlier else []
            elif row != earlier:
                poll.rows.append(row)
        return poll

    def _merged(self, key: str) -> Row | None:
        for listing in reversed(self._listings.values()):
            if row := listing.jobs.get(key):
                return row
        return None


def _row(entry: Observation, fields: dict[str, Any]) -> Row:
    job_id = field.required(fields, "id")
    state, raw = field.state(field.required(fields, "state"), entry.states, JOBS.states)
    name, node, attempt = (field.text(fields.pop(key, None)) for key in ("name", "node", "attempt"))
    retries = field.number(fields, "retries")
    tries = None if retries is None else int(retries)
    return Row(job_id, state, raw, name, node, attempt, tries, extra=fields or None)


def _with_kin(row: Row) -> Row:
    extra = row.extra or {}
    child, tick = extra.pop("child", None), extra.pop("tick", None)
    parent, _, suffix = (row.name or "").partition(".")
    if tick not in (None, "") and tick is not False:
        row.tick = _due(field.text(tick) or "")
    elif child not in (None, "") and child is not False:
        row.child = field.text(child)
    elif suffix and is_token(parent):
        row.name, row.child = parent, suffix
    row.extra = extra or None
    return row


def _due(text: str) -> float:
    """Returns when a tick was due. Some systems give that only at the end of the tick's id."""
    suffix = _ENDS_IN_A_TIME.fullmatch(text)
    return field.moment(suffix[1] if suffix and not text[0].isdigit() else text)
