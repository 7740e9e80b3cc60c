"""The menu lists the faults that a hunt may make, and whom each may hit."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from msgspec.structs import asdict, replace

from chaos.faults.base import Sample
from chaos.faults.registry import ACTIONS, action_of
from chaos.history.calm import tolerated
from chaos.hunt import tuning
from chaos.hunt.terms import AS_WRITTEN, LOGGER, RUNNER, FaultChoice
from chaos.search.aimed import logger_name
from chaos.spec import steps as s
from chaos.spec.experiment import Soak, SoakFault
from chaos.spec.problems import BadInput
from chaos.spec.scenario import Scenario
from chaos.spec.target import Target
from chaos.spec.units import Count, Duration

_NAMED_BY = ("operation", "name", "mode", "path", "direction", "process", "offset")


class MenuItem(NamedTuple):
    step: s.Fault
    promise: float
    victims: list[str]
    """The victims are roles, or the step's own nodes."""


class Menu:
    def __init__(self, scenario: Scenario, can_make: Callable[[list[s.Fault]], bool]) -> None:
        self._target = target = scenario.target
        self.roles = _roles(target)
        self._places_jobs = target.has_ledger or target.maps("jobs", "node")
        samples = [each for action in ACTIONS.values() for each in action.samples(target)]
        samples = [each for each in samples if self.roles and not target.spares_hit(each.step)]
        self.is_written = scenario.experiment.soak is not None
        """If true, the experiment's soak says which faults there are, and how long they last."""
        if soak := scenario.experiment.soak:
            written = [entry.fault for entry in soak.faults if entry.weight]
            samples = [Sample(step, _promise(step, samples)) for step in written]
        elif not can_make([each.step for each in samples]):
            samples = [each for each in samples if can_make([each.step])]
        self.entries: dict[str, MenuItem] = {}
        for step, promise in samples:
            victims, name = self._victims(step), _name(step)
            if known := self.entries.get(name):
                if AS_WRITTEN not in (*victims, *known.victims) and _alike(known.step, step):
                    known.victims.extend(each for each in victims if each not in known.victims)
                    continue
                name, promise = f"{name} ({len(self.entries) + 1})", promise / 4
            self.entries[name] = MenuItem(step, promise, victims)
        if not self.entries:
            why = "the runtime can make no fault on this target"
            raise BadInput.saying(why if self.roles else "every node of this target is spare")

    @property
    def steps(self) -> list[s.Fault]:
        return [entry.step for entry in self.entries.values()]

    def choices(
        self, logger: str = "", about: str = "", *, runner: bool = False, vacant: bool = False
    ) -> Iterator[tuple[FaultChoice, float]]:
        """Yields each choice with its promise. `logger` is the role that logs the moment.

        The line may be `about` a node of another role. While the lead is `vacant`, the node that is
        taking it is still a follower to us.
        """
        for name, (_, promise, victims) in self.entries.items():
            chosen = {
                LOGGER if each == logger else each: _weight(each, vacant=vacant)
                for each in victims
                if each != RUNNER and not (vacant and each == "leader")
            }
            if logger:
                chosen = {
                    x: 1.0 if x in (LOGGER, about) else n * tuning.UNNAMED_VICTIM
                    for x, n in chosen.items()
                }
            if runner and self._may_hit_the_runner(victims, self.roles):
                chosen[RUNNER] = 1.0
            for victim, weight in chosen.items():
                for choice in self._both_lengths(name, victim):
                    yield choice, promise * weight * (1 if choice.long else tuning.BRIEF_FAULT)

    def choices_for_a_job(self, workers: Collection[str]) -> Iterator[tuple[FaultChoice, float]]:
        """Yields each choice with its promise. `workers` are the roles that run jobs."""
        for name, (_, promise, victims) in self.entries.items():
            is_offered = workers and self._may_hit_the_runner(victims, workers)
            for victim in dict.fromkeys([RUNNER] * bool(is_offered) + victims):
                weight = _weight(victim, vacant=False)
                yield from ((each, promise * weight) for each in self._both_lengths(name, victim))

    def _may_hit_the_runner(self, victims: list[str], workers: Collection[str]) -> bool:
        return self._places_jobs and (RUNNER in victims or set(workers) <= set(victims))

    def _both_lengths(self, name: str, victim: str) -> list[FaultChoice]:
        lengths = (True, False) if self.has_a_length(self.entries[name].step) else (True,)
        return [FaultChoice(name, victim, long) for long in lengths]

    def has_a_length(self, step: s.Fault) -> bool:
        """A process that was killed stays so, whenever the fault ends."""
        return self._target.lasts(step) and not (isinstance(step, s.Kill) and step.process)

    def may_hit_all(self, role: str) -> bool:
        """An experiment's soak says how many nodes each fault hits."""
        return not self.is_written and len(self.members(role)) > 1 and role != "follower"

    def kill_of(self, role: str) -> FaultChoice | None:
        is_offered = s.Kill.KIND in self.entries and role in self.entries[s.Kill.KIND].victims
        return FaultChoice(s.Kill.KIND, role) if is_offered else None

    def novelty(self, choice: FaultChoice) -> float:
        return action_of(self.entries[choice.fault].step).NOVELTY

    def is_lived_with(self, choice: FaultChoice) -> bool:
        """Tells whether the fault leaves its node running, and the target tolerates it."""
        effect = self.entries[choice.fault].step.EFFECT
        if effect in ("down", "paused", "cut") or choice.victim not in self.roles:
            return False
        return tolerated(self._target, [(effect, self.members(choice.victim)[:1])])

    def choice_of(self, step: s.Fault, role: str, *, long: bool) -> FaultChoice | None:
        """Returns the choice that a fault which took place amounts to."""
        for name, entry in self.entries.items():
            if _name(entry.step) == _name(step):
                if role in entry.victims:
                    return FaultChoice(name, role, long or not self._target.lasts(step))
                if AS_WRITTEN in entry.victims and entry.step.nodes == step.nodes:
                    return FaultChoice(name, AS_WRITTEN, long or not self._target.lasts(step))
        return None

    def step(self, choice: FaultChoice, seconds: float | None, job: str = "") -> s.Fault:
        """`seconds` is held within the `for` that the experiment wrote."""
        step = self.entries[choice.fault].step
        named: dict[str, s.Selector] = {
            LOGGER: logger_name(self._target),
            RUNNER: s.Pick(running=job),
            AS_WRITTEN: step.nodes,
        }
        step = replace(step, nodes=(named | self.roles)[choice.victim], as_=None)
        if choice.victim == RUNNER and isinstance(getattr(step, "process", None), s.JobProcess):
            step = replace(step, process=s.JobProcess(job))
        if not (isinstance(step, s.LastingFault) and self._target.lasts(step)):
            return step
        if seconds and step.for_:
            seconds = min(max(seconds, step.for_.low), step.for_.high)
        return replace(step, for_=Duration.of(round(seconds, 1) or 0.1) if seconds else None)

    def longest(self, choice: FaultChoice) -> float:
        written = getattr(self.entries[choice.fault].step, "for_", None)
        return float(written.high if written else "inf")

    def soak(self, long: float, duration: float) -> Soak:
        """Returns the soak for the rounds that are left to chance."""
        faults = []
        for step, promise, _ in self.entries.values():
            if isinstance(step, s.LastingFault) and self._target.lasts(step) and not step.for_:
                step = replace(step, for_=Duration(round(long / 6, 1) or 0.1, round(long * 1.5, 1)))
            faults.append(SoakFault(step, promise))
        return Soak(
            duration=Duration.of(duration),
            faults=faults,
            round=Duration.of(round(long * 3, 1)),
            every=Duration(round(long / 8, 1), round(long / 2, 1)),
            at_once=Count.of(2),
        )

    def _victims(self, step: s.Fault) -> list[str]:
        nodes = step.nodes
        if isinstance(getattr(step, "process", None), s.JobProcess) and nodes in ("any", "all"):
            return [RUNNER]
        if nodes == "any":
            return list(self.roles)
        if isinstance(nodes, s.Pick) and nodes.any:
            pool = set(self._target.victims(nodes))
            inside = [role for role in self.roles if pool.issuperset(self.members(role))]
            return inside or [AS_WRITTEN]
        return [role for role in self.roles if self.roles[role] == nodes] or [AS_WRITTEN]

    def is_one_node(self, role: str) -> bool:
        return isinstance(node := self.roles.get(role), str) and node in self._target.nodes

    def members(self, role: str) -> list[str]:
        return self._target.victims(self.roles.get(role, role))


def _roles(target: Target) -> dict[str, s.Selector]:
    """Returns the roles, by the names that a run gives them."""
    roles: dict[str, s.Selector] = {}
    elections = target.elections if target.elects else {}
    for number, (group, candidates) in enumerate(elections.items()):
        prefix = f"{target.group_of(candidates[0])} " if number else ""
        roles[f"{prefix}leader"] = s.Pick(leader=group) if number else "leader"
        if len(candidates) > 1:
            roles[f"{prefix}follower"] = s.Pick(any=group) if number else "follower"
    for node in target.nodes:
        if not (target.nodes[node].spare or any(node in each for each in elections.values())):
            group = target.group_of(node)
            roles[group] = s.Pick(any=group) if len(target.members(group)) > 1 else node
    return {role: selector for role, selector in roles.items() if target.victims(selector)}


def _weight(victim: str, *, vacant: bool) -> float:
    is_idle = victim.endswith("follower") and not (vacant and victim == "follower")
    return tuning.IDLE_VICTIM if is_idle else 1.0


def _name(step: s.Fault) -> str:
    details = [getattr(step, key, None) for key in _NAMED_BY]
    details = ["the job's process on" if isinstance(x, s.JobProcess) else x for x in details]
    return " ".join([step.KIND, *(str(x) for x in details if x not in (None, "drop", "both"))])


def _alike(one: s.Fault, other: s.Fault) -> bool:
    apart = dict.fromkeys(("nodes", "for_", "where"))
    return asdict(one) | apart == asdict(other) | apart


def _promise(step: s.Fault, samples: list[Sample]) -> float:
    kin = [each for each in samples if each.step.KIND == step.KIND]
    same = (each.promise for each in kin if _name(each.step) == _name(step))
    return next(same, min((each.promise for each in kin), default=tuning.UNSAMPLED_FAULT))
