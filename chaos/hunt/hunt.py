"""A hunt goes from an empty folder to its causes, and follows up leads while it searches on."""

from functools import partial
from pathlib import Path
from typing import Any

from chaos.cluster.lease import Lease
from chaos.history.result import INCONCLUSIVE, PASS, VIOLATION
from chaos.hunt import memory
from chaos.hunt.causes import Causes
from chaos.hunt.doubts import Doubts
from chaos.hunt.follow_ups import FollowUp, FollowUps
from chaos.hunt.knowledge import Knowledge
from chaos.hunt.leads import Leads, Load
from chaos.hunt.log import TEARDOWN, HuntLog
from chaos.hunt.menu import Menu
from chaos.hunt.preparing import menu_for, patience_of
from chaos.hunt.search import Search
from chaos.hunt.shards import is_ours
from chaos.hunt.speed import Speed
from chaos.hunt.strategy import Strategy
from chaos.run.interruption import Interruption
from chaos.search.clusters import Clusters, ClusterWorker
from chaos.search.shrunk import as_handed_over
from chaos.spec.experiment import Soak, SoakFault
from chaos.spec.scenario import Scenario
from chaos.spec.steps import Kill
from chaos.spec.units import Duration

_LOOK_EVERY = 0.1


class Hunt:
    def __init__(
        self,
        scenario: Scenario,
        log: HuntLog,
        caught: Interruption,
        pool: Clusters | None = None,
        menu: Menu | None = None,
    ) -> None:
        """Raises BadInput or ClusterError before anything is started."""
        self._scenario, self._log, self._caught = scenario, log, caught
        self._pool, settings = pool or Clusters(), log.settings
        self._recalled = memory.recall(settings.memory, scenario.target.name)
        knowledge = Knowledge(log.record.date, patience_of(scenario))
        memory.restore(self._recalled, knowledge)
        if settings.is_sweep:
            # Its cluster needs no proxy, clock or disk of ours.
            kill = SoakFault(Kill(nodes="any", for_=Duration.of(1)))
            soak = Soak(duration=Duration.of(settings.duration), faults=[kill])
            self._scenario = scenario = scenario.changed(soak=soak)
        menu = menu or menu_for(scenario, settings.runtime)
        self._strategy = Strategy(
            scenario,
            menu,
            knowledge,
            settings.seed,
            settings.shard,
            settings.duration,
            is_sweep=settings.is_sweep,
        )
        self._speed = Speed(log, knowledge.patience)
        log.open(self._strategy)
        # A stored run says in its soak which faults its cluster had to be prepared for.
        self._soak = scenario.experiment.soak or menu.soak(knowledge.patience, settings.duration)

    def run(self) -> None:
        scratch = Lease()  # If we are killed, the next run clears it away.
        try:
            self._prepare(scratch.folder)
            if self._speed.current > 1:
                self._log.say(f"speed {self._speed.current}", "bold")
            self._give_out_work()
            while self._pool.workers:
                for worker, message in self._pool.events(_LOOK_EVERY):
                    self._hear(worker, message)
                self._give_out_work()
        finally:
            self._pool.stop()
            scratch.release()
        self._log.record.exit = self._status()
        self._log.save()

    def _prepare(self, scratch: Path) -> None:
        log, strategy = self._log, self._strategy

        def loader(signature: str) -> Load:
            return partial(as_handed_over, self._scenario, signature, scratch / "reproducer.yaml")

        leads = Leads(log)
        self._causes = Causes(self._scenario, strategy.writer, leads, log, loader)
        self._doubts = Doubts(leads, log, loader)
        self._follow_ups = FollowUps(leads, self._causes, log, scratch, self._speed)
        scenario = self._scenario.changed(soak=self._soak)
        self._search = Search(
            scenario,
            strategy,
            self._causes,
            self._doubts,
            self._follow_ups,
            log,
            self._pool,
            self._speed,
        )
        for old in self._recalled.causes:
            if is_ours(log.settings.shard, old.signatures[0]):
                self._causes.recall(old)

    def _give_out_work(self) -> None:
        search, follow_ups = self._search, self._follow_ups
        if self._caught.number or self._log.left < TEARDOWN:
            for worker in self._pool.workers:
                worker.stop()
            return
        due = follow_ups.due(paced=not search.is_over)
        if due and (due.needs_a_fresh_cluster or search.is_over):
            if search.has_room:
                self._pool.start(follow_ups.as_a_trial(due))
            elif self._is_worth_a_cluster(due):
                search.make_room()
            due = None
        search.tend(due)
        self._log.show(search.doing + follow_ups.doing)

    def _is_worth_a_cluster(self, follow_up: FollowUp) -> bool:
        """A sweep explains all its findings in one go, timed to end with its last point."""
        settings = self._log.settings
        if settings.is_sweep:
            points = self._strategy.points_backlog / self._speed.current
            return self._follow_ups.backlog * (settings.jobs - 1) > points
        return self._follow_ups.is_pressing(follow_up, self._search.cost_of_room)

    def _hear(self, worker: ClusterWorker, message: Any) -> None:
        if self._search.owns(worker):
            self._search.hear(worker, message)
        else:
            self._follow_ups.trial_ended(worker.trial, message, was_stopped=worker.was_stopped)

    def _status(self) -> int:
        record, rounds = self._log.record, sum(self._log.record.rounds.values())
        unexplained = self._doubts.unexplained() + self._causes.unexplained()
        unexplained += self._strategy.single_jobs.shortfalls()
        unexplained += self._strategy.points.shortfalls() if record.is_sweep else []
        self._log.doubt(unexplained)
        if self._caught.number:
            record.why_no_search = f"the hunt was interrupted by {self._caught.name}"
        elif unexplained:
            record.why_no_search = record.why_no_search or unexplained[0]
        elif record.is_sweep:
            pass  # Each of its points speaks for itself.
        elif not self._strategy.has_struck:
            record.why_no_search = record.why_no_search or self._search.why_nothing_struck
        elif self._scenario.workload.rate and not self._strategy.has_had_the_workload:
            record.why_no_search = "no round with the workload was played in the time given"
        elif record.unsound > rounds / 2:
            record.why_no_search = f"{record.unsound} of its {rounds} rounds raised a doubt"
        if record.proven_causes:
            return VIOLATION
        return INCONCLUSIVE if record.why_no_search else PASS
