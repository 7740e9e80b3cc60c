"""Both runtimes make the same faults, as the nodes themselves experience them."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from chaos.cluster.base import HEALTHY, ClusterError, Link, NoAnswer
from chaos.cluster.lines import LineSplitter
from tests.cluster.pair import PEERS, RUNTIMES, running_pair
from tests.command import eventually

OUT, BACK = ("a", "b"), ("b", "a")
on_both = pytest.mark.parametrize("pair", RUNTIMES, indirect=True)
on_compose = pytest.mark.parametrize("pair", RUNTIMES[1:], indirect=True)
pytestmark = pytest.mark.xdist_group("contract")


@pytest.fixture(scope="module")
def pair(request, tmp_path_factory):
    with running_pair(request.param, tmp_path_factory.mktemp("pair")) as pair:
        yield pair


@pytest.fixture(autouse=True)
def healthy_before_and_after(pair):
    eventually(pair.works)
    pair.heard.clear()
    yield
    pair.cluster.set_links({})
    assert pair.cluster.measure_links([OUT, BACK]) == {OUT: HEALTHY, BACK: HEALTHY}
    eventually(pair.works)


@on_both
def test_a_silent_cut_hangs_one_way_only(pair):
    pair.cluster.set_links({OUT: Link("drop")})
    assert pair.cluster.measure_links([OUT, BACK]) == {OUT: Link("drop"), BACK: HEALTHY}
    assert "timed out" in pair.dial("a", timeout=0.5)["error"]
    assert pair.dial("b")["error"] == ""


@on_both
def test_a_reset_is_an_error_and_no_timeout(pair):
    pair.cluster.set_links({OUT: Link("reset")})
    error = pair.dial("a")["error"]
    assert "Connection" in error or "RemoteDisconnected" in error
    assert pair.dial("b")["error"] == ""


@on_both
def test_latency_delays_each_way(pair):
    pair.cluster.set_links({OUT: Link(delay=0.4)})
    assert pair.cluster.measure_links([OUT]) == {OUT: Link(delay=0.4)}
    assert pair.slow_dial(0.8)


@on_compose
def test_a_loss_drops_its_share_of_one_link_s_packets(pair):
    pair.cluster.set_links({OUT: Link(loss=0.3)})
    assert pair.cluster.measure_links([OUT, BACK]) == {OUT: Link(loss=0.3), BACK: HEALTHY}
    before = pair.cluster.lost([OUT]), pair.cluster.lost([BACK])
    arrived = {}
    for node, peer in PEERS.items():
        pair.ask(peer, "/catch")
        pair.ask(node, "/volley")
        arrived[peer] = pair.ask(peer, "/caught")
    assert 90 < arrived["b"] < 190  # Of 200: seven standard deviations each way.
    assert arrived["a"] == 200
    assert pair.cluster.lost([OUT]) == before[0] + 200 - arrived["b"]
    assert pair.cluster.lost([BACK]) == before[1]


@pytest.fixture
def connected(pair):
    """a holds a connection to b, through the proxy."""
    before, _ = pair.traffic(proxied=True)
    eventually(lambda: not pair.dial("a")["error"] and pair.traffic(proxied=True)[0] > before)
    assert pair.ask("a", "/connect")["error"] == ""
    yield
    pair.cluster.set_links({})
    pair.ask("a", "/close")
    # A peer whose end was not told of a reset learns of it by writing.
    eventually(lambda: not pair.ask("b", "/holding") or not pair.ask("b", "/reply"))


@on_both
@pytest.mark.parametrize("link", [Link("drop"), Link("reset"), Link(delay=0.1)])
def test_a_fault_on_an_idle_link_meets_no_traffic(pair, link):
    before = pair.traffic(), pair.traffic(proxied=True)
    pair.cluster.set_links({OUT: link, BACK: link})
    pair.cluster.measure_links([OUT, BACK])
    pair.cluster.check()
    pair.ask("a", "/bytes?count=1000")
    assert (pair.traffic(), pair.traffic(proxied=True)) == before


@on_both
@pytest.mark.parametrize("proxied", [False, True])
@pytest.mark.parametrize(("node", "path"), [("a", "/send"), ("b", "/reply")])
def test_data_on_an_old_connection_counts_for_its_opener(pair, connected, node, path, proxied):
    out, back = pair.traffic(proxied)
    pair.ask(node, path)
    eventually(lambda: pair.traffic(proxied)[0] > out, 10)
    assert pair.traffic(proxied)[1] == back


@on_both
@pytest.mark.parametrize(("node", "path"), [("a", "/send"), ("b", "/reply")])
def test_data_that_a_cut_drops_is_traffic(pair, connected, node, path):
    pair.cluster.set_links({OUT: Link("drop")})
    before, _ = pair.traffic()
    pair.ask(node, path)
    assert eventually(lambda: pair.traffic()[0] > before, 10)


@on_both
def test_a_heal_leaves_a_connection_whole_and_says_how_long_it_stays_silent(pair, connected):
    pair.cluster.set_links({OUT: Link("drop")})
    pair.ask("a", "/send")
    time.sleep(1.7)  # TCP's third try is lost by now, and its fourth comes after about 3 s.
    assert pair.ask("b", "/heard") == 0
    pair.cluster.set_links({})
    time.sleep(backoff := pair.cluster.backoff([OUT]))
    assert backoff < 4
    assert eventually(lambda: pair.ask("b", "/heard") == 1, 0.3 if backoff else 1)
    assert pair.ask("a", "/send")["error"] == ""
    assert eventually(lambda: pair.ask("b", "/heard") == 2)
    assert pair.cluster.backoff([OUT]) == 0


@on_both
def test_an_attempt_that_outlasts_a_cut_connects_through_the_proxy(pair, connected):
    pair.cluster.set_links({OUT: Link("drop")})
    before, _ = pair.traffic()
    with ThreadPoolExecutor(1) as pool:
        dialled = pool.submit(pair.dial, "a")
        eventually(lambda: pair.traffic()[0] > before)
        proxied, _ = pair.traffic(proxied=True)
        pair.cluster.set_links({OUT: Link(delay=0.1)})
        assert dialled.result()["error"] == ""
    assert pair.traffic(proxied=True)[0] > proxied


@on_both
def test_closing_a_connection_is_no_traffic(pair, connected):
    before = pair.traffic()
    pair.ask("a", "/close")
    eventually(lambda: not pair.ask("b", "/holding"))
    assert pair.traffic() == before


@on_both
def test_an_open_connection_that_a_reset_breaks_is_traffic(pair, connected):
    before, _ = pair.traffic()
    pair.cluster.set_links({OUT: Link("reset")})
    assert pair.traffic()[0] > before


@on_both
@pytest.mark.parametrize("cut", ["drop", "reset"])
def test_an_attempt_on_a_cut_link_is_traffic_that_passes_no_proxy(pair, cut):
    pair.cluster.set_links({OUT: Link(cut)})
    proxied = pair.traffic(proxied=True)
    for _ in range(2):
        out, back = pair.traffic()
        assert pair.dial("a", timeout=0.3)["error"]
        assert pair.traffic()[0] > out
        assert pair.traffic()[1] == back
    assert pair.traffic(proxied=True) == proxied


@on_both
def test_a_reset_refuses_connections(pair):
    pair.cluster.set_links({OUT: Link("reset")})
    pair.dial("a")
    assert "Refused" in pair.ask("a", "/knock")["error"]
    assert pair.cluster.measure_links([OUT]) == {OUT: Link("reset")}


@on_both
def test_a_dead_peer_looks_dead_under_a_reset_and_keeps_its_counts(pair):
    before = pair.traffic()
    pair.cluster.kill("b")
    pair.cluster.set_links({OUT: Link("reset")})
    after = pair.traffic()
    error = pair.ask("a", "/knock")["error"]
    pair.cluster.start("b")
    assert "Refused" in error
    assert after == before


@on_compose
def test_a_datagram_is_traffic_that_passes_no_proxy(pair):
    (out, back), proxied = pair.traffic(), pair.traffic(proxied=True)
    pair.ask("a", "/datagram")
    assert (pair.traffic(), pair.traffic(proxied=True)) == ((out + 1, back), proxied)


@pytest.mark.parametrize("pair", RUNTIMES[:1], indirect=True)
def test_a_link_whose_port_was_taken_measures_as_refusing(pair):
    pair.cluster.set_links({OUT: Link("reset")})
    pair.dial("a")
    eventually(lambda: "Refused" in pair.ask("a", "/knock")["error"])
    host, port = pair.cluster.lookup("a", "peer.b.api").split(":")
    with socket.create_server((host, int(port))):
        with pytest.raises(ClusterError, match="the proxy failed"):
            pair.cluster.set_links({})
        assert pair.cluster.measure_links([OUT]) == {OUT: Link("reset")}


@on_both
def test_bandwidth_limits_a_transfer(pair):
    pair.cluster.set_links({OUT: Link(rate=50)})
    assert pair.slow_dial(1.5, size=100_000)


@on_both
def test_a_killed_peer_refuses_and_comes_back(pair):
    pair.cluster.kill("b")
    assert (pair.heard, pair.cluster.status("b")) == ([("b", 137)], "down")
    assert eventually(lambda: "Refused" in pair.dial("a")["error"])
    pair.cluster.start("b")
    assert eventually(lambda: ("b", "listening") in pair.heard)
    assert pair.heard.count(("b", "listening")) == 1


@on_both
def test_a_stop_lets_the_node_end_itself(pair):
    pair.cluster.stop("b", 30)
    assert pair.heard == [("b", 7)]
    pair.cluster.start("b")


@on_both
def test_a_paused_node_is_silent_until_resumed(pair):
    pair.cluster.pause("b")
    assert pair.cluster.status("b") == "paused"
    assert "timed out" in pair.dial("a", timeout=0.5)["error"]
    pair.cluster.resume("b")
    assert (pair.cluster.status("b"), pair.heard) == ("up", [])


@on_both
def test_resuming_a_node_that_is_not_paused_changes_nothing(pair):
    pair.cluster.resume("b")
    assert pair.cluster.status("b") == "up"
    pair.cluster.kill("b")
    pair.cluster.resume("b")
    assert pair.cluster.status("b") == "down"
    pair.cluster.start("b")


@on_both
def test_a_paused_node_can_be_killed(pair):
    pair.cluster.pause("b")
    pair.cluster.kill("b")
    pair.cluster.start("b")
    assert pair.cluster.status("b") == "up"


@on_both
def test_a_signal_reaches_the_main_process(pair):
    pair.cluster.signal("a", "SIGHUP")
    assert eventually(lambda: ("a", "reloaded") in pair.heard)


@on_both
def test_the_end_of_a_long_line_is_heard(pair):
    pair.ask("a", "/say?text=x&times=200000")
    pair.ask("a", "/say?text=panic%0A&times=1")
    assert eventually(lambda: any(line.endswith("xpanic") for _, line in pair.heard))


@on_both
def test_a_log_that_cannot_be_delivered_is_a_doubt_and_spares_the_node(pair, monkeypatch):
    def fail(*_):
        raise ValueError("no room")

    with monkeypatch.context() as patch:
        patch.setattr(LineSplitter, "feed", fail)
        assert pair.ask("a", "/say?text=line%0A&times=200000")["error"] == ""
        eventually(lambda: pair.heard)
    assert pair.heard == [("doubt", "the log of a broke: ValueError('no room')")]
    pair.cluster.kill("a")
    pair.cluster.start("a")


@on_compose
def test_a_log_that_ends_before_its_node_is_a_doubt(pair):
    pair.cluster._nodes["a"]._log._stream.hang_up()
    assert eventually(lambda: pair.heard) == [("doubt", "the log of a ended while the node ran")]
    pair.cluster.kill("a")
    pair.cluster.start("a")


@on_both
def test_arguments_and_input_stay_text(pair):
    hostile = "$(echo x) `id` ; 'q' \"\n*"
    assert pair.cluster.exec("a", ["printf", "%s", hostile], 30).stdout.decode() == hostile
    assert pair.cluster.exec("a", ["cat"], 30, stdin=hostile).stdout.decode() == hostile
    assert pair.cluster.exec("a", ["sh", "-c", "echo no >&2; exit 3"], 30) == (3, b"", b"no\n")
    assert pair.cluster.exec("a", ["no-such-command"], 30).status == 127


@on_both
def test_a_command_that_never_ends_is_cut_off(pair):
    with pytest.raises(NoAnswer, match="no answer within"):
        pair.cluster.exec("a", ["sleep", "600"], 0.3)
    with pytest.raises(NoAnswer, match="over the limit"):
        pair.cluster.exec("a", ["cat", "/dev/zero"], 120)


@on_both
def test_all_nodes_write_one_ledger(pair):
    offset = len(pair.cluster.read_ledger(0))
    for node in PEERS:
        script = pair.cluster.lookup(node, "ledger.job")
        assert pair.cluster.exec(node, [script, "j", "0.1", "5"], 30).status == 5
    lines = [line.split() for line in pair.cluster.read_ledger(offset).decode().splitlines()]
    assert [(kind, node) for kind, _, _, node in lines if kind != "beat"] == [
        *(("start", "a"), ("end", "a"), ("start", "b"), ("end", "b"))
    ]


@on_both
@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        ("ulimit -f 0; ./job j 0", "a job could not write to it"),
        ("rm ledger", "its file was removed"),
        ("rm ledger; ./job j 0", "truncated or replaced"),
        (": >ledger", "truncated or replaced"),
        ("echo >ledger; for i in 1 2 3 4 5 6 7 8 9; do ./job other 0; done", "truncated"),
        ("chmod -x job", "cannot be run"),
    ],
)
def test_a_damaged_ledger_is_not_trusted(pair, damage, complaint):
    def in_its_folder(script):
        job = pair.cluster.lookup("a", "ledger.job")
        return pair.cluster.exec("a", ["sh", "-c", f'cd "${{0%/*}}"; {script}', job], 30).status

    assert in_its_folder("./job j 0 && cp -p ledger saved") == 0
    offset = len(pair.cluster.read_ledger(0))
    assert pair.cluster.read_ledger(offset) == b""
    try:
        assert in_its_folder(damage) == 0
        with pytest.raises(ClusterError, match=complaint):
            pair.cluster.read_ledger(offset)
    finally:
        in_its_folder("mv saved ledger; chmod +x job; : >writes/all-succeeded")


@on_compose
def test_a_job_of_another_user_writes_the_ledger_or_says_that_it_cannot(pair):
    job, offset = ["/schedchaos/job", "j", "0"], len(pair.cluster.read_ledger(0))
    pair.cluster.exec("a", job, 30, user="nobody")
    assert pair.cluster.read_ledger(offset).startswith(b"start j ")
    pair.cluster.exec("a", ["chmod", "644", "/schedchaos/ledger"], 30)
    try:
        assert pair.cluster.exec("a", job, 30, user="nobody").status == 0
        with pytest.raises(ClusterError, match="a job could not write to it"):
            pair.cluster.read_ledger(offset)
    finally:
        mend = "cd /schedchaos; chmod 666 ledger; : >writes/all-succeeded"
        pair.cluster.exec("a", ["sh", "-c", mend], 30)


@on_compose
def test_a_throttled_node_computes_slowly(pair):
    pair.cluster.throttle("a", 0.1)
    assert pair.cluster.throttled("a") == 0.1
    assert pair.ask("a", "/spin")["seconds"] > 1.2
    pair.cluster.throttle("a", None)
    assert pair.cluster.throttled("a") is None


@on_compose
def test_a_full_disk_refuses_writes_until_it_is_freed(pair):
    pair.cluster.set_disk("a", "/data", full=True)
    assert pair.cluster.disk_is_full("a", "/data")
    assert "No space left" in pair.ask("a", "/write?file=/data/file")["error"]
    pair.cluster.set_disk("a", "/data", full=False)
    assert pair.ask("a", "/write?file=/data/file")["error"] == ""
