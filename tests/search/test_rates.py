import pytest

from chaos.report.wording.rates import could_be_missed, hit_rate


@pytest.mark.parametrize(
    ("hits", "runs", "text"),
    [(6, 14, "6/14, 43%, 21-67%"), (0, 10, "0/10, 0%, 0-28%"), (30, 30, "30/30, 100%, 89-100%")],
)
def test_hit_rate(hits, runs, text):
    assert hit_rate(hits, runs) == text


def test_a_bug_that_could_be_missed_leaves_one_series_in_twenty_clean():
    assert (1 - could_be_missed(200)) ** 200 == pytest.approx(0.05)
