"""A rule that can never fire is refused, and no other is."""

import json
from contextlib import suppress
from random import Random

import pytest

from chaos.spec.lint_rules import lint_rules
from chaos.spec.patterns import Expression, truthy
from chaos.spec.problems import Problems
from chaos.spec.settings import Rule

JOBS = "    http: {port: api, path: /jobs}\n"
OWN_FIELDS = """\
  workers:
    exec: [shop, workers]
    lines: '(?P<name>\\w+) (?P<state>\\w+) (?P<capacity>\\d+)'
    states: {IDLE: up, GONE: down}
  jobs:
    fields: {queue: queue}
"""


@pytest.fixture
def shop(files):
    files.edit_target("  jobs:\n", OWN_FIELDS)
    return files


def with_rule(never):
    return f"steps: [settle]\nchecks:\n  rules:\n    r:\n      never: {json.dumps(never)}"


@pytest.mark.parametrize(
    ("never", "said"),
    [
        ("job[?state == 'lost']", "unknown key 'job'; did you mean 'jobs'?"),
        ("jobs[?stat == 'lost']", "field of a job: 'stat'; did you mean 'state'?"),
        ("jobs[?state == 'RUN']", "unknown state 'RUN'; did you mean 'running'?"),
        ("jobs[?'runing' == state].id", "did you mean 'running'?"),
        ("jobs[?raw == 'running']", "unknown raw state 'running'; did you mean 'RUN'?"),
        ("jobs[?raw == 'PENDING']", "did you mean 'PEND'?"),
        ("jobs[?state == 'running' && workers[?state == 'GONE']]", "did you mean 'down'?"),
        ("workers[?raw == 'down']", "did you mean 'GONE'?"),
        ("workers[?allocated > capacty]", "did you mean 'capacity'?"),
        ("length(jobs[?queu == 'a']) > `3`", "did you mean 'queue'?"),
        ("jobs[?contains(['RUN', 'PEND'], state)]", "did you mean 'running'?"),
        ("jobs[?contains(transitions[].state, 'RUN')]", "did you mean 'running'?"),
        ("jobs[?views.bakup.state == 'lost']", "unknown node 'bakup'; did you mean 'backup'?"),
        ("jobs[?views.*.stat | [0]]", "did you mean 'state'?"),
        ("jobs[].runs[] | [?finishd]", "did you mean 'finished'?"),
        ("sort_by(ledger, &started_at)[-1].nod", "did you mean 'node'?"),
        ("metrics.depth > `3`", "unknown node 'depth'"),
        ("leader == 'bakup'", "did you mean 'backup'?"),
        ("jobs.state == 'lost'", "did you mean '[].state'?"),
        ('jobs[?state == "running"].node.name', "field of a job: 'running'"),
    ],
)
def test_a_rule_that_can_never_fire_is_an_error(shop, never, said):
    report = shop.report(with_rule(never))
    assert "test.yaml:7:14: error: this rule can never fire: " in report
    assert said in report


@pytest.mark.parametrize(
    "never",
    [
        "jobs[?state == 'running' && workers[?state == 'down']]",
        "jobs[?raw == 'RUN' && queue.limits[0].name == 'RUN']",
        "jobs[?state == 'unknown' || starts_with(state, 'comp')]",
        "jobs[?transitions[?state == 'lost' && at > `3`] && length(runs[?!finished]) > `1`]",
        "jobs[?views.backup.state != state].{job: id, on: node} | [?on].job",
        "workers[?allocated > to_number(capacity)]",
        'metrics.*."any.name" | [?@ > `3`]',
        "ledger[?heard_at > started_at].job",
        "map(&merge(@, {mine: id}), jobs)[?mine]",
        "length(jobs[?state == 'lost'])",
    ],
)
def test_a_sound_rule_is_left_alone(shop, never):
    assert shop.load(with_rule(never)).warnings == []


@pytest.mark.parametrize(
    "never", ["jobs[?state != 'RUN']", "jobs[?!nod]", "jobs[?stat == 'x' || state == 'lost']"]
)
def test_a_mistake_in_a_rule_that_can_fire_is_a_warning(shop, never):
    (warning,) = shop.load(with_rule(never)).warnings
    assert "did you mean" in str(warning)


def test_an_adapters_fields_are_unknown_but_its_states_are_ours(files):
    files.write("shop.py", "")
    files.edit_target(JOBS, "    adapter: shop.py\n")
    assert files.load(with_rule("jobs[?whatever.it.is && runs.total]")).warnings == []
    assert "did you mean 'running'?" in files.report(with_rule("jobs[?state == 'RUN']"))


def test_a_targets_own_field_wins(files):
    assert "a list has no field 'total'" in files.report(with_rule("jobs[?runs.total]"))
    files.edit_target(JOBS, JOBS + "    fields: {runs: runs}\n")
    assert files.load(with_rule("jobs[?runs.total]")).warnings == []


def test_a_targets_rule_is_checked_too(files):
    files.edit_target("checks: {", "checks: {rules: {r: {never: 'jobs[?nod]'}}, ")
    assert "target.yaml:17:29: error: this rule can never fire" in files.report()


NAMES = ["jobs", "jobs", "workers", "state", "raw", "views", "backup", "queue", "id", "oops", "@"]
VALUES = ["'running'", "'RUN'", "'up'", "`0`", "`1`", "`null`", "`true`", "`[]`", '`{"id": [1]}`']
FORMS = [
    *("({})[?{}]", "jobs[?{}]", "({})[]", "({})[*].id", "({}).*", "({})[0]", "({})[:1]", "{} | {}"),
    *("({} == {})", "({} != {})", "({} > {})", "({} || {})", "({} && {})", "!({})", "[{}, {}]"),
    *("{{id: {}}}", "length({})", "contains({}, {})", "values({})", "map(&{}, {})", "sum({})"),
    *("max_by({}, &{})", "sort_by({}, &{})", "starts_with({}, {})", "not_null({}, {})", "max({})"),
]


def any_expression(random, depth):
    if not depth or random.random() < 0.25:
        return random.choice(NAMES if random.random() < 0.7 else VALUES)
    return random.choice(FORMS).format(*(any_expression(random, depth - 1) for _ in range(2)))


def test_no_rule_that_fires_is_refused(shop):
    target, random, fired, refused = shop.load().target, Random(1), set(), set()
    worker = {"name": "w", "state": "up", "raw": "IDLE", "jobs": ["1"], "allocated": 0}
    row = {"id": "1", "state": "running", "raw": "RUN", "queue": {"id": [0, 1]}}
    job = row | {"views": {"backup": row}, "workers": [worker]}
    clusters = [{"jobs": [job], "workers": [worker]}, {"jobs": [], "workers": []}]
    for _ in range(4000):
        never = Expression.parse(any_expression(random, 3))
        lint_rules([Rule(never)], target, problems := Problems())
        if any(not problem.warning for problem in problems):
            refused.add(never)
        for cluster in clusters:
            with suppress(ValueError, TypeError):
                if truthy(never.search(cluster)):
                    fired.add(never)
    assert min(len(fired), len(refused)) > 300
    assert fired & refused == set()
