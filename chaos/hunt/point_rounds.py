"""Rounds with one job list the points of its life, and then try a fault at each."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from chaos.history.points import HOLD, Message
from chaos.hunt.census import ANY_WORD, PASSES, Census, Point
from chaos.hunt.learning import Report
from chaos.hunt.shards import Shard, is_ours
from chaos.hunt.single_job import finite_kinds
from chaos.hunt.terms import job_name
from chaos.search.edits import Steps
from chaos.spec import steps as s
from chaos.spec.kinds import PLAIN
from chaos.spec.patterns import Regex
from chaos.spec.scenario import Scenario
from chaos.spec.text import plural
from chaos.spec.units import Duration
from chaos.store.hunt import HuntRecord, PointOutcome, PointRow

PointFault = Literal["lose it", "kill the client", "kill the server", "kill the node"]
_ORDER: list[PointFault] = ["lose it", "kill the client", "kill the node", "kill the server"]
"""The cheapest faults come first, and are also the likeliest to meet code that was never tested."""
_AIMS = 2
"""A fault that misses its point, or leaves a doubt, is aimed once more."""
_LONGEST_RUN, _DEATH, _LAST_WORDS = 0.3, Duration.of(1), Duration.of(0.5)
_LAST_SAVE = Duration.of(6)
"""A system may put off saving its state, so a life with syncs is followed for longer."""
_REST, _REST_BETWEEN_TICKS = Duration.of(5), Duration.of(2.2)
_NO_TICK = s.Wait(no_tick_for=Duration.of(3), optional=True)


class Listening(NamedTuple):
    kind: str | None
    """The kind is None for a cluster at rest."""
    number: int

    def __str__(self) -> str:
        return "listening to " + (
            f"a job of kind {self.kind}" if self.kind else "a cluster at rest"
        )


class Aimed(NamedTuple):
    point: Point
    fault: PointFault

    def __str__(self) -> str:
        return f"{self.point.kind}: as {self.point}, {self.fault}"


PointRound = Listening | Aimed


class PointRounds:
    """This chooses the next round at a point, writes its steps, and keeps each round's outcome."""

    def __init__(self, scenario: Scenario, patience: float, shard: Shard) -> None:
        self._target, self._workload = scenario.target, scenario.workload
        self._patience, self._shard = patience, shard
        self._kinds, self._census = finite_kinds(scenario), Census()
        self._ticks = any(kind.standing for kind in self._target.kinds.values())
        self._to_hear = [Listening(x, n) for n in range(PASSES) for x in (*self._kinds, None)]
        self._under_way: set[PointRound] = set()
        self._aims: Counter[PointRound] = Counter()
        self._lives: dict[str, float] = {}
        """This holds how long each kind of job took to run to its end."""
        self._points: list[Point] = []
        self._outcomes: dict[Aimed, PointOutcome] = {}
        self._unread: dict[str, None] = {}
        self._trouble: dict[str, None] = {}
        self._like_our_reads: set[Message] = set()
        self._workers: set[str] = set()
        self._aimed = self._landed = 0
        self._hears_syncs = False
        self._cut_short: set[PointRound] = set()
        """These rounds began before we knew that there are syncs to hear."""

    def ranked(self) -> list[PointRound]:
        """Returns the rounds that can be played now. No fault is aimed before the census ends."""
        waiting: list[PointRound] = [*self._to_hear] or [*filter(self._is_open, self._faults())]
        return [each for each in waiting if each not in self._under_way]

    def _faults(self) -> list[Aimed]:
        aimed = [Aimed(point, fault) for point in self._points for fault in self._faults_at(point)]
        return sorted(aimed, key=lambda x: (_ORDER.index(x.fault), x.point.message.side != "reply"))

    def _faults_at(self, point: Point) -> Iterator[PointFault]:
        side, node, to, _ = point.message
        if side == "sync":
            yield "kill the node"
            return
        yield "lose it"
        ends: dict[PointFault, str] = {"kill the client": node, "kill the server": to}
        hittable = set(self._target.victims("all"))
        yield from (x for x, end in ends.items() if hittable & set(self._target.members(end)))

    def _is_open(self, aimed: Aimed) -> bool:
        outcome = self._outcomes.get(aimed)
        return outcome is None or (outcome.status == "inconclusive" and self._aims[aimed] < _AIMS)

    def begin(self, round: PointRound) -> None:
        self._under_way.add(round)
        self._aims[round] += 1
        (self._cut_short.discard if self._hears_syncs else self._cut_short.add)(round)

    def forget(self, round: PointRound) -> None:
        """Forgets a round that will bring no report. One that keeps breaking off is given up."""
        self._under_way.discard(round)
        if isinstance(round, Aimed):
            self._outcomes[round] = PointOutcome("inconclusive", "its cluster broke off")
        elif self._aims[round] >= _AIMS:
            self._trouble[f"a cluster broke off while {round}"] = None
            self._have_heard(round)

    def learn(self, round: PointRound, report: Report) -> None:
        self._under_way.discard(round)
        if isinstance(round, Aimed):
            landed = _has_landed(report)
            self._aimed, self._landed = self._aimed + 1, self._landed + landed
            self._outcomes[round] = _outcome(report, landed=landed)
            return
        self._hears_syncs |= report.overheard.had_syncs
        if not (self._hears_syncs and round in self._cut_short):
            self._take_in(round.kind, report)
            self._have_heard(round)

    def _have_heard(self, round: Listening) -> None:
        self._to_hear.remove(round)
        if not self._to_hear:
            points = self._census.points(self._kinds)
            self._points = [each for each in points if is_ours(self._shard, each.message, each.nth)]

    def _take_in(self, kind: str | None, report: Report) -> None:
        heard, notes, target = report.overheard, report.notes, self._target
        self._unread |= dict.fromkeys(heard.unread)
        self._trouble |= dict.fromkeys(heard.escaped)
        began, submitted, *_, ended = [*notes.steps_at[self._ticks :], *notes.steps_at[-1:] * 2]
        # What a spare node sends after the submit may be our own reading of the job's state.
        asked = (node for topic in ("job", "jobs", "workers") for node in target.observed(topic))
        readers = {node for node in asked if target.nodes[node].spare}
        messages = []
        for at, (side, node, to, name) in heard.messages:
            message = Message(side, target.group_of(node), target.group_of(to), name)
            if began <= at <= (submitted if node in readers else ended):
                messages.append(message)
            elif kind and began <= at <= ended:
                self._like_our_reads.add(message)
        self._workers |= notes.workers
        if kind in notes.kinds_run:
            self._census.note_life(kind, messages)
            self._lives[kind] = max(self._lives.get(kind, 0), ended - began)
        elif not (kind or any(began <= at <= ended for at in notes.jobs_moved_at)):
            self._census.note_rest(messages)

    # The steps

    def steps(self, round: PointRound) -> Steps:
        opening: Steps = [_NO_TICK] if self._ticks else []
        if isinstance(round, Aimed):
            return [*opening, self._submit(round.point.kind), *self._hold_and_hit(round)]
        if round.kind is None:
            return [*opening, s.Sleep(_REST_BETWEEN_TICKS if self._ticks else _REST)]
        name, timeout = job_name(round.kind), Duration.of(2 * self._patience)
        done = s.Wait(job=name, state="succeeded", timeout=timeout)
        last = s.Sleep(_LAST_SAVE if self._hears_syncs else _LAST_WORDS)
        return [*opening, self._submit(round.kind, name), done, last]

    def _submit(self, kind: str, name: str | None = None) -> s.Submit:
        own = self._target.kind(kind).runtime
        runtime = own.low if own else min(self._workload.runtime.low, _LONGEST_RUN)
        kind_name = None if kind == PLAIN else kind
        return s.Submit(runtime=Duration.of(runtime), kind=kind_name, as_=name)

    def _hold_and_hit(self, aimed: Aimed) -> Steps:
        (kind, (side, node, to, name), nth), target = aimed.point, self._target
        escaped = re.sub(r"[][\\.^$*+?{}|()]", r"\\\g<0>", name)
        pattern = Regex("^" + escaped.replace(ANY_WORD, r"[\w*]+") + "$")
        held = next(x for n in range(100) if not target.members(x := f"held{n or ''}"))
        wait = s.Wait(
            request=pattern if side == "request" else None,
            reply=pattern if side == "reply" else None,
            sync="after" if side == "sync" else None,
            file=pattern if side == "sync" else None,
            nodes=node,
            to=to if target.members(to) else None,
            nth=nth if nth > 1 else None,
            as_=None if aimed.fault == "lose it" else held,
            timeout=Duration.of(round(2 * self._lives[kind] + 10)),
        )
        victim = s.peer_of(held) if aimed.fault == "kill the server" else held
        return [wait, s.Kill(nodes=victim, for_=_DEATH) if wait.as_ else s.Disconnect()]

    # What came of them

    def shortfalls(self) -> list[str]:
        """Says why not every point has been tried and judged."""
        if self._to_hear:
            return ["the time ran out before the points had been listed"]
        said = [
            f"no job of the kind {x} ran to its end" for x in self._kinds if x not in self._lives
        ]
        with_points = {point.kind for point in self._census.points(self._kinds)}
        if not with_points:
            said.append("no message or sync came in the life of every job, so there is no point")
        for idle in self._census.idle_answers_that_may_bring_the_job(self._kinds[0], self._workers):
            answer = Point("", idle, 1)
            said.append(f"no point hands the job over, and this also comes with no job: {answer}")
        faults = self._faults()
        if untried := sum(each not in self._outcomes for each in faults):
            said.append(f"the time ran out with {untried:,} of {plural(len(faults), 'fault')} left")
        unjudged = [(x, y) for x, y in self._outcomes.items() if y.status == "inconclusive"]
        return [*self._trouble, *said, *(f"{x}: {outcome.said}" for x, outcome in unjudged)]

    def update(self, record: HuntRecord) -> None:
        def row(point: Point) -> PointRow:
            outcomes: dict[str, PointOutcome] = {
                fault: self._outcomes.get(Aimed(point, fault)) or PointOutcome("untried")
                for fault in self._faults_at(point)
            }
            return PointRow(point.kind, str(point), *point.message, point.nth, outcomes)

        record.points, record.unread = list(map(row, self._points)), list(self._unread)
        record.aimed_at_points, record.landed_on_points = self._aimed, self._landed
        tried = {point.message for point in self._points}
        record.at_rest = _in_words(self._census.housekeeping)
        if not self._to_hear:
            record.irregular = _in_words(self._census.irregular(self._kinds))
            record.like_our_reads = _in_words(self._like_our_reads - tried)


def _in_words(messages: set[Message]) -> list[str]:
    return sorted(str(Point("", each, 1)) for each in messages)


def _has_landed(report: Report) -> bool:
    made = [fault.kind for fault in report.faults if fault.effective]
    return len(made) == 2 and made[0] == HOLD


def _outcome(report: Report, *, landed: bool) -> PointOutcome:
    if violations := [each for each in report.findings if not each.waived]:
        return PointOutcome("fail", violations[0].summary, [x.signature for x in violations])
    if report.findings:
        return PointOutcome("waived", "", [each.signature for each in report.findings])
    if not landed:
        return PointOutcome("inconclusive", "the fault missed its point")
    if report.doubts:
        return PointOutcome("inconclusive", report.doubts[0].message)
    return PointOutcome("pass", report.allowed)
