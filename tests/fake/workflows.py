"""The scheduler in memory, with jobs that depend on others, and periodic ones."""

import json
from dataclasses import dataclass

from tests.fake.scheduler import CONTROLLERS, FINAL, TICK, Scheduler


@dataclass
class Periodic:
    runtime: float
    every: float
    may_overlap: bool
    fired: int
    """The number of its latest tick, counted from the start of time."""


class WorkflowScheduler(Scheduler):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._now, self._periodic, self._by_name = 0.0, {}, {}

    def workflow(self, children, runtime, status):
        children = json.loads(children)
        if "surplus-child" in self.defects:
            children.append({"name": f"{children[0]['name']}x", "after": []})
        for child in children:
            job = self.jobs[self.submit(child["name"], float(runtime), status == "1")]
            job.after, self._by_name[job.name] = tuple(child["after"]), job

    def rows(self, node):
        rows = super().rows(node)
        if "ticks-vanish" in self.defects:
            rows = [row for row in rows if not row["tick"] or row["tick"] > self._now - 1.5]
        if "lists-late" in self.defects:
            rows = [row for row in rows if row["state"] != "pending" or "." not in row["name"]]
        parents = {name.partition(".")[0] for name in self._by_name} if node in CONTROLLERS else ()
        shown = [each[7:] for each in self.defects if each.startswith("parent-")]
        return rows + [{"id": x, "name": x, "state": state} for x in parents for state in shown]

    def periodic(self, name, runtime, every, overlap):
        fired = int(self._now / float(every))
        self._periodic[name] = Periodic(float(runtime), float(every), overlap == "true", fired)

    def end(self, name):
        if "ticks-on" not in self.defects:
            self._periodic.pop(name, None)
        for child in self._by_name.values() if "children-on" not in self.defects else ():
            if child.name.startswith(f"{name}."):
                self.operate("cancel", child.id)

    def tick(self):
        self._now += TICK
        super().tick()
        if self._is_awake(self.leader) and not self._failed_over("ticks-stop"):
            for name, periodic in self._periodic.items():
                self._fire_if_due(name, periodic)

    def _take_over(self, node):
        super()._take_over(node)
        for name, periodic in self._periodic.items():
            if "ticks-twice" in self.defects:
                self._fire(name, periodic)

    def _fire_if_due(self, name, periodic):
        if (number := int(self._now / periodic.every)) == periodic.fired:
            return
        periodic.fired = number
        is_busy = any(job.name == name and job.state not in FINAL for job in self.jobs.values())
        is_held = is_busy and not (periodic.may_overlap or "ticks-overlap" in self.defects)
        if not (is_held or ("skips-ticks" in self.defects and number % 4 == 0)):
            self._fire(name, periodic)

    def _fire(self, name, periodic):
        job = self.jobs[self.submit(name, periodic.runtime, False)]
        job.tick = periodic.fired * periodic.every
        if "ticks-echo" in self.defects:
            self.jobs[self.submit(name, periodic.runtime, False)].tick = job.tick + 0.01
        if "fires-once" in self.defects:
            periodic.every, periodic.fired = float("inf"), 0

    def _is_free(self, job):
        if job.tick and self.defects & {"ticks-wait", "ticks-vanish"}:
            return False
        if job.after and "strands" in self.defects:
            return False
        enough = {"succeeded"}
        enough |= {"running"} if "starts-early" in self.defects else set()
        enough |= {"failed"} if "starts-regardless" in self.defects else set()
        return all(self._by_name[name].state in enough for name in job.after)
