"""A tick may be shown first by a node whose word does not count yet."""

from tests.checks.periodic import BEGINS, PERIODIC, tick
from tests.checks.story import ask, at, leads, polls, reads, story

BOTH = ("controller", "backup")


def ticks(seconds, nodes=BOTH):
    return [at(second, tick(second, nodes=nodes)) for second in seconds]


def test_tick_that_the_leader_had_no_time_to_show_counts_once_the_follower_leads():
    mute, takeover = at(14, reads("controller", "failed", "jobs")), at(16, leads("backup"))
    back = at(17, reads("controller", "ok", "jobs"))
    fired = ticks(range(3, 13, 3)) + ticks([15], ["backup"]) + ticks(range(18, 50, 3))
    told = story(BEGINS, *fired, mute, takeover, back, polls(until=49), target=PERIODIC)
    assert told.is_quiet


def test_old_tick_that_the_leader_never_listed_is_no_new_one_once_the_follower_leads():
    fired = ticks(range(3, 13, 3)) + ticks([15], ["backup"])
    cancel, takeover = at(16, ask("cancel", "p")), at(30, leads("backup"))
    told = story(BEGINS, *fired, cancel, takeover, polls(until=49), target=PERIODIC)
    assert told.is_quiet
