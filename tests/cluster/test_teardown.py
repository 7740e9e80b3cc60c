import pytest

from tests.cluster.pair import RUNTIMES, running_pair
from tests.command import eventually


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_what_was_logged_before_the_teardown_is_heard_and_raises_no_doubt(runtime, tmp_path):
    with running_pair(runtime, tmp_path) as pair:
        eventually(pair.works)
        pair.ask("a", "/say?text=line%0A&times=300000")
        pair.ask("a", "/say?text=panic%0A&times=1")
    assert pair.heard.count(("a", "line")) == 300_000
    assert pair.heard[-1] == ("a", "panic")
    assert {source for source, _ in pair.heard} == {"a", "b"}
