"""In a round with no workload, a fault meets a job of ours at a chosen stage of its life.

Such a round plays alike each time, so it is its own reproducer, and it seldom meets two bugs.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import prod
from typing import Literal, NamedTuple

from msgspec.structs import replace

from chaos.history.calm import tolerated
from chaos.hunt import tuning
from chaos.hunt.knowledge import Knowledge
from chaos.hunt.likeness import effect_on_peers
from chaos.hunt.menu import Menu
from chaos.hunt.shards import Shard, is_ours
from chaos.hunt.terms import RUNNER, FaultChoice, job_name
from chaos.plan.jobs import lasting
from chaos.search.edits import Steps
from chaos.spec import steps as s
from chaos.spec.dump import to_data
from chaos.spec.kinds import PLAIN
from chaos.spec.scenario import Scenario
from chaos.spec.units import Count, Duration

Stage = Literal["calm", "running", "handed over", "recovering", "afterwards"]
_JOB, _CANCELLED, _VICTIM = "job", "to-cancel", "frozen"
_MOMENT, _BRIEF_DEATH = s.Sleep(Duration.of(0.5)), 1.0
_LEAST_RUNTIME = 2
"""A shorter job may be over before a poll has shown it running."""
_TIMES = 2
"""A system may get over a fault once by using up a standby that nothing replaces."""


class SingleJob(NamedTuple):
    stage: Stage
    choice: FaultChoice | None = None
    kind: str = PLAIN
    hits_all: bool = False
    """If true, the fault hits every node of the victim's role."""
    then_kills: bool = False
    replay: int = 0

    def __str__(self) -> str:
        if self.choice is None:
            return "one job of each kind, with no fault"
        fault, victim, long = self.choice.fault, self.choice.victim, self.choice.long
        what = str(FaultChoice(fault, f"all {victim}" if self.hits_all else victim, long))
        job = "a job" if self.kind == PLAIN else f"a job of kind {self.kind}"
        return {
            "running": f"while {job} runs, {what}",
            "handed over": f"{what}; then submit {job}{', and kill it' * self.then_kills}",
            "recovering": f"{what}; then kill them as they recover",
            "afterwards": f"{what}, and then use each kind of job; twice",
        }[self.stage]


class _Played(NamedTuple):
    """This keeps what a round was like, whatever is learned later."""

    seconds: float
    uses: dict[str, Steps]


def finite_kinds(scenario: Scenario) -> list[str]:
    """Returns the workload's kinds of job, or else the target's, but for those that never end."""
    named = [name for name, weight in scenario.workload.kinds.items() if weight]
    kinds = dict.fromkeys(named or [PLAIN, *scenario.target.kinds])
    return [name for name in kinds if not scenario.target.kind(name).is_endless]


class SingleJobs:
    """This chooses the next round with a single job, and writes its steps."""

    def __init__(self, scenario: Scenario, menu: Menu, knowledge: Knowledge, shard: Shard) -> None:
        self._target, self._workload = scenario.target, scenario.workload
        self._menu, self._knowledge, self._shard = menu, knowledge, shard
        may_cancel = self._workload.ops.cancel or not menu.is_written
        self._time_to_cancel = lasting(scenario).get("cancel") if may_cancel else None
        self._kinds = finite_kinds(scenario)
        self._begun: dict[SingleJob, _Played] = {}
        self._replays: list[SingleJob] = []
        self._has_been_calm = False
        self._broken: set[str] = set()
        self._discount: dict[object, float] = defaultdict(lambda: 1.0)

    def ranked(self) -> list[SingleJob]:
        """Returns the rounds that are still worth playing, the best first."""
        if not self._has_been_calm:
            return [SingleJob("calm")] if self._kinds else []
        values = {
            each: value * prod(self._discount[key] for key in self._likenesses(each))
            for each, value in self._candidates()
            if each not in self._begun and is_ours(self._shard, *each)
        }
        worthwhile = [each for each in values if values[each] >= tuning.LEAST_SINGLE_JOB]
        replays = [each for each in self._replays if each not in self._begun]
        return replays + sorted(worthwhile, key=lambda each: -values[each])

    def begin(self, single: SingleJob) -> None:
        self._begun[single] = _Played(self._seconds(single), self._uses(single))
        for key in self._likenesses(single):
            self._discount[key] *= tuning.LIKE_ONE_TRIED

    def learn(self, single: SingleJob, broken: list[str | None]) -> None:
        """`broken` has the name of each finding's job. To meet it again would only take time."""
        self._has_been_calm = True
        uses = self._begun[single].uses.keys()
        newly = set(filter(None, broken)) - self._broken
        self._broken |= newly if single.stage in ("calm", "afterwards") else set()
        if single.stage == "afterwards" and newly & uses and uses - self._broken:
            # The round may have ended there, so it is played again with the other uses.
            self._replays.append(single._replace(replay=single.replay + 1))
        for key in self._likenesses(single) if broken else ():
            self._discount[key] *= tuning.LIKE_ONE_THAT_FOUND

    def shortfalls(self) -> list[str]:
        missing = [name for name in self._kinds if name not in self._knowledge.kinds_run]
        said = [f"no job of the kind {name} was seen to run to its end" for name in missing]
        return said if self._has_been_calm else []

    def _likenesses(self, single: SingleJob) -> list[object]:
        if single.choice is None:
            return []
        effect = effect_on_peers(self._menu.entries[single.choice.fault].step)
        fault = single._replace(choice=None, kind="", replay=0), single.choice.victim, effect
        return [fault, (fault, single.kind)]

    def _working_kinds(self) -> list[str]:
        """A kind that does not even run in a calm cluster would only raise doubts."""
        return [name for name in self._kinds if name in self._knowledge.kinds_run]

    def _candidates(self) -> Iterator[tuple[SingleJob, float]]:
        knowledge, kinds = self._knowledge, self._working_kinds()
        for choice, promise in self._menu.choices_for_a_job(knowledge.workers):
            for single in self._stages(choice, kinds) if kinds else ():
                if single.stage == "running" and not self._can_be_caught_running(single.kind):
                    continue
                length, value = tuning.STAGES[single.stage]
                has_a_length = self._menu.has_a_length(self._menu.entries[choice.fault].step)
                value *= tuning.BRIEF_FAULT if has_a_length and choice.long != (length > 1) else 1
                value *= self._worth_of_kind(single.kind, kinds[0])
                value *= tuning.WHOLE_ROLE if single.hits_all else 1
                value *= tuning.THEN_KILLED if single.then_kills else 1
                is_idle = choice.victim in knowledge.unneeded or (
                    single.stage == "afterwards" and choice.victim in knowledge.workers
                )
                yield single, value * promise * (tuning.IDLE_VICTIM if is_idle else 1)

    def _worth_of_kind(self, name: str, first: str) -> float:
        kind, usual = (replace(self._target.kind(x), with_={}) for x in (name, first))
        if name == first:
            return 1
        return tuning.OTHER_VALUES if to_data(kind) == to_data(usual) else tuning.OTHER_PROMISE

    def _stages(self, choice: FaultChoice, kinds: list[str]) -> Iterator[SingleJob]:
        menu, first = self._menu, kinds[0]
        if choice.victim == RUNNER:
            yield from (SingleJob("running", choice, kind) for kind in kinds)
            return
        yield SingleJob("afterwards", choice, first)
        if choice.victim not in self._knowledge.workers:
            yield SingleJob("running", choice, first)
            return
        if menu.may_hit_all(choice.victim):
            yield SingleJob("running", choice, first, hits_all=True)
        if menu.entries[choice.fault].step.EFFECT in ("paused", "cut"):
            yield from (SingleJob("handed over", choice, kind) for kind in kinds)
            if menu.kill_of(choice.victim):
                yield SingleJob("handed over", choice, first, then_kills=True)
                if menu.may_hit_all(choice.victim):
                    yield SingleJob("recovering", choice, first, hits_all=True)

    # The steps

    def steps(self, single: SingleJob) -> Steps:
        match single.stage:
            case "calm":
                return [step for use in self._uses(single).values() for step in use]
            case "running":
                return self._while_running(single)
            case "handed over":
                return self._handed_over(single)
            case "recovering":
                return [_MOMENT, self._fault(single), _MOMENT, self._kill(single)]
            case "afterwards":
                return self._afterwards(single, list(self._uses(single).values()), _TIMES)

    def steps_behind(self, single: SingleJob, job: str | None, faults: int) -> Steps:
        """Returns the steps that led to a finding about the `job`, after so many faults."""
        uses = self._uses(single)
        if single.stage == "calm" and job in uses:
            return uses[job]
        if single.stage == "afterwards":
            use = uses.get(job or "", [self._submit(single.kind)])
            return self._afterwards(single, [use], max(faults, 1))
        return self.steps(single)

    def _while_running(self, single: SingleJob) -> Steps:
        runtime = self._within_limit(single.kind, max(self._workload.runtime.high, 2) + 1)
        has_children = bool(self._target.kind(single.kind).tasks)
        started = self._wait_until_running(_JOB, Count.of(1) if has_children else None)
        job = replace(self._submit(single.kind, runtime), as_=_JOB)
        fault = self._fault(single)
        if single.choice and single.choice.long and self._is_tolerated(single.choice, fault):
            fault = replace(fault, for_=None)  # It stays through the settle, until the job is done.
        return [job, started, _MOMENT, fault]

    def _is_tolerated(self, choice: FaultChoice, fault: s.Fault) -> bool:
        if choice.victim != RUNNER or self._menu.is_written or not self._menu.has_a_length(fault):
            return False
        hits = [[(fault.EFFECT, self._menu.members(x)[:1])] for x in self._knowledge.workers]
        return all(tolerated(self._target, each) for each in hits)

    def _handed_over(self, single: SingleJob) -> Steps:
        """A worker that was waiting for a job is handed one, though it is out."""
        fault = self._fault(single)
        assert isinstance(fault, s.LastingFault)
        assert fault.for_
        count = Count.of(len(self._target.victims(fault.nodes)))
        jobs = replace(self._submit(single.kind), count=count, as_=None)
        begun: Steps = [_MOMENT, replace(fault, for_=None, as_=_VICTIM), jobs]
        if single.then_kills:
            healed: Steps = [s.Heal()] if fault.EFFECT == "cut" else []
            return [*begun, _MOMENT, replace(self._kill(single), nodes=_VICTIM), *healed]
        return [*begun, s.Sleep(fault.for_), s.Heal() if fault.EFFECT == "cut" else s.Resume()]

    def _afterwards(self, single: SingleJob, uses: list[Steps], times: int) -> Steps:
        once = [_MOMENT, self._fault(single), s.Settle(), *(x for use in uses for x in use)]
        return once if times == 1 else [s.Repeat(Count.of(times), [*once, s.Settle()])]

    def _uses(self, single: SingleJob) -> dict[str, Steps]:
        """Returns all that a client may do, by the name that it gives its job."""
        if single in self._begun:
            return self._begun[single].uses
        kinds = self._kinds if single.stage == "calm" else self._working_kinds()
        uses: dict[str, Steps] = {}
        if self._time_to_cancel and PLAIN in kinds and self._can_be_caught_running(PLAIN):
            job = self._submit(PLAIN, self._within_limit(PLAIN, self._time_to_cancel + 1))
            uses[_CANCELLED] = [
                replace(job, as_=_CANCELLED),
                self._wait_until_running(_CANCELLED),
                _MOMENT,
                s.Do(operation="cancel", job=_CANCELLED),
            ]
        uses |= {job_name(kind): [self._submit(kind)] for kind in kinds}
        return {name: steps for name, steps in uses.items() if name not in self._broken}

    def _submit(self, kind: str, runtime: float = 0) -> s.Submit:
        usual = (self._target.kind(kind).runtime or self._workload.runtime).low
        # To name a job is to need it, so a refusal of one that has never run would be a doubt.
        name = job_name(kind) if kind in self._knowledge.kinds_run else None
        return s.Submit(
            runtime=Duration.of(runtime or usual), kind=None if kind == PLAIN else kind, as_=name
        )

    def _can_be_caught_running(self, kind: str) -> bool:
        limit = self._target.kind(kind).time_limit
        return not limit or self._within_limit(kind, limit) >= _LEAST_RUNTIME

    def _within_limit(self, kind: str, runtime: float) -> float:
        return self._target.kind(kind).runtime_within_limit(runtime)

    def _wait_until_running(self, job: str, at_least: Count | None = None) -> s.Wait:
        timeout = Duration.of(round(2 * self._knowledge.patience))
        return s.Wait(state="running", job=job, at_least=at_least, timeout=timeout)

    def _fault(self, single: SingleJob) -> s.Fault:
        assert single.choice
        return self._on(single, self._menu.step(single.choice, self._seconds(single), _JOB))

    def _seconds(self, single: SingleJob) -> float:
        if single in self._begun:
            return self._begun[single].seconds
        if not (choice := single.choice):
            return 0
        if not self._menu.has_a_length(step := self._menu.entries[choice.fault].step):
            return _BRIEF_DEATH
        length, _ = tuning.STAGES[single.stage]
        length = length if choice.long == (length > 1) else tuning.OTHER_SIDE[choice.long]
        return length * self._knowledge.likely_timer(step.EFFECT, choice.victim)

    def _kill(self, single: SingleJob) -> s.Fault:
        choice = single.choice and self._menu.kill_of(single.choice.victim)
        assert choice
        return self._on(single, self._menu.step(choice, _BRIEF_DEATH))

    def _on(self, single: SingleJob, fault: s.Fault) -> s.Fault:
        if single.hits_all and isinstance(fault.nodes, s.Pick):
            return replace(fault, nodes=fault.nodes.pool)
        return fault
