"""How findings with one signature are sorted into causes, with made-up hits and misses."""

from types import SimpleNamespace

import pytest

from chaos.history.result import Finding
from chaos.hunt.causes import Causes
from chaos.hunt.explain import Circumstances
from chaos.hunt.follow_ups import FollowUps
from chaos.hunt.leads import Leads
from chaos.hunt.likeness import faults_in_words
from chaos.hunt.log import HuntLog, Settings
from chaos.hunt.speed import Speed
from chaos.search.reproduction import Candidate
from chaos.spec import steps as s
from chaos.spec.units import Duration
from tests.hunt.exploring import strategy_for

KILL, PAUSE, SUBMIT = s.Kill(nodes="w1"), s.Pause(nodes="w1"), s.Submit()


class Sorting:
    def __init__(self, folder):
        self.folder = folder
        self.scenario, strategy = strategy_for()
        settings = Settings("fake", 1, 600, 2, (1, 1), folder, folder / "found", None)
        self.log = HuntLog(self.scenario, settings, SimpleNamespace(say=lambda *_: None))
        self.log.open(strategy)
        self.leads = Leads(self.log)
        self.causes = Causes(self.scenario, strategy.writer, self.leads, self.log, self._loader)

    def _loader(self, _):
        return lambda _: self.scenario

    def found(self, steps, workload):
        job = f"job {len(steps)}"
        finding = Finding("lost-job", None, job, 1, 0, "", "lost-job", evidence={"job": {}})
        how = Circumstances(Candidate(steps, workload), self.folder, is_plain=True)
        self.causes.note_finding(finding, how)
        return list(self.leads)[-1]

    def attempt(self, lead, shown, times):
        for _ in range(times):
            if each := lead.reproduction.upcoming():
                lead.reproduction.begin(each)
                lead.reproduction.note(each, shown)
                self.leads.review(lead)


@pytest.fixture
def hunt(tmp_path):
    return Sorting(tmp_path)


def test_confirmed_cause_does_not_give_way_to_a_guess_that_comes_to_nothing(hunt, tmp_path):
    workload = hunt.scenario.workload
    hunt.attempt(hunt.found([KILL], workload), "hit", 9)
    plainer = hunt.found([PAUSE, SUBMIT, KILL], workload.turned_off())
    hunt.attempt(plainer, "hit", 4)
    guess = hunt.found([PAUSE, SUBMIT], workload.turned_off())
    hunt.attempt(plainer, "hit", 9)
    hunt.attempt(guess, "miss", 9)
    (cause,) = hunt.log.record.live_causes
    assert (cause.hits, len(cause.steps), len(list(tmp_path.glob("found/*")))) == (6, 3, 1)


def test_a_fault_at_a_point_is_tried_again_before_any_guess(hunt):
    steps = [SUBMIT, s.Wait(reply="BRPOP"), KILL]
    lead = hunt.found(steps, hunt.scenario.workload.turned_off())
    hunt.attempt(lead, "miss", 2)
    hunt.attempt(lead, "hit", 9)
    (cause,) = hunt.log.record.live_causes
    assert (cause.hits, cause.runs, lead.reproduction.attempts) == (1, 3, 3)


def test_a_second_cause_at_a_point_gets_no_guess_that_leads_back_to_the_first(hunt):
    point, alone = [SUBMIT, s.Wait(reply="BRPOP")], hunt.scenario.workload.turned_off()
    hunt.attempt(hunt.found([*point, KILL], alone), "hit", 1)
    rare = hunt.found([s.Sleep(Duration.of(1)), *point, s.Disconnect()], alone)
    hunt.attempt(rare, "miss", 9)
    assert [(x.hits, x.runs) for x in hunt.log.record.live_causes] == [(1, 1), (0, 3)]
    assert hunt.log.record.live_causes[1].remark == "it did not show again in 3 tries"


def test_once_the_search_is_over_causes_are_confirmed_side_by_side(hunt, tmp_path):
    point, alone = [SUBMIT, s.Wait(reply="BRPOP")], hunt.scenario.workload.turned_off()
    leads = [hunt.found([*point, KILL], alone), hunt.found([SUBMIT, *point, PAUSE], alone)]
    follow_ups = FollowUps(hunt.leads, hunt.causes, hunt.log, tmp_path, Speed(hunt.log, 1))
    follow_ups.as_a_trial(first := follow_ups.due(paced=False))
    assert follow_ups.due(paced=True) is None
    follow_ups.as_a_trial(second := follow_ups.due(paced=False))
    assert ({first.lead, second.lead}, follow_ups.due(paced=False)) == (set(leads), None)


def test_an_operation_among_the_faults_is_named():
    assert faults_in_words([s.Do(operation="takeover"), KILL]) == "do takeover, kill w1"
