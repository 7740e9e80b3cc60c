"""What the next round is: a quiet watch, chosen faults, or random ones."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import Literal, NamedTuple

from chaos.hunt import tuning
from chaos.hunt.aim import Aim, Shard
from chaos.hunt.knowledge import Knowledge
from chaos.hunt.learning import Learner, Lesson, Report
from chaos.hunt.menu import Menu
from chaos.hunt.sequence import FaultSequence, Writer
from chaos.plan.soak import plan_round
from chaos.plan.timeline import least_seconds, stream, unrolled
from chaos.spec import steps as s
from chaos.spec.scenario import Scenario
from chaos.spec.units import Duration

_Kind = Literal["quiet", "unaimed", "aimed", "random"]
_SHARES: dict[_Kind, float] = {"quiet": tuning.WATCHING_SHARE, "random": tuning.RANDOM_SHARE}
_MOST_CHOICES = 200


class Assignment(NamedTuple):
    kind: _Kind
    steps: s.Parallel
    sequence: FaultSequence | None = None
    is_brief: bool = False

    @property
    def longest(self) -> float:
        """Until the settle, if every wait runs out."""
        waits = [step for step in s.walk([self.steps]) if isinstance(step, s.Wait)]
        return least_seconds([self.steps]) + sum(wait.timeout.low for wait in waits)

    def __str__(self) -> str:
        return {"quiet": "watching, with no fault", "random": "random faults"}.get(
            self.kind, str(self.sequence)
        )


class Strategy:
    def __init__(
        self,
        scenario: Scenario,
        menu: Menu,
        knowledge: Knowledge,
        seed: int,
        shard: Shard,
        duration: float,
    ) -> None:
        self._scenario, self._menu, self.knowledge = scenario, menu, knowledge
        self._seed, self._shard, self._duration = seed, shard, duration
        self.writer = Writer(scenario, menu, knowledge)
        self.aim, self._learner = Aim(knowledge, menu, self.writer, shard), Learner(knowledge, menu)
        self._under_way: list[Assignment] = []
        self._spent: Counter[_Kind] = Counter()
        self._orders = 0
        self._first_left = 0.0
        """The search had this long when its first cluster was ready."""
        self._watch = min(tuning.FIRST_WATCH, duration / 5)
        self._has_watched = False
        self.has_struck = False
        """Some fault has taken effect."""

    def next(self, within: float, *, warm: bool = False) -> Assignment | None:
        """The best round that cannot take longer, if there is one."""
        self._orders += 1
        self._first_left = max(self._first_left, within)
        random = stream(self._seed, f"hunt/{self._shard[0]}/{self._orders}")
        for order in islice(self._orders_by_merit(random, within, warm=warm), _MOST_CHOICES):
            if order.longest + self.aim.settle_seconds <= within:
                self._under_way.append(order)
                return order
        return None

    def _orders_by_merit(self, random: Random, left: float, *, warm: bool) -> Iterator[Assignment]:
        long = self.knowledge.seconds("", "", long=True)
        if self._orders > tuning.ROUNDS_BEFORE_WATCHING and self._is_due(
            "quiet", self._watch * self._has_watched
        ):
            yield Assignment("quiet", s.Parallel([[s.Sleep(Duration.of(round(self._watch, 1)))]]))
        is_early = (
            self._orders <= tuning.ROUNDS_BEFORE_RANDOM and self._spent.total() < self._duration / 3
        )
        if not is_early and self._is_due("random", long * 4 + self.aim.settle_seconds):
            soak = self._scenario.experiment.soak or self._menu.soak(long, self._duration)
            yield Assignment("random", plan_round(soak, self._scenario.target, random, long * 4))
        under_way = [each.sequence for each in self._under_way if each.sequence]
        for sequence in self.aim.ranked(under_way, random, aimed_first=self._is_aiming_due(left)):
            steps = unrolled(self.writer.steps(sequence, warm=warm), random.randrange(1 << 30))
            kind: _Kind = "aimed" if sequence.moments else "unaimed"
            yield Assignment(kind, s.Parallel([steps]), sequence, self.writer.is_brief(sequence))

    def _is_aiming_due(self, left: float) -> bool:
        """A census of a slow system would take all of a short hunt."""
        is_late = left < (1 - tuning.CENSUS_SHARE) * self._first_left
        return is_late and self._spent["aimed"] <= self._spent["unaimed"]

    def _is_due(self, kind: _Kind, seconds: float) -> bool:
        if any(order.kind == kind for order in self._under_way):
            return False
        return self._spent[kind] + seconds <= _SHARES[kind] * self._spent.total()

    def learn(self, order: Assignment, report: Report, *, spoiled: bool) -> Lesson:
        self.forget(order)
        self._spent[order.kind] += round(report.ended - report.began)
        self.has_struck |= any(fault.effective for fault in report.faults)
        if order.kind == "quiet":
            self._has_watched, self._watch = True, min(self._watch * 2, tuning.LONGEST_WATCH)
        if report.has_settled and not report.findings:
            self.aim.settle_seconds += (
                report.ended - report.settled_from - self.aim.settle_seconds
            ) / 4
        return self._learner.learn(report, order.sequence, spoiled=spoiled)

    def forget(self, order: Assignment) -> None:
        """For one that will bring no report."""
        self._under_way = [each for each in self._under_way if each is not order]
