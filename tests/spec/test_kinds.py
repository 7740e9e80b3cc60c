"""Kinds of job that make no sense are refused with their line, before anything starts."""

import pytest

from tests.spec.conftest import TARGET

FIELDS = "    fields: {name: name, tick: due}\n    states:"
FLOW = "flow: {children: {a: {}, b: {after: [a]}}}"


def declare(files, kinds, fields=FIELDS):
    files.write("target.yaml", TARGET.replace("    states:", fields) + f"kinds:\n  {kinds}\n")


@pytest.mark.parametrize(
    ("kinds", "said"),
    [
        ("flow: {children: {a: {after: [b]}, b: {after: [a]}}}", "go round: a after b after a"),
        ("flow: {children: {a: {after: [a]}}}", "go round: a after a"),
        ("flow: {children: {load: {}, b: {after: [laod]}}}", "did you mean 'load'?"),
        ("flow: {children: {'a b': {}}}", "a child's name"),
        ("flow: {children: 0}", "from 1 to 10,000 children"),
        ("flow: {children: 1000000000}", "from 1 to 10,000 children"),
        ("cron: {every: '*/5 * * * *'}", "duration"),
        ("cron: {every: 10ms}", "at least 1s apart"),
        ("cron: {every: 5s, children: 2}", "at most one of"),
        ("cron: {overlap: false}", "is for a periodic job"),
        ("cron: {every: 5s, standing: true, for: 1m}", "is not for a standing job"),
        ("cron: {every: 5s, standing: true, runtime: 6s}", "must end before the next"),
        ("web: {service: true, for: 0s}", "at zero"),
        ("web: {service: true, runtime: 5s}", "is not for a service"),
        ("big: {with: {cpus: 4}}", "does not use ${job.cpus}"),
        ("big: {with: {name: x}}", "is ours to fill"),
        ("flow: {children: {a: {after_any: [b]}, b: {after: [a]}}}", "go round"),
        ("flow: {children: {load: {}, b: {after_any: [laod]}}}", "did you mean 'load'?"),
        ("flow: {children: {load: {}, b: {fails_with: [laod]}}}", "did you mean 'load'?"),
        ("flow: {children: {a: {}, b: {after: [a], after_any: [a]}}}", "keep one of the two"),
        ("flow: {children: {a: {fails_with: [a]}}}", "cannot fail with itself"),
        ("flow: {tries: 1, children: {a: {retried: true}}}", "needs at least 2 tries"),
        ("plain: {tries: 0}", "above zero"),
        ("plain: {time_limit: 0s}", "above zero"),
        ("web: {service: true, time_limit: 5s}", "is not for a service"),
        ("plain: {children: 2}", "takes only `with`"),
    ],
)
def test_mistake_in_a_kind(files, kinds, said):
    declare(files, kinds)
    report = files.report()
    assert said in report
    assert f"target.yaml:{TARGET.count(chr(10)) + 3}:" in report


def test_periodic_job_needs_the_field_that_tells_its_ticks(files):
    declare(files, "cron: {every: 5s}", "    fields: {name: name}\n    states:")
    assert files.errors() == ["to follow 'cron', jobs need the field `tick`"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("steps: [{submit: {kind: flwo}}]", "did you mean 'flow'?"),
        ("steps: [settle]\nworkload: {kinds: {flwo: 1}}", "did you mean 'flow'?"),
        ("steps: [settle]\nworkload: {kinds: {flow: 0}}", "a weight above zero"),
        ("steps: [{submit: {with: {cpus: 2}}}]", "the target has no ${job.cpus}"),
        ("steps: [{submit: {kind: flow, as: f}}, {wait: {job: f.c, state: running}}]", "f.c"),
        ("steps: [{wait: {raw: RUNN}}]", "did you mean 'RUN'?"),
        ("steps: [{wait: {raw: RUN, state: pending}}]", "reads as running, not pending"),
        ("steps: [{assert: {state: running, optional: true}}]", "could not fail"),
    ],
)
def test_mistake_in_an_experiment(files, body, said):
    declare(files, FLOW)
    (error,) = files.errors(body)
    assert said in error


def test_target_that_handles_jobs_its_own_way_inherits_no_kinds_unless_it_asks(files):
    declare(files, FLOW)
    site = "version: 1\nextends: target.yaml\noperations: {cancel: {exec: [rm, '${job.id}']}}\n"
    experiment = b"version: 1\ntarget: site.yaml\nsteps: [settle]"
    files.write("site.yaml", site)
    older = files.load(experiment)
    assert (older.target.kinds, len(older.warnings)) == ({}, 1)
    files.write("site.yaml", site + "kinds: {}")
    assert list(files.load(experiment).target.kinds) == ["flow"]
