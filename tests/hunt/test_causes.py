"""How findings with one signature are sorted into causes, with made-up hits and misses."""

from types import SimpleNamespace

from chaos.history.result import Finding
from chaos.hunt.causes import Causes
from chaos.hunt.explain import Circumstances
from chaos.hunt.leads import Leads
from chaos.hunt.log import HuntLog, Settings
from chaos.search.reproduction import Candidate
from chaos.spec import steps as s
from tests.hunt.exploring import strategy_for

KILL, PAUSE, SUBMIT = s.Kill(nodes="w1"), s.Pause(nodes="w1"), s.Submit()


def test_confirmed_cause_does_not_give_way_to_a_guess_that_comes_to_nothing(tmp_path):
    chosen, strategy = strategy_for()
    settings = Settings("fake", 1, 600, 2, (1, 1), tmp_path, tmp_path / "found", None)
    log = HuntLog(chosen, settings, SimpleNamespace(say=lambda *_: None))
    log.open(strategy)
    leads = Leads(log)
    causes = Causes(chosen, strategy.writer, leads, log, lambda _: lambda _: chosen)

    def found(steps, workload):
        job = f"job {len(steps)}"
        finding = Finding("lost-job", None, job, 1, 0, "", "lost-job", evidence={"job": {}})
        how = Circumstances(Candidate(steps, workload), tmp_path, is_plain=True)
        causes.note_finding(finding, how)
        return list(leads)[-1]

    def attempt(lead, shown, times):
        for _ in range(times):
            if each := lead.reproduction.upcoming():
                lead.reproduction.begin(each)
                lead.reproduction.note(each, shown)
                leads.review(lead)

    attempt(found([KILL], chosen.workload), "hit", 9)
    plainer = found([PAUSE, SUBMIT, KILL], chosen.workload.turned_off())
    attempt(plainer, "hit", 4)
    guess = found([PAUSE, SUBMIT], chosen.workload.turned_off())
    attempt(plainer, "hit", 9)
    attempt(guess, "miss", 9)
    (cause,) = log.record.live_causes
    assert (cause.hits, len(cause.steps), len(list(tmp_path.glob("found/*")))) == (6, 3, 1)
