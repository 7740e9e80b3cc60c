"""A probe: faults, the last one aimed at a moment, written out as ordinary steps."""

from typing import NamedTuple, cast

from msgspec.structs import replace

from chaos.hunt.atlas import Atlas
from chaos.hunt.menu import Menu
from chaos.hunt.terms import LOGGER, RUNNER, Blow, Moment, Route, Shot
from chaos.search.aimed import logger_name
from chaos.spec import steps as s
from chaos.spec.patterns import Regex
from chaos.spec.scenario import Scenario
from chaos.spec.units import Duration

_JOB = "victim"
_RUNNING = Moment("job", what="running")
_AGAIN, _BETWEEN = 9, Duration.of(0.3)
_BREATH = 0.1
_ASKED_FOR = {"cancelled": "cancel", "held": "hold"}


class Probe(NamedTuple):
    route: Route
    moments: tuple[Moment, ...]
    """Whichever of these comes first. With none, the blow falls at any time."""
    blow: Blow
    delay: float = 0
    leaves_faults: bool = False
    """For the settle to undo, since undoing can hide a bug."""

    @property
    def shots(self) -> Route:
        return (*self.route, Shot(self.moments[0] if self.moments else None, self.blow))

    def as_played(self, faults: int) -> "Probe | None":
        """For one that missed its moment, and made so many faults all the same."""
        if faults >= len(self.shots):
            needs_its_moment = self.blow.victim in (LOGGER, RUNNER)
            return self if needs_its_moment else self._replace(moments=(), delay=0)
        if not faults:
            return None
        last = self.route[faults - 1]
        return Probe(self.route[: faults - 1], tuple(filter(None, [last.moment])), last.blow)

    def __str__(self) -> str:
        def words(shot: Shot) -> str:
            return f"when {shot.moment}, {shot.blow}" if shot.moment else str(shot.blow)

        others = f" (or at {len(self.moments) - 1} other lines)" if len(self.moments) > 1 else ""
        return "; then ".join(map(words, self.shots)) + others


class Writer:
    def __init__(self, scenario: Scenario, menu: Menu, atlas: Atlas) -> None:
        self._target, self._workload = scenario.target, scenario.workload
        self._menu, self._atlas = menu, atlas

    def role(self, shot: Shot) -> str:
        """Whom it will hit, as far as that is known."""
        known = self._atlas.moments.get(shot.moment) if shot.moment else None
        return known.role if known and shot.blow.victim == LOGGER else shot.blow.victim

    def seconds(self, shot: Shot) -> float:
        step = self._menu.entries[shot.blow.fault].step
        lasting = self._atlas.seconds(step.EFFECT, self.role(shot), long=shot.blow.long)
        return min(lasting, self._menu.longest(shot.blow)) if self._target.lasts(step) else 0

    def kept_out(self, route: Route) -> set[str]:
        """The roles whose holders are dead or frozen at its end."""
        return {
            self.role(shot)
            for shot in route
            if shot.stays and self._menu.entries[shot.blow.fault].step.EFFECT in ("down", "paused")
        }

    @property
    def lead_in(self) -> float:
        """Lets the workload fill up again, since a settle has drained it."""
        rate = self._workload.rate
        return round(min(max(self._workload.runtime.low, 1 / rate), 5), 1) if rate else 0.1

    def can_wait_for(self, moment: Moment) -> bool:
        if moment.kind != "job":
            return not moment.group or bool(self._target.members(moment.group))
        operation = _ASKED_FOR.get(moment.what)
        starts_well = moment.before in ("", "submitted", "running")
        return starts_well and (operation is None or operation in self._target.operations)

    def steps(self, probe: Probe, *, optional: bool = True, warm: bool = False) -> list[s.Step]:
        """In a search a moment may be missed. In a reproducer that is a doubt.

        A cluster is `warm` if its workload has stayed on since its last round.
        """
        steps = self._opening(probe, optional=optional, warm=warm)
        shots, left = probe.shots, set[str]()
        if job := next((x.moment for x in shots if x.moment and x.moment.kind == "job"), None):
            steps += self._job_for(job, probe)
        elif shots[0].moment and self._workload.rate and _RUNNING in self._atlas.moments:
            # The next wait counts from this one, and so misses the lines of the lead-in.
            steps.append(s.Wait(state="running", timeout=Duration.of(self._atlas.patience)))
        for number, shot in enumerate(shots):
            is_last = number == len(probe.route)
            moments = probe.moments if is_last else tuple(filter(None, [shot.moment]))
            steps += self._trigger(moments, shot, probe.route[:number], patient=not optional)
            if is_last and probe.delay:
                steps.append(s.Sleep(Duration.of(probe.delay)))
            reaction = self._reaction(shot) if optional and not probe.moments else None
            stays = shot.stays or bool(reaction) or (probe.leaves_faults and not probe.moments)
            fault = self._menu.step(shot.blow, None if stays else self.seconds(shot), _JOB)
            if shot.blow.victim == "follower" and "leader" in self.kept_out(probe.route[:number]):
                fault.nodes = self._survivor()
            steps += [fault, *(reaction or [])]
            if not probe.moments and self._is_over_at_once(fault):
                # A round costs far more than it does, and it may meet another race each time.
                steps += [s.Sleep(_BETWEEN), fault] * (_AGAIN if optional else 0)
            if stays and self._target.lasts(fault):
                left.add("changed" if isinstance(fault, s.Do) else fault.EFFECT)
        if not probe.leaves_faults:
            steps += [undo() for undo in (s.Heal, s.Resume, s.Start) if left & set(undo.EFFECTS)]
        return [
            replace(step, optional=True)
            if optional and isinstance(step, s.Wait | s.Fault)
            else step
            for step in steps
        ]

    def with_a_long_job(self, probe: Probe) -> list[s.Step]:
        """A reproducer with a job that is still running when the faults are over."""
        steps = self.steps(probe, optional=False)
        seconds = 2 * sum(map(self.seconds, probe.shots)) + self._workload.runtime.high
        # Just before a wait for a line, since that line may be about the start of a job.
        at = next((n for n, x in enumerate(steps) if isinstance(x, s.Wait) and x.log), 0)
        return [*steps[:at], s.Submit(runtime=Duration.of(round(seconds))), *steps[at:]]

    def _opening(self, probe: Probe, *, optional: bool, warm: bool) -> list[s.Step]:
        if probe.moments or not (optional and self._workload.ops.fail):
            return [s.Sleep(Duration.of(_BREATH if warm else self.lead_in))]
        # A job that is on its second try has most to lose, and few of the workload's are.
        failing = s.Submit(runtime=Duration.of(round(self.lead_in * 0.6, 2)), fail=True)
        return [failing, s.Sleep(Duration.of(self.lead_in))]

    def is_brief(self, probe: Probe) -> bool:
        """Whether it can do with no settle. Nothing but a rest shows what an operation left."""
        steps = [self._menu.entries[shot.blow.fault].step for shot in probe.shots]
        is_plain = not any(map(self._is_over_at_once, steps))
        return is_plain and bool(self._workload.rate) and not probe.leaves_faults

    def _survivor(self) -> s.Selector:
        """A candidate that is awake, whether or not we have seen it take the lead by then."""
        target = self._target
        groups = [each for each in target.groups if target.members(each) == target.candidates]
        return s.Pick(any=groups[0]) if groups else "follower"

    def _is_over_at_once(self, fault: s.Fault) -> bool:
        operation = self._target.operations[fault.operation] if isinstance(fault, s.Do) else None
        return operation is not None and not (operation.stops or operation.undo)

    def _trigger(
        self, moments: tuple[Moment, ...], shot: Shot, route: Route, *, patient: bool
    ) -> list[s.Step]:
        if not moments:
            return []
        moment, seconds = moments[0], self.expected_wait(moments, route)
        timeout = Duration.of(round(seconds * 3 + 10 if patient else seconds * 1.5 + 2))
        state, nodes = cast(s.JobState, moment.what), moment.group or None
        match moment.kind:
            case "log":
                pattern = Regex("|".join(each.what for each in moments))
                name = logger_name(self._target) if shot.blow.victim == LOGGER else None
                return [s.Wait(log=pattern, nodes=nodes, as_=name, timeout=timeout)]
            case "leader":
                return [s.Wait(leader="changed", nodes=nodes, timeout=timeout)]
            case "worker":
                return [s.Wait(worker=cast(s.WorkerState, moment.what), timeout=timeout)]
            case "view":
                truth = cast(s.JobState, moment.before)
                return [s.Wait(view=state, state=truth, nodes=nodes, timeout=timeout)]
        if operation := _ASKED_FOR.get(moment.what):
            return [s.Do(operation=operation, job=_JOB)]
        if moment.before == "submitted":
            return []
        timeout = Duration.of(timeout.low + round(self._workload.runtime.high))
        return [s.Wait(state=state, job=_JOB, timeout=timeout)]

    def expected_wait(self, moments: tuple[Moment, ...], route: Route) -> float:
        known = [self._atlas.moments[each] for each in moments if each in self._atlas.moments]
        if route:
            delays = [way.delay for each in known for way in each.ways if way.route == route]
            return max(delays, default=self._atlas.patience)
        rate = sum(each.rate for each in known)
        return 1 / rate if rate else self._atlas.patience

    def _job_for(self, moment: Moment, probe: Probe) -> list[s.Step]:
        """A job of our own, to make this transition."""
        runtime = self._workload.runtime.low
        if moment.what in ("running", "pending", "lost", *_ASKED_FOR):
            # It must still be there when the system gives its worker up.
            runtime = max(runtime, round(sum(map(self.seconds, probe.shots)) + 1))
        is_failure = moment.what == "failed" or moment.before == "running"
        fails = is_failure and bool(self._workload.ops.fail) and not probe.route
        steps: list[s.Step] = [s.Submit(runtime=Duration.of(runtime), fail=fails, as_=_JOB)]
        if probe.route or moment.before == "running" or moment.what in _ASKED_FOR:
            steps.append(
                s.Wait(state="running", job=_JOB, timeout=Duration.of(self._atlas.patience))
            )
        return steps

    def _reaction(self, shot: Shot) -> list[s.Step] | None:
        """While a timer is unknown, the fault lasts until the system reacts."""
        target, atlas, role = self._target, self._atlas, self.role(shot)
        step = self._menu.entries[shot.blow.fault].step
        is_known = any(timer.role == role for timer in atlas.timers.values())
        if is_known or not shot.blow.long or step.EFFECT not in ("down", "paused", "cut"):
            return None
        if not target.lasts(step) or role not in self._menu.roles or role.endswith("follower"):
            return None
        timeout = Duration.of(min(atlas.patience, self._menu.longest(shot.blow)))
        if role.endswith("leader"):
            group = getattr(self._menu.roles[role], "leader", None)
            wait = s.Wait(leader="changed", nodes=group, timeout=timeout)
            can_react = role.replace("leader", "follower") in self._menu.roles
        else:
            wait = s.Wait(worker="down", timeout=timeout)
            can_react = bool(target.observe.workers)
        return [wait, s.Sleep(Duration.of(self.lead_in))] if can_react else None
