"""This module tries each of a target's observations and operations on the running system."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from random import Random

from chaos.authoring.exhibit import raw_lines, reading_lines, request_line, shorten
from chaos.authoring.exits import Exits
from chaos.authoring.kinds import member_lines, shortcoming
from chaos.authoring.omissions import omission
from chaos.cluster.base import ClusterError, NoAnswer
from chaos.cluster.choose import choose_runtime
from chaos.faults.select import callee
from chaos.history import events as e
from chaos.history.jobs import Job
from chaos.history.reads import due_reads, entries_for
from chaos.history.result import INCONCLUSIVE, PASS
from chaos.history.state import State
from chaos.observe.answer import Answer, Failed, Unreadable
from chaos.observe.observer import Observer
from chaos.observe.operator import job_values
from chaos.observe.statuses import read_status
from chaos.plan.planner import make_plan
from chaos.report.console.terminal import Terminal
from chaos.run.interruption import catching_signals, supervise
from chaos.run.readiness import require_nodes
from chaos.run.run import Run
from chaos.run.slow_start import SlowStart
from chaos.spec.dump import in_words
from chaos.spec.kinds import PLAIN
from chaos.spec.load import bare_scenario
from chaos.spec.target import LOGIN, TOPICS
from chaos.spec.text import plural

_PATIENCE = 15.0
_JOB_OPERATIONS = ("hold", "release", "cancel")


def probe_target(name: str, runtime: str, settings: Mapping[str, str], *, keep: bool) -> int:
    scenario, terminal = bare_scenario(name, "probe", settings), Terminal()
    runtime, why = choose_runtime(scenario, runtime)
    for line in filter(None, [*map(str, scenario.warnings), why]):
        terminal.say(line)
    terminal.say(f"starting {scenario.target.name} ({runtime})")
    scratch, kept = Path(tempfile.mkdtemp(prefix="probe-")), ""
    with catching_signals() as caught:
        try:
            run = Run(scenario, make_plan(scenario, 0), runtime, scratch, keep=keep)
            probe = _Probe(run, terminal)
            problems = supervise(run, probe.execute, caught, probe.show_progress)
            kept = run.kept
        except ClusterError as error:
            problems = [f"the {runtime} runtime cannot work: {error}"]
        finally:
            # The local runtime keeps the nodes' folders in the scratch folder.
            if not (kept and runtime == "local"):
                shutil.rmtree(scratch, ignore_errors=True)
    if kept:
        terminal.say("\n", kept)
    terminal.say()
    for problem in problems:
        terminal.say(("problem: ", "bold red"), problem)
    if problems:
        terminal.say((f"{plural(len(problems), 'problem')} to fix before a run", "bold"))
    else:
        terminal.say(("Every observation and operation works.", "bold green"))
    return 128 + caught.number if caught.number else INCONCLUSIVE if problems else PASS


class _Probe:
    def __init__(self, run: Run, terminal: Terminal) -> None:
        self._run, self._stage, self._recorder = run, run.stage, run.recorder
        self._target, self._terminal = run.scenario.target, terminal
        self._problems: list[str] = []
        self._slow_start, self._starting = SlowStart(run), True

    def show_progress(self) -> None:
        if self._starting and (line := self._slow_start.news()):
            self._terminal.say((f"{self._recorder.now():8.1f}s  {shorten(line)}", "dim"))

    def execute(self) -> list[str]:
        exits = Exits(self._recorder)
        with self._run.guarded():
            self._start()
            self._starting = False
            exits.note_started()
            job = self._submit(5)
            # It may have ended, and left the live jobs, by the time that its life is shown.
            with self._recorder.locked() as state:
                followed = state.jobs.live.get(job or "")
            if job:
                self._await_state(job, "running", 5)
            for topic in TOPICS:
                self._observations(topic)
            if job:
                self._status(job)
                shown = self._follow_to_the_end(job, followed)
                self._job_operations()
                self._kinds()
                self._problems += filter(None, [omission(self._stage, shown)])
            # The operations that are left may stop nodes on purpose.
            self._problems += exits.problems(every_one=bool(self._problems))
            if job:
                self._other_operations()
        # The verdict is not asked for: no experiment has run.
        doubts = [
            each.message for each in self._run.finish().doubt_details if each.kind != "unready"
        ]
        return list(dict.fromkeys(self._problems + doubts))

    def _start(self) -> None:
        recorder, target = self._recorder, self._target
        self._run.start_cluster()
        deadline = recorder.now() + target.start_timeout
        while not recorder.wait(_all_well, 0.2) and recorder.now() < deadline:
            require_nodes(recorder)
            with recorder.locked() as state:
                polls = list(_last_polls(state))
            # A node that says 404 is up, so what is left to wait for is an election at most.
            if all(map(_has_spoken, polls)):
                electing = all(poll and poll.answered for poll in polls)
                deadline = min(deadline, recorder.now() + (_PATIENCE if electing else 2))
        if (ready := target.ready) and not self._stage.conditions.wait(
            ready, 0, ready.timeout.high
        ):
            self._problems.append(f"the condition under `ready` was not met: {in_words(ready)}")
        with recorder.locked() as state:
            if state.authority.is_vacant:
                self._problems.append("there is not exactly one leader, so no job can be judged")

    def _observations(self, topic: str) -> None:
        for node in self._target.observed(topic):
            with self._recorder.locked() as state:
                entries = entries_for(state, node, topic)
            if not entries:
                continue
            heard: list[Answer] = []
            families = self._target.has_families
            observer = Observer(self._stage.caller, node, topic, has_families=families)
            poll = observer.poll(entries, heard)
            self._show(f"{topic} of {node}", "; ".join(map(request_line, entries)), heard)
            self._block("reads as", reading_lines(poll), "green" if poll.answered else "red")
            if not poll.answered:
                self._problems.append(f"the {topic} of {node}: {poll.error}")
            elif isinstance(poll, e.JobsPoll) and poll.rows:
                mapped = {field for entry in entries for field in entry.fields}
                if "name" in mapped and not any(row.name for row in poll.rows):
                    self._problems.append(f"no job of {node} has a value for the field 'name'")

    def _status(self, key: str) -> None:
        if (entry := self._target.observe.job) is None:
            return
        node, caller = self._target.members(entry.nodes)[0], self._stage.caller
        with self._recorder.locked() as state:
            job = job_values(state, e.Asked(0, "job", node, key))
        heard, problem = [], ""
        try:
            heard.append(caller.ask("job", entry, node, job))
            meaning, raw = read_status(entry, heard[0])
        except Failed:
            problem = caller.excerpt(heard[0])
        except (NoAnswer, Unreadable) as error:
            problem = caller.safe(str(error))
        self._show(f"the status of that job, from {node}", request_line(entry), heard)
        said = problem or f"state={meaning or 'none'}  raw={raw or meaning}"
        self._block("reads as", [said], "red" if problem else "green")
        self._problems += [f"the status of a job: {problem}"] if problem else []

    def _submit(
        self, runtime: float, kind: str | None = None, *, quietly: bool = False
    ) -> str | None:
        with self._recorder.locked() as state:
            node = callee(state, "submit", None, Random(0), kind)
        if node is None:
            return None
        asked = self._stage.operator.submission(node, e.JobSpec(runtime, probe=True, kind=kind))
        return asked.job if self._call(asked, quietly=quietly) else None

    def _call(self, asked: e.Asked, *, quietly: bool = False) -> bool:
        operator = self._stage.operator
        operator.last_answer = None
        answer = operator.send(asked)
        accepted = answer.outcome == "accepted"
        if not (quietly and accepted):
            with self._recorder.locked() as state:
                call = self._target.operations_for(state.kind_of(asked.job))[asked.operation]
            heard: list[Answer] = list(filter(None, [operator.last_answer]))
            self._show(f"{asked.operation} at {asked.node}", request_line(call), heard)
            said = f"{answer.outcome}  id={answer.job_id}" if answer.job_id else answer.outcome
            self._block("reads as", [said], "green" if accepted else "red")
        if not accepted:
            self._problems.append(f"{asked.operation} at {asked.node}: {answer.error}")
        return accepted

    def _await_state(self, key: str, wanted: str | None, timeout: float) -> None:
        def reached(state: State) -> bool:
            if not _all_well(state):
                return True
            row = state.jobs.last_row(key)
            return row is not None and (
                wanted is None or row.state in (wanted, e.UNKNOWN, *e.FINAL)
            )

        self._stage.polling.hurry()
        self._recorder.wait(reached, timeout)

    def _follow_to_the_end(self, key: str, job: Job | None) -> set[str]:
        """Waits for the job to end, and returns the states that it was seen in."""
        recorder = self._recorder
        with recorder.locked() as state:
            readable = job is None or state.authority.read_at(job) > 0
        if not readable:
            return set()
        began = recorder.now()
        recorder.wait(
            lambda state: (
                state.finished or (_is_unmapped(state, key) and recorder.now() > began + 7)
            ),
            5 + 2 * _PATIENCE,
        )
        with recorder.locked() as state:
            life = [f"{at:.1f}s  {who}: {what}" for at, who, what in job.trail] if job else []
            succeeded = state.finished["succeeded"]
            shown = {row.state for _, row in job.moves} if job else set()
        self._show("the life of that job", "", [])
        self._block("", life, "")
        if not succeeded:
            self._problems.append("the submitted job was never seen to succeed")
        elif self._target.has_ledger and not recorder.wait(lambda state: state.ledger.written, 5):
            self._problems.append("a job has succeeded, but the ledger shows no run of it")
        return shown | {"succeeded"} if job and succeeded else shown

    def _job_operations(self) -> None:
        wanted = [name for name in _JOB_OPERATIONS if name in self._target.operations]
        key = self._submit(30, quietly=True) if wanted else None
        if not key:
            return
        for operation in wanted:
            self._await_state(key, None, 5)
            with self._recorder.locked() as state:
                node, row = callee(state, operation, key, Random(0)), state.jobs.last_row(key)
            if node is None or row is None or row.state not in self._target.applies_to(operation):
                self._show(
                    operation, f"not tried, as the job is {row.state if row else 'not listed'}", []
                )
            elif self._call(self._stage.operator.request(operation, node, key)):
                self._await_change(key, row)

    def _await_change(self, key: str, row: e.Row) -> None:
        self._stage.polling.hurry()
        self._recorder.wait(lambda state: state.jobs.last_row(key) != row, 5)
        with self._recorder.locked() as state:
            after = state.jobs.last_row(key)
        now = "still" if after == row else "now"
        self._block("the job", [f"is {now} {after.shown if after else 'not listed'}"], "")

    def _kinds(self) -> None:
        for name, kind in self._target.kinds.items():
            if name == PLAIN:
                continue
            self._show(f"the kind {name}", "", [])
            if key := name if kind.standing else self._submit(1, name):
                self._follow_kind(name, key)
                if kind.is_endless and not kind.standing:
                    self._ask("cancel", key)

    def _follow_kind(self, name: str, key: str) -> None:
        kind = self._target.kind(name)
        timeout = (kind.every or 0) + 2 * _PATIENCE + 5 * min(len(kind.tasks), 20)
        self._recorder.wait(lambda state: not shortcoming(state, key, kind), timeout)
        with self._recorder.locked() as state:
            problem, lines = shortcoming(state, key, kind), list(member_lines(state, key))
        self._block("its jobs", lines, "red" if problem else "green")
        if problem:
            self._problems.append(f"the kind {name}: {problem}")

    def _ask(self, operation: str, key: str | None) -> None:
        with self._recorder.locked() as state:
            node = callee(state, operation, key, Random(0))
        if node:
            self._call(self._stage.operator.request(operation, node, key))

    def _other_operations(self) -> None:
        """Tries the remaining operations, apart from a login.

        A login is tried by the calls that need it, and its answer must not be shown.
        """
        operations = self._target.operations
        names = [name for name in operations if name not in ("submit", LOGIN, *_JOB_OPERATIONS)]
        names = [name for name in names if all(each.undo != name for each in operations.values())]
        for name in sorted(names, key=lambda name: bool(operations[name].stops)):
            key = self._submit(5, quietly=True) if operations[name].acts_on_a_job else None
            for each in filter(None, (name, operations[name].undo)):
                self._ask(each, key)

    def _show(self, title: str, request: str, heard: Iterable[Answer]) -> None:
        self._terminal.say("\n", (title, "bold"), (f"  {shorten(request)}".rstrip(), "dim"))
        for answer in heard:
            self._block("answer", raw_lines(answer), "")

    def _block(self, label: str, lines: Iterable[str], style: str) -> None:
        for number, line in enumerate(lines):
            safe = shorten(self._run.secrets.hide(line))
            margin = label if number == 0 else ""
            self._terminal.say((f"  {margin:<9}| ", "dim"), (safe, style))


def _last_polls(state: State) -> Iterator[e.Poll | None]:
    yield from (None for node in state.nodes.values() if not node.up)
    yield from (state.nodes[node].last.get(topic) for node, topic in due_reads(state))


def _all_well(state: State) -> bool:
    return (
        all(poll and poll.answered for poll in _last_polls(state)) and not state.authority.is_vacant
    )


def _has_spoken(poll: e.Poll | None) -> bool:
    return poll is not None and (poll.outcome != "failed" or poll.error.startswith("HTTP 4"))


def _is_unmapped(state: State, key: str) -> bool:
    row = state.jobs.last_row(key)
    return row is not None and row.state == e.UNKNOWN
