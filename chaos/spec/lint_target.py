"""This module finds the problems of a target that its shape alone does not show."""

import os
import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from chaos.spec import topics
from chaos.spec.calls import Call, Observation, Operation, Paging
from chaos.spec.checks import Checks
from chaos.spec.lint_kinds import JOB_FIELDS, lint_kinds
from chaos.spec.lint_rules import lint_rules
from chaos.spec.lint_steps import StepLinter, lint_workload
from chaos.spec.model import fields
from chaos.spec.patterns import Expression
from chaos.spec.placeholders import names_in
from chaos.spec.problems import BadInput, Problems, Where
from chaos.spec.settings import VanishedSettings
from chaos.spec.steps import ROLES
from chaos.spec.target import LOGIN, LOGIN_TOKEN, TOPICS, Target, Tolerates, direct_ports

MAX_NODES = 256
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)
# Compose would see params with these names as PATH, HOME and so on.
_RESERVED_PARAM = re.compile(
    r"path|home|user|shell|pwd|lang|term|tmpdir|ci|\w+_proxy|(docker|compose|ld|lc|schedchaos)_\w+",
    re.IGNORECASE,
)


def lint_target(target: Target, folder: Path, problems: Problems) -> None:
    if len(target.nodes) > MAX_NODES:
        raise BadInput.at(target.where.key_at("nodes"), f"a target has at most {MAX_NODES} nodes")
    _TargetLinter(target, folder, problems).run()


def lint_checks(checks: Checks, target: Target, problems: Problems) -> None:
    if isinstance(vanished := checks.get("vanished-task"), VanishedSettings):
        known = ["all", "leader", "follower", *target.nodes, *target.groups]
        for role in vanished.need.keys() - known:
            problems.unknown(vanished.where.key_at("need", role), "role", role, known)
    lint_rules((checks.settings("rules") or {}).values(), target, problems)
    if (growth := checks.settings("growth")) and growth.rounds < 2:
        problems.add(growth.where.at("rounds"), "growth needs at least 2 rounds")


class _TargetLinter:
    def __init__(self, target: Target, folder: Path, problems: Problems) -> None:
        self._target, self._folder, self._problems = target, folder, problems
        self._names = [*target.nodes, *target.groups]
        self._params = dict.fromkeys(f"params.{name}" for name in target.params)

    def run(self) -> None:
        target, problems, where = self._target, self._problems, self._target.where
        for index, file in enumerate(target.compose):
            self._file(where.at("compose", index), file)
        for name, value in target.params.items():
            place = where.key_at("params", name)
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                problems.add(place, "a param's name has letters, digits and _ only")
            elif _RESERVED_PARAM.fullmatch(name):
                problems.add(place, f"the param '{name}' would replace ${name.upper()}; rename it")
            elif isinstance(value, list | dict):
                problems.add(place, "a param holds a single value")
        self._nodes()
        if target.lists_jobs:
            self._authority()
        else:
            self._with_no_list()
        self._leader_by_name()
        for index, end in enumerate(target.direct):
            if not direct_ports(end)[1]:
                form = "write it as SERVICE:PORT, such as db:5432 or worker:32768-60999"
                problems.add(where.at("direct", index), form)
        for effect in fields(Tolerates):
            for name in getattr(target.tolerates, effect):
                self._known(where.key_at("tolerates", effect, name), name, "all")
        if "submit" not in target.operations and not where.at("operations").has("submit"):
            problems.add(where.key_at("operations"), "the operation 'submit' is missing")
        for topic in TOPICS:
            for entry in target.observe.entries(topic):
                self._observation(topics.BY_NAME[topic], entry)
        for entry in target.observe.entries("clock"):
            self._observation(topics.CLOCK, entry)
            if not (entry.http or entry.adapter or "time" in entry.named_fields):
                problems.add(entry.where.key_at(), "say where the field `time` is in the answer")
        if target.observe.job:
            self._status_call(target.observe.job)
        for name, operation in target.operations.items():
            self._operation(name, operation, None)
        for title, kind in target.kinds.items():
            for name, operation in kind.operations.items():
                self._operation(name, operation, title)
        lint_kinds(target, problems)
        if target.ready:
            StepLinter(target, problems).step(target.ready)
            if target.ready.holds:
                problems.add(target.ready.where, "`ready` cannot wait for a message or a sync")
        lint_workload(target.workload, target, problems)
        lint_checks(target.checks, target, problems)
        if isinstance(rules := target.checks.get("rules"), dict):
            for title, rule in rules.items():
                if rule is True:
                    problems.add(where.at("checks", "rules", title), "a rule needs `never`")

    def _file(self, where: Where, name: str) -> None:
        if not os.path.isfile(self._folder / name):
            self._problems.add(where, f"no such file: {self._folder / name}")

    def _directory(self, where: Where, name: str) -> None:
        if name != "." and not os.path.isdir(self._folder / name):
            self._problems.add(where, f"no such folder: {self._folder / name}")

    def _known(self, where: Where, name: str, *roles: str) -> None:
        if name not in self._names and name not in roles:
            self._problems.unknown(where, "node or group", name, [*self._names, *roles])

    def _nodes(self) -> None:
        target, problems = self._target, self._problems
        if not target.nodes:
            problems.add(target.where.key_at("nodes"), "a target needs at least one node")
        for name, node in target.nodes.items():
            place = target.where.key_at("nodes", name)
            if not _NAME.fullmatch(name):
                problems.add(place, "a node's name is its Compose service's: letters, digits, ._-")
            for taken in {name, *node.groups} & {*ROLES, "owner"}:
                problems.add(place, f"'{taken}' is a selector, so no node or group can have it")
            for taken in set(node.groups) & set(target.nodes):
                problems.add(node.where.at("groups"), f"'{taken}' is both a node and a group")
            for port, number in node.ports.items():
                if not 0 < number < 65536:
                    problems.add(node.where.at("ports", port), "a port is from 1 to 65535")
            if node.local:
                self._directory(node.local.where.at("folder"), node.local.folder)
                if not node.local.command:
                    problems.add(node.local.where.at("command"), "the command is empty")
                self._placeholders(
                    node.local.where, self._common([name]) - {LOGIN_TOKEN} | self._local(name)
                )
            elif not target.compose:
                problems.add(place, f"'{name}' needs `local`, or the target needs `compose`")

    def _with_no_list(self) -> None:
        target, problems, where = self._target, self._problems, self._target.observe.where
        if not (target.has_ledger or where.has("jobs")):
            place = target.where.key_at("observe") if target.where.has("observe") else target.where
            problems.add(place, "say how to see the jobs: add `observe.jobs`, or `ledger: true`")
        for key in filter(where.has, ("authority", "owners")):
            problems.add(where.key_at(key), f"'{key}' says whose list counts, so it needs `jobs`")
        if "hold" in target.operations and not target.observe.job:
            said = "the ledger cannot show a job held; add `observe.job`"
            problems.add(target.where.key_at("operations", "hold"), said)

    def _status_call(self, entry: Observation) -> None:
        target, place = self._target, self._target.observe.where.key_at("job")
        if target.lists_jobs:
            self._problems.add(place, "give `jobs` or `job`, not both")
        if not (entry.adapter or {"job.id", "job.name"} & entry.placeholders):
            self._problems.add(place, "say which job, with ${job.id} or ${job.name}")
        values = {f"job.{key}" for key in ("id", "name", *target.job_values(None))}
        self._observation(topics.JOB, entry, values)

    def _leader_by_name(self) -> None:
        observe, nodes = self._target.observe, self._target.nodes
        if isinstance(observe.leader, str) and observe.leader not in nodes:
            self._problems.unknown(observe.where.at("leader"), "node", observe.leader, nodes)

    def _authority(self) -> None:
        target, observe = self._target, self._target.observe
        if observe.authority and len(observe.entries("leader")) > len(target.elections):
            message = "this is one election; for several, give each a group, with no node in two"
            self._problems.warn(observe.where.key_at("leader"), message)
        if observe.authority:
            self._known(observe.where.at("authority"), observe.authority, "all")
            if observe.owners:
                place = observe.where.key_at("owners")
                self._problems.add(place, "give authority or owners, not both")
        if observe.owners:
            self._known(observe.where.at("owners"), observe.owners)
            if observe.leader:
                self._problems.add(
                    observe.where.key_at("owners"), "give leader or owners, not both"
                )
        elif not (observe.where.has("leader") or observe.authority or len(target.candidates) == 1):
            message = "say whose view of a job counts: add `leader`, `authority` or `owners`"
            self._problems.add(observe.where.key_at(), message)
        if observe.where.at("jobs").value == []:
            self._problems.add(observe.where.key_at("jobs"), "say how to read the jobs")
        readers = target.observed("jobs")
        if observe.authority:
            asked = [name for entry in observe.entries("jobs") for name in entry.names]
            readers = target.members([name for name in asked if name != "leader"])
        unread = [node for node in target.deciders if node not in readers]
        if unread and set(unread) <= set(target.nodes) and target.observed("jobs"):
            message = f"jobs must be read from {', '.join(unread)}, whose view can be the reference"
            self._problems.add(observe.where.key_at("jobs"), message)

    def _observation(
        self, topic: topics.Topic, entry: Observation, values: Iterable[str] = ()
    ) -> None:
        problems, where = self._problems, entry.where
        has_no_role = (
            topic in (topics.LEADER, topics.CLOCK, topics.JOB) or self._target.is_leaderless
        )
        roles = ("all",) if has_no_role else ("all", "leader")
        for index, name in enumerate(
            [entry.nodes] if isinstance(entry.nodes, str) else entry.nodes
        ):
            self._known(where.at("nodes", index), name, *roles)
        if not entry.nodes:
            problems.add(where.at("nodes"), "the list of nodes is empty")
        self._suits(topic, entry)
        if entry.every < 0.01:
            problems.add(where.at("every"), "poll at most every 10ms")
        if entry.http and (paging := entry.http.paging) and paging.by != "token":
            countable = paging.rows or entry.items is None or entry.items.path is not None
            if entry.lines or not countable:
                message = "say in `rows` where a page's rows are in its JSON, before any filter"
                problems.add(paging.where.key_at(), message)
        nodes = self._target.members(entry.nodes)
        self._call(entry, nodes, self._common(nodes).union(values))

    def _suits(self, topic: topics.Topic, entry: Observation) -> None:
        problems, where = self._problems, entry.where
        for key in filter(where.has, fields(Observation)):
            if (takers := topics.taking(key)) and key not in topic.keys:
                problems.add(where.key_at(key), f"'{key}' is for {' and '.join(takers)} only")
        for raw, state in entry.states.items():
            if topic.states and state not in topic.states:
                problems.unknown(where.at("states", raw), "state", state, topic.states)
        if not topic.takes_own_fields:
            for name in entry.fields.keys() - topic.fields:
                problems.unknown(where.key_at("fields", name), "field", name, topic.fields)
        needs_format = topic.needs_format and not (entry.proc or entry.lines or entry.adapter)
        if topic.formats and (entry.format or needs_format) and entry.format not in topic.formats:
            formats = ", ".join(topic.formats)
            problems.add(where.key_at("format"), f"{topic.name} need a format: {formats}")

    def _operation(self, name: str, operation: Operation, kind: str | None) -> None:
        target = self._target
        steps = StepLinter(target, self._problems)
        if operation.nodes != "owner":
            steps.selector(operation.nodes, operation.where.at("nodes"))
        elif not target.lists_jobs and target.has_ledger:
            self._problems.add(operation.where.key_at(), "say in `nodes` whom to ask")
        if operation.stops:
            steps.selector(operation.stops, operation.where.at("stops"))
        if kind and (operation.undo or operation.stops):
            self._problems.add(operation.where.key_at(), f"a kind's {name} is no fault")
        elif operation.undo:
            self._undo(name, operation, operation.undo)
        nodes = target.callees(operation)
        if operation.http and (paging := operation.http.paging) and paging.by != "token":
            self._problems.add(paging.where.key_at(), "this would repeat the operation; remove it")
        if operation.token and name != LOGIN:
            self._problems.add(operation.where.key_at("token"), f"'token' is for {LOGIN} only")
        known = self._common(nodes) - ({LOGIN_TOKEN} if name == LOGIN else set())
        job = {*JOB_FIELDS, *target.job_values(kind)}
        if name != "submit":
            job |= {"id", "owner", "node", "attempt", "retries"}
            for entry in target.observe.entries("jobs"):
                job.update(entry.named_fields)
        elif not (
            operation.id
            or operation.adapter
            or "(?P<id>" in (operation.lines or "")
            or target.maps("jobs", "name")
            or not target.lists_jobs
        ):
            self._problems.add(
                operation.where.key_at(), "submit needs `id`, or jobs need the field `name`"
            )
        self._call(operation, nodes, known | {f"job.{field}" for field in job})

    def _undo(self, name: str, operation: Operation, undo: str) -> None:
        problems, where = self._problems, operation.where.at("undo")
        others = [each for each in self._target.operations if each not in (name, "submit", LOGIN)]
        if name in ("submit", LOGIN):
            problems.add(where, f"{name} cannot have an `undo`")
        elif operation.stops:
            problems.add(where, "an operation that `stops` nodes is undone by starting them")
        elif undo not in others:
            problems.unknown(where, "operation", undo, others)
        elif self._target.operations[undo].acts_on_a_job and not operation.acts_on_a_job:
            problems.add(where, f"'{undo}' acts on a job, and '{name}' on none")

    def _call(self, call: Call, nodes: list[str], placeholders: set[str]) -> None:
        problems, where = self._problems, call.where
        ways = [key for key in ("http", "exec", "adapter", "proc") if where.has(key)]
        if len(ways) != 1:
            problems.add(where.key_at(*ways[1:2]), "give exactly one of http, exec and adapter")
        for key in ("user", "input"):
            if where.has(key) and not where.has("exec"):
                problems.add(where.key_at(key), f"'{key}' goes with exec")
        self._directory(where.at("folder"), call.folder)
        if call.exec is not None and (not call.exec or isinstance(where.at("exec").value, str)):
            problems.add(where.at("exec"), "exec is a list of arguments, as in [ls, -l]")
        if not call.timeout:
            problems.add(where.at("timeout"), "a timeout of zero lets nothing through")
        if call.adapter:
            self._file(where.at("adapter"), re.sub(r":\w+$", "", call.adapter))
        if http := call.http:
            for node in nodes:
                if http.port not in (ports := self._target.nodes[node].ports):
                    problems.unknown(http.where.at("port"), f"port of {node}:", http.port, ports)
                    break
            if not http.path.startswith(("/", "${")):
                problems.add(http.where.at("path"), "a path starts with /")
            if http.json is not None and http.body is not None:
                problems.add(http.where.key_at("body"), "give json or body, not both")
            if http.paging:
                self._paging(http.paging)
        for key in ("http", "exec", "input", "user"):
            if where.has(key):
                self._placeholders(where.at(key), placeholders)
        for key, field in fields(type(call)).items():
            self._traps(where.at(key), getattr(call, field.name))

    def _paging(self, paging: Paging) -> None:
        by_token, where = paging.by == "token", paging.where
        if by_token and bool(paging.token) == bool(paging.header):
            self._problems.add(where.key_at(), "give one of token and header")
        for key in filter(
            where.has, ("first", "rows", "total") if by_token else ("token", "header")
        ):
            self._problems.add(where.key_at(key), f"'{key}' does not go with `by: {paging.by}`")

    def _traps(self, where: Where, value: Any) -> None:
        if isinstance(value, Expression):
            for trap in value.traps():
                self._problems.warn(where, trap)
        elif isinstance(value, dict):
            for key, item in value.items():
                self._traps(where.at(key), item)

    def _common(self, nodes: list[str]) -> set[str]:
        target = self._target
        names = {"node", *(f"port.{port}" for node in nodes for port in target.nodes[node].ports)}
        names |= {"python"} if target.compose else {"python", "dir.shared", "dir.node"}
        names |= {LOGIN_TOKEN} if LOGIN in target.operations else set()
        return names | ({"ledger.job"} if target.ledger else set())

    def _local(self, name: str) -> set[str]:
        return {"dir.shared", "dir.node"} | {
            f"peer.{peer}.{port}"
            for peer, node in self._target.nodes.items()
            for port in node.ports
            if peer != name
        }

    def _placeholders(self, where: Where, known: set[str]) -> None:
        nodes = (each for node in where.walk() for each in (node.key, node) if each)
        texts = (node for node in nodes if isinstance(node.value, str))
        for text in texts:
            for name in names_in(text.value):
                if name in known or name in self._params or re.fullmatch(r"env\.\w+", name):
                    continue
                if name == "ledger.job":
                    self._problems.add(text, "${ledger.job} needs `ledger: true`")
                else:
                    choices = chain(sorted(known), self._params)
                    self._problems.unknown(text, "placeholder", name, choices)
