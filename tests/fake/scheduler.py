"""A scheduler that exists only in memory: two controllers with one store, and two workers.

It is correct, unless it is given the names of defects. Search for a name to find its line.
"""

import itertools
from dataclasses import dataclass, field

CONTROLLERS, WORKERS = ("c1", "c2"), ("w1", "w2")
TICK, SLOTS = 0.25, 8
TAKEOVER, GIVE_UP = 1.0, 2.0
FINAL = ("succeeded", "failed", "cancelled")
VICTIM = "chaos-3"


@dataclass
class Job:
    id: str
    name: str
    runtime: float
    fails: bool
    state: str = "pending"
    node: str | None = None
    attempt: int = 1
    after: tuple = ()
    tick: float | None = None


@dataclass
class Execution:
    job: Job
    attempt: int
    mark: int
    left: float


@dataclass
class Worker:
    state: str = "up"
    silent: float = 0.0
    restarted: bool = False
    runs: dict = field(default_factory=dict)
    watchers: int = 1


class Scheduler:
    def __init__(self, defects, is_awake, passes, log):
        self.defects, self._is_awake, self._passes, self._log = set(defects), is_awake, passes, log
        self.jobs, self.ledger, self.extra_rows = {}, [], []
        self.workers = {name: Worker() for name in WORKERS}
        self.leader, self.terms, self._vacant, self._led = "c1", 1, 0.0, 0.0
        self._marks = itertools.count(1)

    def _failed_over(self, defect):
        return defect in self.defects and self.terms > 1

    # What clients can ask

    def leads(self, node):
        return node == self.leader or (self._failed_over("split-brain") and node in CONTROLLERS)

    def rows(self, node):
        if node in WORKERS:
            runs = self.workers[node].runs.values()
            return [vars(run.job) | {"state": "running", "attempt": run.attempt} for run in runs]
        return [vars(job) for job in self.jobs.values()] + self.extra_rows

    def roster(self):
        return [
            {"name": name, "state": worker.state, "jobs": self._placed(name), "capacity": SLOTS}
            for name, worker in self.workers.items()
        ]

    def tasks(self, node):
        if node in WORKERS:
            return [{"entry": "watcher", "frame": "wait"}] * self.workers[node].watchers
        return [] if self._failed_over("no-agent") else [{"entry": "agent"}]

    def submit(self, name, runtime, fails):
        job = Job(str(next(self._marks)), name, runtime, fails)
        self.jobs[job.id] = job
        return job.id

    def operate(self, operation, job_id):
        before, after = {
            "cancel": (("pending", "held", "running"), "cancelled"),
            "hold": (("pending",), "held"),
            "release": (("held",), "pending"),
        }[operation]
        job = self.jobs.get(job_id)
        if operation == "hold" and "holds-another" in self.defects:
            for other in [each for each in self._jobs_in("running") if each is not job][:1]:
                other.state = "held"
            return True
        if valid := job is not None and job.state in before:
            job.state = job.state if f"ignores-{operation}" in self.defects else after
        return valid

    # What happens by itself

    def lose(self, node):
        if node in WORKERS:
            self.workers[node].runs, self.workers[node].restarted = {}, True

    def tick(self):
        for name, worker in self.workers.items():
            if self._is_awake(name):
                self._work(name, worker)
        if self._is_awake(self.leader):
            self._vacant, self._led = 0.0, self._led + TICK
            for name, worker in self.workers.items():
                self._sync(name, worker)
            if self._failed_over("late-rerun") and self._led == 8:
                for job in self._jobs_in("succeeded"):
                    self._requeue(job)
        elif (standbys := list(filter(self._is_awake, CONTROLLERS))) and self._vacant >= TAKEOVER:
            self._take_over(standbys[0])
        else:
            self._vacant += TICK

    def _take_over(self, node):
        self.leader, self.terms, self._led = node, self.terms + 1, 0.0
        self._log(node, "taking over")
        for job in self._jobs_in("running"):
            if "failover-fails" in self.defects:
                job.state = "failed"
            elif "failover-restarts" in self.defects:
                self._requeue(job)
            elif "failover-forgets" in self.defects:
                del self.jobs[job.id]
        for worker in self.workers.values():
            worker.watchers += "failover-leaks" in self.defects

    def _work(self, name, worker):
        for run in worker.runs.values():
            if run.left > 0:
                run.left -= TICK
                self.ledger.append(f"{'beat' if run.left > 0 else 'end'} {self._line(run, name)}")

    def _line(self, run, node):
        return f"{run.job.id if run.job.tick else run.job.name} {run.mark} {node}\n"

    def _sync(self, name, worker):
        placed = [self.jobs[job_id] for job_id in self._placed(name)]
        if not (self._is_awake(name) and self._passes(name, self.leader)):
            worker.silent += TICK
            if worker.silent > GIVE_UP:
                worker.state = "down"
                for job in placed:
                    self._requeue(job)
            return
        worker.silent = 0.0
        worker.state = worker.state if "stays-down" in self.defects else "up"
        for job in placed:
            run = worker.runs.get(job.id)
            if worker.restarted:
                self._requeue(job)
            elif run and run.left <= 0 and not (job.name == VICTIM and "stuck" in self.defects):
                job.state = (
                    "failed" if job.fails and "swallows" not in self.defects else "succeeded"
                )
        worker.restarted = False
        worker.runs = {
            job_id: run
            for job_id, run in worker.runs.items()
            if (run.job.state, run.job.attempt) == ("running", run.attempt)
            or (run.left > 0 and "never-kills" in self.defects)
            or self._is_kept(name, run)
        }
        self._dispatch(name, worker)

    def _is_kept(self, name, run):
        if is_kept := "keeps-requeued" in self.defects and run.attempt < run.job.attempt:
            if run.job.state == "pending":
                self._log(name, f"ignoring the old snapshot of job {run.job.id}")
            run.job.state = "cancelled"
        return is_kept

    def _dispatch(self, name, worker):
        for job in self._jobs_in("pending"):
            full = len(self._placed(name)) >= SLOTS and "overcommits" not in self.defects
            # A job waits for its worker to let go of an earlier attempt.
            if (
                full
                or job.node not in (None, name)
                or worker.state != "up"
                or not self._is_free(job)
            ):
                continue
            if job.name == VICTIM and "phantom" in self.defects:
                job.state = "succeeded"
            elif not (job.name == VICTIM and "starves" in self.defects):
                job.state, job.node = "running", name
                run = Execution(job, job.attempt, next(self._marks), job.runtime)
                worker.runs[job.id] = run
                self.ledger += [f"{kind} {self._line(run, name)}" for kind in ("start", "beat")]
                if job.node == "w1" and self.workers["w2"].state == "up":
                    return  # Leaves some for the other.

    def _is_free(self, job):
        return True

    def _requeue(self, job):
        job.state, job.attempt = "pending", job.attempt + 1

    def _jobs_in(self, state):
        return [job for job in self.jobs.values() if job.state == state]

    def _placed(self, name):
        return [job.id for job in self._jobs_in("running") if job.node == name]
