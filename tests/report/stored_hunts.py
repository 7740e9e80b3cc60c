"""A hunt's folder, made from stored runs and an invented record."""

from msgspec.structs import replace

from chaos.history import events as e
from chaos.store.hunt import Cause, HuntRecord, MomentRow, write_record
from tests.report import stored_runs as runs

TEXT = f"# Shows </pre><b>this</b>.\n{runs.EXPERIMENT}"
SPENT = {"starting": 60.0, "searching": 420.0, "explaining": 210.0, "ending": 30.0}


def record(**fields):
    plain = HuntRecord(
        name="hunt-reference", target="reference", runtime="local", seed=3, date=runs.DATE, exit=0
    )
    searched = replace(
        plain,
        seconds=360.0,
        searched_until=270.0,
        rounds={"probe": 20, "aimed": 12, "explaining": 5},
        spent=SPENT,
        discoveries=[3.0 + n**2 for n in range(13)],
        moments=[MomentRow('scheduler logs "saving"', "about every 4s", 3, 8, 0.25)],
    )
    return replace(searched, **fields)


def never_started(**fields):
    nothing = {"rounds": {}, "moments": [], "discoveries": [], "searched_until": 0, "spent": {}}
    return record(exit=3, why_no_search="the cluster did not start", **nothing | fields)


def store(folder, hunt):
    folder.mkdir(parents=True, exist_ok=True)
    write_record(folder, hunt)
    return hunt


def with_two_causes(folder):
    """Both show in one run, whose report has their cards in the other order."""
    runs.inconclusive(folder, seed=1)
    runs.failing(folder, seed=2)
    events = list(runs.requeue(stuck=True, ids=("41",)))
    events.insert(-1, e.NodeDown("backup", 1, t=10))
    run, result = runs.store(folder, events, seed=3)
    first, second = result.findings
    measured = Cause([second.signature], "of another job", 40.0, run.path.name, hits=4, runs=6)
    causes = [
        replace(measured, file="found/it's here.yaml", text=TEXT, spent=150.0),
        Cause([first.signature], first.summary, 200.0, run.path.name, spent=60.0),
    ]
    causes[1] = replace(causes[1], file="found/b.yaml", text=TEXT, remark="no time was left")
    return store(folder, record(exit=1, causes=causes)), result
