"""This module finds steps that name what does not exist, or that can do nothing."""

import signal
from itertools import chain, pairwise
from typing import get_args

from chaos.spec import steps as s
from chaos.spec.kinds import Kind
from chaos.spec.lint_kinds import lint_choice
from chaos.spec.placeholders import names_in
from chaos.spec.problems import Problems, Where
from chaos.spec.target import Target
from chaos.spec.units import Count, Duration
from chaos.spec.workload import MAX_RATE, Workload

MAX_STEPS = 100_000
_LEAST_OFFSET = 2
_NO_LEADER = "this target has no leader"


def lint_workload(workload: Workload, target: Target, problems: Problems) -> None:
    mix = workload.ops
    if workload.rate > MAX_RATE:
        problems.add(workload.where.at("rate"), f"the rate is over the limit of {MAX_RATE}/s")
    if mix.cancel + mix.hold + mix.fail > 1.000001:
        problems.add(mix.where, "the shares add up to more than 100%")
    for fate, operation in (("cancel", "cancel"), ("hold", "hold"), ("hold", "release")):
        if getattr(mix, fate) and not target.where.at("operations").has(operation):
            problems.add(mix.where.key_at(fate), f"the target has no operation '{operation}'")
    if mix.fail and not _can_fail_jobs(target, None):
        problems.add(mix.where.key_at("fail"), _CANNOT_FAIL)
    for name in workload.kinds:
        lint_choice(name, workload.where.key_at("kinds", name), target, problems)
    if workload.kinds and not any(workload.kinds.values()):
        problems.add(workload.where.key_at("kinds"), "some kind needs a weight above zero")


_CANNOT_FAIL = "the target's submit does not use ${job.exit}, so no job can be made to fail"


def _can_fail_jobs(target: Target, kind: str | None) -> bool:
    submit = target.operations_for(kind).get("submit")
    return not submit or submit.can_fail_jobs


def expanded_size(steps: list[s.Step]) -> int:
    size = 0
    for step in steps:
        if isinstance(step, s.Repeat):
            size += step.times.high * max(1, expanded_size(step.steps))
        elif isinstance(step, s.Parallel):
            size += 1 + sum(map(expanded_size, step.branches))
        else:
            size += step.count.high if isinstance(step, s.Submit) else 1
    return size


class StepLinter:
    """Reads steps in order, remembering the names and faults of earlier ones."""

    def __init__(self, target: Target, problems: Problems) -> None:
        self._target, self._problems = target, problems
        self._names = dict.fromkeys([*target.nodes, *target.groups, *s.ROLES])
        self._node_aliases: dict[str, None] = {}
        self._job_aliases = {name: kind for name, kind in target.kinds.items() if kind.standing}
        self._lasting: set[str] = set()

    def allow_for_unread(self, steps: Where) -> None:
        """A step that could not be read may have named things, or left a fault in force."""
        names = {str(node.at("as").value): None for node in steps.walk() if node.has("as")}
        self._node_aliases |= names
        self._job_aliases |= dict.fromkeys(names, Kind())
        self._lasting |= set(get_args(s.Effect))

    def step(self, step: s.Step) -> None:
        self._amounts(step)
        for key in ("nodes", "from_", "to"):
            selector = getattr(step, key, None)
            if selector is not None and not (
                selector == "" and isinstance(step, s.Do | s.Disconnect)
            ):
                self.selector(selector, step.where.at(key.rstrip("_")))
        if job := getattr(step, "job", None):
            self._job(step.where.at("job"), job)
        match step:
            case s.Fault():
                self._fault(step)
            case s.Undo() if not self._lasting & set(step.EFFECTS):
                self._add(step, f"no earlier step leaves a fault for '{step.KIND}' to undo")
            case s.Wait():
                self._wait(step)
            case s.Submit():
                self._submit(step)
            case s.Repeat() if step.where.at("steps").value in ("", []):
                self._add(step, "there are no steps to repeat")
            case s.Parallel():
                written = step.where.at("branches").value
                if not written or (type(written) is list and not any(b.value for b in written)):
                    self._add(step, "there are no steps to run")
                for inner in s.walk([step]):
                    if isinstance(inner, s.Settle):
                        self._add(
                            inner, "settle needs the whole cluster; put it after the parallel"
                        )

    def order(self, steps: list[s.Step], before: s.Step | None = None) -> None:
        """Checks the step after each wait, since a held message or sync is for that step alone."""
        for earlier, step in pairwise([before, *steps]):
            wait = s.holding(earlier)
            if isinstance(step, s.Disconnect) and not (wait and not wait.sync):
                self._add(step, "disconnect must come straight after a wait for a request or reply")
            elif isinstance(step, s.Repeat | s.Parallel):
                if wait:
                    self._add(step, "after a wait that holds something, give a fault or a sleep")
                for inner in step.branches if isinstance(step, s.Parallel) else [step.steps]:
                    self.order(inner)

    def selector(self, selector: s.Selector, where: Where) -> None:
        target = self._target
        if isinstance(selector, s.Pick):
            if sum(map(bool, (selector.any, selector.running, selector.leader))) != 1:
                self._problems.add(where, "give one of `any`, `running` and `leader`")
            elif selector.leader:
                self._election(where.at("leader"), selector.leader)
            elif selector.any:
                self.selector(selector.any, where.at("any"))
            elif selector.running:
                self._job(where.at("running"), selector.running)
            return
        if not selector:
            self._problems.add(where, "no node is named here")
            return
        for index, name in enumerate([selector] if isinstance(selector, str) else selector):
            if name not in self._names and name not in self._node_aliases:
                known = chain(self._names, self._node_aliases)
                self._problems.unknown(where.at(index), "node", name, known)
            elif name == "leader" and target.is_leaderless:
                self._problems.add(where.at(index), _NO_LEADER)
            elif name == "follower" and len(target.candidates) < 2:
                self._problems.add(where.at(index), "this target has no followers")

    def _election(self, where: Where, group: str) -> None:
        known = list(filter(None, self._target.elections))
        if not known:
            self._problems.add(where, "this target has no election over a group")
        elif group not in known:
            self._problems.unknown(where, "election", group, known)

    def _add(self, step: s.Step, message: str, *key: str) -> None:
        self._problems.add(step.where.at(*key) if key else step.where.key_at(), message)

    def _job(self, where: Where, name: str) -> None:
        if name not in self._job_aliases:
            if self._job_aliases:
                self._problems.unknown(where, "job", name, self._job_aliases)
            else:
                self._problems.add(where, f"no earlier step says `submit: {{as: {name}}}`")

    def _submit(self, step: s.Submit) -> None:
        target, problems, kind = self._target, self._problems, self._target.kind(step.kind)
        if step.kind:
            lint_choice(step.kind, step.where.at("kind"), target, problems)
        for key in step.with_.keys() - (known := target.job_values(step.kind)):
            if known:
                problems.unknown(step.where.key_at("with", key), "value", key, known)
            else:
                message = f"the target has no ${{job.{key}}}; give it a default under `kinds`"
                problems.add(step.where.key_at("with", key), message)
        if kind.service and (step.fail or step.runtime):
            self._add(
                step, "a service runs until it is cancelled", "fail" if step.fail else "runtime"
            )
        elif step.fail and not _can_fail_jobs(target, step.kind):
            self._add(step, _CANNOT_FAIL, "fail")
        if step.as_:
            children = dict.fromkeys((f"{step.as_}.{name}" for name in kind.tasks), Kind())
            self._job_aliases |= {step.as_: kind} | children

    def _amounts(self, step: s.Step) -> None:
        for name in ("for_", "delay", "times", "count", "at_least"):
            amount = getattr(step, name, None)
            if isinstance(amount, Duration | Count) and not isinstance(step, s.Sleep):
                key = name.rstrip("_")
                if not (amount.low if name in ("count", "at_least") else amount.high):
                    self._add(step, f"with '{key}' at zero this step does nothing", key)

    def _only_spares(self, fault: s.Fault) -> None:
        target, nodes = self._target, fault.nodes
        pool = target.members(nodes.pool if isinstance(nodes, s.Pick) else nodes)
        if pool and not target.victims(nodes):
            said = f"this can hit only spare nodes ({', '.join(pool)}); give their own names"
            self._add(fault, said, "nodes")

    def _fault(self, fault: s.Fault) -> None:
        self._only_spares(fault)
        match fault:
            case s.LinkFault():
                self._link_fault(fault)
            case s.Signal():
                if fault.signal in ("SIGSTOP", "SIGCONT", "SIGTSTP"):
                    self._add(fault, "use the steps pause and resume for this", "name")
                elif fault.signal not in (known := signal.Signals.__members__):
                    self._problems.unknown(fault.where.at("name"), "signal", fault.signal, known)
                self._lasting |= {"down"} if fault.fatal else set()
            case s.Throttle() if fault.cpus < 0.01:
                self._add(fault, "cpus is at least 0.01", "cpus")
            case s.DiskFull() if not fault.path.startswith("/"):
                self._add(fault, "the path starts with /, inside the node", "path")
            case s.Clock():
                self._clock(fault)
            case s.Exec():
                self._exec(fault)
            case s.Do():
                self._do(fault)
            case s.Disconnect() if fault.nodes:
                self._add(fault, "disconnect takes no nodes; the wait before it chooses", "nodes")
        self._process(fault, getattr(fault, "process", None))
        if fault.stays:
            self._lasting.add(fault.EFFECT)
        self._name_nodes(fault, fault.as_)

    def _process(self, fault: s.Fault, process: str | s.JobProcess | None) -> None:
        if not isinstance(process, s.JobProcess):
            if process is not None and not process.strip():
                self._add(fault, "the name of the process is empty", "process")
        elif not self._target.ledger:
            self._add(fault, "only a target with `ledger: true` shows a job's process", "process")
        elif process.running != "any":
            self._job(process.where.at("running"), process.running)

    def _clock(self, fault: s.Clock) -> None:
        if abs(fault.offset) < _LEAST_OFFSET:
            self._add(fault, f"an offset under {_LEAST_OFFSET}s could not be proven", "offset")
        if self._target.observe.executions:
            message = "the times in `executions` must come from a clock that this does not shift"
            self._problems.warn(fault.where.key_at(), message)

    def _exec(self, fault: s.Exec) -> None:
        where, target = fault.where.at("command"), self._target
        if not fault.command or isinstance(where.value, str):
            self._add(fault, "the command is a list of arguments, as in [ls, -l]", "command")
        if not fault.timeout.low:
            self._add(fault, "a timeout of zero lets nothing through", "timeout")
        known = ["node", "python", *(f"params.{name}" for name in target.params)]
        known += [] if target.compose else ["dir.shared", "dir.node"]
        for index, word in enumerate(fault.command):
            for name in names_in(word):
                if name not in known:
                    self._problems.unknown(where.at(index), "placeholder", name, known)

    def _name_nodes(self, step: s.Step, name: str | None) -> None:
        if name:
            if name in self._names:
                self._add(step, f"'{name}' already names nodes; choose another name", "as")
            self._node_aliases[name] = None

    def _do(self, step: s.Do) -> None:
        operations = self._target.operations
        if step.operation == "submit":
            self._add(step, "use the step `submit` for this", "operation")
        elif step.operation not in operations:
            self._problems.unknown(
                step.where.at("operation"), "operation", step.operation, operations
            )
        else:
            operation = operations[step.operation]
            if not step.job and operation.acts_on_a_job:
                self._add(step, f"'{step.operation}' acts on a job; say which with `job`")
            if self._job_aliases.get(step.job or "", Kind()).standing:
                self._add(step, f"'{step.job}' is standing, so we leave it as it is", "job")
            if step.for_ and not operation.undo:
                self._add(step, f"'{step.operation}' has no `undo` in the target", "for")
            self._lasting |= {"down"} if operation.stops else set()
            self._lasting |= {"changed"} if operation.undo and not step.for_ else set()

    def _fixed(self, selector: s.Selector | None) -> set[str] | None:
        """Returns a selector's nodes, or None if they depend on the run."""
        target = self._target
        if selector is None or isinstance(selector, s.Pick):
            return None
        names = [selector] if isinstance(selector, str) else selector
        fixed = set(names) <= {"all", *target.nodes, *target.groups}
        return set(target.members(names)) if fixed else None

    def _link_fault(self, fault: s.LinkFault) -> None:
        if isinstance(fault, s.Loss) and not 0.001 <= fault.share < 1:
            self._add(fault, "the share is from 0.1% to under 100%; for all, partition", "share")
        near = (self._fixed(fault.nodes) or set()) - self._target.spares(fault.nodes)
        far = set(self._target.nodes) if fault.from_ is None else self._fixed(fault.from_)
        same_role = fault.nodes == fault.from_ and (
            fault.nodes == "leader" or str(fault.nodes) in self._node_aliases
        )
        if fault.from_ is None and self._target.compose:
            far = None if len(self._target.nodes) == 1 else far  # The stack may have more services.
        elif len(self._target.nodes) < 2:
            near = far = set(self._target.nodes)
        if same_role or (near and far and far <= near):
            self._add(fault, "no link is hit: a node cannot be cut off from itself")

    def _wait(self, wait: s.Wait) -> None:
        kinds = {
            "view": ("state", "nodes"),
            "state": ("job", "at_least", "retries", "raw"),
            "retries": ("job", "raw"),
            "worker": ("nodes", "at_least", "raw"),
            "raw": ("job", "at_least"),
            "log": ("nodes", "nth", "as"),
            "request": ("nodes", "to", "nth", "as"),
            "reply": ("nodes", "to", "nth", "as"),
            "sync": ("nodes", "file", "nth", "as"),
            "no_tick_for": (),
            "leader": ("nodes",),
        }
        kind = next((key for key in kinds if wait.where.has(key)), None)
        if isinstance(wait, s.Assert) and wait.optional:
            self._add(wait, "an optional assert could not fail; use `wait`", "optional")
        if wait.raw is not None:
            self._raw(wait, wait.raw, "workers" if kind == "worker" else "jobs")
        if kind is None:
            self._add(
                wait, "say what to wait for: state, worker, log, leader, request, reply or sync"
            )
            return
        for key in (*kinds, "job", "at_least", "nodes", "to", "file", "nth", "as"):
            if wait.where.has(key) and key != kind and key not in kinds[kind]:
                self._problems.add(wait.where.key_at(key), f"'{key}' does not go with '{kind}'")
        if kind == "view" and wait.state in (None, wait.view):
            self._add(wait, "'view' needs another `state`, which the authority shows", "view")
        if wait.nth is not None and wait.nth < 1:
            self._add(wait, "the first is `nth: 1`", "nth")
        self._name_nodes(wait, wait.as_)
        if wait.as_ and kind in ("request", "reply"):
            self._node_aliases[s.peer_of(wait.as_)] = None
        if wait.holds and isinstance(wait, s.Assert):
            self._add(wait, f"an assert holds nothing; use `wait` for a {kind}", kind)
        if kind == "worker" and not self._target.observe.workers:
            self._add(wait, "the target does not observe workers", "worker")
        if wait.leader and self._target.is_leaderless:
            self._add(wait, _NO_LEADER, "leader")
        elif wait.leader and wait.nodes:
            self._election(
                wait.where.at("nodes"), wait.nodes if isinstance(wait.nodes, str) else ""
            )
        elif wait.leader == "changed" and len(self._target.candidates) < 2:
            self._add(wait, "this target's leader cannot change", "leader")
        if wait.retries is not None and not self._target.maps("jobs", "retries"):
            self._add(wait, "the target's jobs have no field `retries`", "retries")

    def _raw(self, wait: s.Wait, raw: str, topic: str) -> None:
        entries = self._target.observe.entries(topic) or self._target.observe.entries("job")
        if not entries or not all(entry.states for entry in entries):
            return
        meanings = {entry.states[raw] for entry in entries if raw in entry.states}
        if not meanings:
            known = dict.fromkeys(name for entry in entries for name in entry.states)
            self._problems.unknown(wait.where.at("raw"), "raw state", raw, known)
        elif (state := wait.state or wait.worker) and state not in meanings:
            self._add(wait, f"'{raw}' reads as {' or '.join(sorted(meanings))}, not {state}", "raw")
