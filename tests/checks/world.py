"""An imaginary cluster that records what a run would have recorded of it."""

from collections import defaultdict
from itertools import count

import msgspec

from chaos.checks.judging.judge import Judge
from chaos.history import events as e
from chaos.history.reads import entries_for

_TICK = 0.001


class World:
    """Holds what each node would answer, and polls it."""

    def __init__(self, scenario):
        self.judge = Judge(scenario)
        self.target = scenario.target
        self.history = []
        self.now = 0.0
        self.ids = count(1)
        self.tokens = {}
        self.boot()

    def boot(self):
        self.leaders = {"controller"}
        self.views = {node: {} for node in self.target.nodes if node != "backup"}
        """A node with no view is a standby."""
        self.workers = {}
        self.readings = defaultdict(dict)
        self.broken = {}
        self.faults = {}
        self.beating = set()
        self.unread_ledger = []
        self.shown = defaultdict(dict)
        self.record(e.Began(e.FORMAT, "2030-06-15T12:00:00Z", 7, "local"))
        for node in self.target.nodes:
            self.record(e.NodeUp(node))
        self.poll()
        self.record(e.Ready())

    def record(self, event):
        self.now += _TICK
        self.history.append(event := msgspec.structs.replace(event, t=self.now))
        self.judge.feed(event)

    def write_ledger(self, kind, job, mark, node):
        self.unread_ledger.append(e.Entry(kind, self.tokens[job], mark, node, next(self.ids)))

    def poll(self):
        state = self.judge.state
        if self.target.ledger:
            for execution in sorted(self.beating):
                self.write_ledger("beat", *execution)
            entries, self.unread_ledger = self.unread_ledger, []
            if not self.broken.get(("ledger", None)):
                self.record(e.LedgerPoll(start=self.now, entries=entries))
        for kind, answer in (
            (e.LeaderPoll, lambda node: {"leads": node in self.leaders}),
            (e.JobsPoll, self._jobs),
            (e.WorkersPoll, lambda node: {"workers": list(self.workers.values())}),
            (e.TasksPoll, lambda node: {"groups": self.readings["tasks", node]}),
            (e.MetricsPoll, lambda node: {"values": self.readings["metrics", node]}),
            (e.UsagePoll, lambda node: {"values": self.readings["usage", node]}),
        ):
            for node in filter(state.awake, self.target.nodes):
                if kind is e.UsagePoll or entries_for(state, node, kind.TOPIC):
                    outcome = self.broken.get((node, kind.TOPIC)) or self.broken.get((node, None))
                    said = {"outcome": outcome, "error": "timed out"} if outcome else answer(node)
                    self.record(kind(node=node, start=self.now, **said))

    def _jobs(self, node):
        before = self.shown[node]
        rows = [self._row(job, fields) for job, fields in self.views.get(node, {}).items()]
        now = self.shown[node] = {row.key: row for row in rows}
        if node not in self.views:
            return {"outcome": "standby"}
        return {
            "rows": [row for row in rows if before.get(row.key) != row],
            "gone": [key for key in before if key not in now],
        }

    def _row(self, job, fields):
        fields = {"state": fields} if isinstance(fields, str) else fields
        return e.Row(**{"id": job, "name": self.tokens.get(job)} | fields)
