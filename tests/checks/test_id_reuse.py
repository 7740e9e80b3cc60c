from tests.checks.story import OWNERS, at, partition, rebuild, row, story, submit

FIRST = at(0, submit("first", id="7"), controller={"first": row("succeeded", id="7")})


def test_id_that_is_given_out_again_is_reported_at_once_even_under_a_fault():
    history = story(FIRST, at(5, partition("scheduler"), submit("second", id="7")))
    assert history.signatures == ["id-reuse on controllers: an id is given twice"]
    assert history.subjects("id-reuse") == ["job 7"]


def test_fresh_id_is_fine():
    history = story(FIRST, at(5, submit("second", id="8")))
    assert history.is_quiet
    assert history.result.checks["id-reuse"].examined == 2


def test_each_owner_numbers_its_own_jobs():
    assert story(FIRST, at(5, submit("second", id="7", node="backup")), target=OWNERS).is_quiet
    assert story(FIRST, at(5, submit("second", id="7")), target=OWNERS).subjects("id-reuse") == [
        "job 7"
    ]


def test_rebuilt_cluster_numbers_afresh():
    assert story(FIRST, at(3, rebuild()), at(5, submit("second", id="7"))).is_quiet
