from chaos.history.points import Message
from chaos.hunt.census import Census


def life(names):
    return [Message("request", "workers", "redis", name) for name in names]


def points(lives, rests=()):
    census = Census()
    for kind, passes in lives.items():
        for names in passes:
            census.note_life(kind, life(names))
    for names in rests:
        census.note_rest(life(names))
    return [f"{x.kind} {x.message.name}{x.nth}" for x in census.points(list(lives))]


def test_a_point_comes_in_every_life():
    assert points({"plain": ["abxb", "abb", "aabby"]}) == ["plain a1", "plain b1", "plain b2"]


def test_only_what_comes_at_every_rest_is_left_out():
    assert points({"plain": ["abh"] * 3}, ["h", "ha", "hb"]) == ["plain a1", "plain b1"]


def test_one_rest_is_not_enough_to_leave_anything_out():
    assert points({"plain": ["a"] * 3}, ["a"]) == ["plain a1"]


def test_what_every_job_does_is_listed_once_and_the_rest_for_each_kind():
    lives = {"plain": ["a"], "chain": ["apa"], "chord": ["aapa"]}
    assert points(lives) == ["plain a1", "chain p1", "chain a2", "chord p1", "chord a3"]


def test_what_each_run_of_a_longer_job_does_is_not_listed_again():
    lives = {"plain": ["abc"], "chain": ["abccpabc"]}
    assert points(lives)[3:] == ["chain c2", "chain p1", "chain c3"]


def test_of_a_message_that_comes_often_the_first_few_and_the_last_are_points():
    assert points({"plain": ["a" * 20]}) == [f"plain a{n}" for n in (1, 2, 3, 4, 5, 20)]


def test_a_word_that_differs_from_job_to_job_is_masked():
    lives = [["LPOP q", f"POST /jobs/{id}/ack"] for id in ("abc", "xyz", "*")]
    assert points({"plain": lives}) == ["plain LPOP q1", "plain POST /jobs/…/ack1"]


def test_such_a_word_makes_no_point_of_what_comes_at_rest():
    beats = [[f"POST /beat/{id}"] for id in ("abc", "def", "ghi", "jkl", "mno")]
    assert points({"plain": beats[:3]}, beats[3:]) == []


def test_what_came_for_only_some_jobs_is_listed():
    census = Census()
    for names in ("ab", "a", "ah"):
        census.note_life("plain", life(names))
    census.note_rest(life("h"))
    assert census.irregular(["plain"]) == {*life("b")}


def test_an_idle_answer_is_suspected_only_if_no_point_brings_the_job():
    def suspects(*before):
        census = Census()
        for _ in range(3):
            census.note_life("plain", [idle, *before, *life(["done"])])
            census.note_rest([idle])
        return census.idle_answers_that_may_bring_the_job("plain", {"workers"})

    idle = Message("reply", "workers", "redis", "claim")
    assert (suspects(), suspects(idle._replace(name="claim (longer)"))) == ([idle], [])
