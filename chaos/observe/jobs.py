"""One node's jobs, as changes. Only a row whose bytes are new is decoded."""

from collections import Counter
from typing import Any, NamedTuple, get_args

import msgspec

from chaos.history.events import JobsPoll, Row
from chaos.observe import fields as field
from chaos.observe.answer import Answer
from chaos.observe.reader import Reader
from chaos.observe.table import Table
from chaos.spec.steps import JobState
from chaos.spec.target import Observation

_STATES = frozenset(get_args(JobState))


class _Listing(NamedTuple):
    """What one entry of the observation listed."""

    decoded: dict[bytes, tuple[str, Row]]
    jobs: dict[str, Row]
    repeated: set[str]
    """The jobs with a row for each of several attempts."""


class JobsReader(Reader):
    POLL = JobsPoll
    FIELDS = ("id", "state")

    def __init__(self) -> None:
        super().__init__()
        self._listings: dict[int, _Listing] = {}

    def forget(self) -> None:
        self._listings = {}

    def read(self, answers: list[tuple[Observation, Answer]]) -> JobsPoll:
        before, after = self._listings, {}
        touched: dict[str, None] = {}
        for entry, answer in answers:
            earlier = before.get(id(entry)) or _Listing({}, {}, set())
            after[id(entry)] = _relist(earlier, entry, self.table(entry), answer, touched)
        for dropped in before.keys() - after.keys():
            touched |= dict.fromkeys(before[dropped].jobs)
        # Only now, since a read that failed halfway must change nothing.
        self._listings = after
        poll = JobsPoll()
        for key in touched:
            if (row := _merged(after, key)) != _merged(before, key):
                poll.rows.append(row) if row else poll.gone.append(key)
        return poll


def _relist(
    earlier: _Listing, entry: Observation, table: Table, answer: Answer, touched: dict[str, None]
) -> _Listing:
    raws = table.split(answer)
    found: list[Any] = list(map(earlier.decoded.get, raws))
    for index in [index for index, known in enumerate(found) if known is None]:
        row = _row(entry, table.fields(raws[index]))
        found[index] = (key := row.key, row)
        touched[key] = None
    jobs: dict[str, Row] = dict(found)
    repeated = set()
    if len(jobs) < len(found):
        for key, count in Counter(key for key, _ in found).items():
            if count > 1:
                jobs[key] = msgspec.structs.replace(jobs[key], rows=count)
                repeated.add(key)
    touched |= dict.fromkeys(sorted(repeated | earlier.repeated | (earlier.jobs.keys() - jobs)))
    return _Listing(dict(zip(raws, found, strict=True)), jobs, repeated)


def _merged(listings: dict[int, _Listing], key: str) -> Row | None:
    for listing in reversed(listings.values()):
        if row := listing.jobs.get(key):
            return row
    return None


def _row(entry: Observation, fields: dict[str, Any]) -> Row:
    job_id = field.required(fields, "id")
    state, raw = field.state(field.required(fields, "state"), entry.states, _STATES)
    name, node, attempt = (field.text(fields.pop(key, None)) for key in ("name", "node", "attempt"))
    retries = field.number(fields, "retries")
    tries = None if retries is None else int(retries)
    return Row(job_id, state, raw, name, node, attempt, tries, extra=fields or None)
