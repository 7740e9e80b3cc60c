"""Real goroutine dumps, from their text to a verdict."""

import re
from collections import Counter
from pathlib import Path

import pytest

from chaos.observe.answer import Answer, Unreadable
from chaos.observe.dumps import read_go
from chaos.observe.tasks import TasksReader
from chaos.spec.load import bare_scenario
from tests.checks.story import at, polls, quiet_point, story, tasks

CAPTURES = Path(__file__).parent / "captures"
YUNIKORN = bare_scenario("yunikorn", "captures", {}).target
NEEDS = {"vanished-task": {"need": YUNIKORN.checks.settings("vanished-task").need}}
NO_PUBLISHER = "vanished-task on controllers: leader lacks *(*EventPublisher).StartService*"
UNDER_LOAD = [f"healthy-load-{number}" for number in range(1, 6)]


def text(name):
    return (CAPTURES / f"{name}.txt").read_text()


def dump(name):
    """From now on the leader answers with this dump."""
    (entry,) = YUNIKORN.observe.entries("tasks")
    poll = TasksReader().read([(entry, Answer("ok", [text(f"yunikorn/{name}").encode()]))])
    return tasks("controller", **poll.groups)


def at_rest(*names):
    points = [quiet_point(number * 10, dump(name)) for number, name in enumerate(names)]
    return story(*points, polls(len(names) * 10), checks=NEEDS)


def leaked(history):
    """How many goroutines were gained, by the function that they are parked in."""
    return {
        finding.signature.rpartition("parked in ")[2].rpartition(").")[2]: counts[-1] - counts[0]
        for finding in history.findings
        if finding.check == "leak" and (counts := finding.evidence["counts"])
    }


def vanished(history):
    return [each for each in history.signatures if each.startswith("vanished-task")]


def test_healthy_load_leaks_nothing():
    history = story(
        quiet_point(0, dump("healthy-load-0-idle")),
        *(at(5 + second, dump(name)) for second, name in enumerate(UNDER_LOAD)),
        quiet_point(10, dump("healthy-load-6-quiesced")),
        checks=NEEDS,
    )
    assert history.is_quiet
    assert history.status("leak") == history.status("vanished-task") == "pass"


def test_scheduler_that_is_only_busy_in_the_leaks_frame_is_no_leak():
    assert all("notifyRMNewAllocation" in text(f"yunikorn/{name}") for name in UNDER_LOAD)
    history = at_rest("healthy-load-0-idle", *UNDER_LOAD)
    # The driver's own load generator is the one goroutine that the idle dump lacks.
    assert leaked(history) == {"main.main.func1": 1}


def test_one_restart_leaks_one_goroutine_and_loses_another():
    before, after = "one-restart-0-before", "one-restart-1-after"
    assert len(read_go(text(f"yunikorn/{before}"))) == len(read_go(text(f"yunikorn/{after}")))
    history = at_rest(before, after)
    assert leaked(history) == {"notifyRMAllocationReleased": 1}
    assert vanished(history) == [NO_PUBLISHER]


def test_twenty_restarts_leak_event_handlers_and_notifiers():
    history = at_rest("soak-0-baseline", "soak-1-after-20-restarts", "soak-2-five-minutes-later")
    assert leaked(history) == {
        "StartServiceWithPublisher.func2": 19,
        "notifyRMNewAllocation": 3,
        "notifyRMAllocationReleased": 2,
    }
    assert vanished(history) == [NO_PUBLISHER]


AWKWARD = {
    "main.(*Q[...]).Wait": "main.main",
    "main.deep": "main.main",
    **{f"main.main.func{number}": "main.main" for number in range(1, 6)},
    "main.main.func6": "time.goFunc",
    "main.main.func7.1": "main.main.func7",
}


@pytest.mark.parametrize("name", ["headers-debug2", "ancestors-debug2"])
def test_awkward_goroutines_are_each_read_once_and_the_dumping_one_is_left_out(name):
    found = read_go(text(f"go/{name}"))
    assert sorted((task.entry, task.creator) for task in found) == sorted(AWKWARD.items())
    assert all(task.frame == task.entry for task in found)


@pytest.mark.parametrize(
    ("profile", "full"),
    [
        ("go/headers-debug1", "go/headers-debug2"),
        ("yunikorn/soak-1-after-20-restarts-debug1", "yunikorn/soak-1-after-20-restarts"),
    ],
)
def test_both_formats_count_alike(profile, full):
    def census(name):
        found = read_go(text(name))
        return Counter((task.entry, task.frame) for task in found for _ in range(task.copies))

    assert census(profile) == census(full)


def test_large_program_is_read_whole_with_readable_names():
    found = read_go(text("go/kube-apiserver-debug2"))
    frames = {task.group: task.frame for task in found}
    assert len(found) == 56  # And one that printed the dump.
    assert frames["main.main"] == "server.preparedGenericAPIServer.RunWithContext"
    assert "klog.(*flushDaemon).run.func1 created by klog.(*flushDaemon).run" in frames


def test_our_own_request_leaves_no_goroutine_in_the_count():
    for path in (CAPTURES / "yunikorn").iterdir():
        assert not [task.group for task in read_go(path.read_text()) if "net/http" in task.group]


def test_windows_line_ends_change_nothing():
    whole = text("go/headers-debug2")
    assert read_go(whole.replace("\n", "\r\n")) == read_go(whole)


@pytest.mark.parametrize(
    ("name", "cut_after"),
    [
        ("headers-debug2", "goroutine 20 [chan rec"),
        ("headers-debug2", "main.main.func2()\n"),
        ("headers-debug1", "hazards/main.go:55\n"),
    ],
)
def test_dump_that_is_cut_off_is_unknown(name, cut_after):
    head, found, _ = text(f"go/{name}").partition(cut_after)
    with pytest.raises(Unreadable, match="cut off"):
        read_go(head + found)


def test_error_page_is_not_a_dump_with_no_goroutines():
    with pytest.raises(Unreadable, match="not a goroutine dump"):
        read_go("404 page not found\n")


def goroutine(header, *functions, creator="main.main"):
    frames = "".join(f"{each}(0x1)\n\t/src/a.go:7 +0x1d\n" for each in functions)
    return f"{header}\n{frames}created by {creator} in goroutine 1\n\t/src/a.go:3 +0x2b\n"


PLAIN = goroutine("goroutine 2 [select]:", "main.serve")


@pytest.mark.parametrize(
    "header",
    [
        "goroutine 5 [select] {job: 7}:",
        'goroutine 5 [chan receive, 3 minutes] {job: "a]: {b}", queue: main}:',
        'goroutine 5 [select labels:{"job": "7"}]:',
        "goroutine 5 gp=0xc000002380 m=nil [select (leaked)] {job: 7}:",
    ],
)
def test_labels_do_not_hide_a_goroutine(header):
    found = read_go(f"{PLAIN}\n{goroutine(header, 'main.notify')}")
    assert [task.entry for task in found] == ["main.serve", "main.notify"]


@pytest.mark.parametrize("header", ["goroutine 5 <select>", "task 5 [select]:"])
def test_stack_that_cannot_be_read_is_refused_and_not_dropped(header):
    with pytest.raises(Unreadable, match=re.escape(f"cannot be read: {header}")):
        read_go(f"{PLAIN}\n{goroutine(header, 'main.notify')}")


@pytest.mark.parametrize("gap", ["", "\n", "\n\n"])
def test_title_and_blank_lines_change_nothing(gap):
    assert read_go(f"Stacks at noon\n{gap}{PLAIN}{gap}{PLAIN}{gap}") == read_go(PLAIN) * 2


@pytest.mark.parametrize(
    "wrappers",
    [
        ["sync.(*WaitGroup).Go.func1"],
        ["golang.org/x/sync/errgroup.(*Group).Go.func1"],
        ["golang.org/x/sync/errgroup.(*Group).TryGo.func1"],
        ["golang.org/x/sync/errgroup.(*Group).add.func1"],
        ["runtime/pprof.Do", "main.main.gowrap1"],
    ],
)
def test_entry_is_the_function_that_a_pool_was_given(wrappers):
    functions = ["main.wait", "main.notify", *wrappers]
    frames = "".join(f"#\t0x4a\t{each}+0x1d\t/src/a.go:7\n" for each in functions)
    profile = f"goroutine profile: total 1\n1 @ 0x4a\n{frames}"
    for form in (goroutine("goroutine 5 [select]:", *functions), profile):
        assert [(task.entry, task.frame) for task in read_go(form)] == [
            ("main.notify", "main.wait")
        ]


def test_goroutine_that_is_only_in_its_wrapper_is_named_after_it():
    (task,) = read_go(goroutine("goroutine 5 [runnable]:", "sync.(*WaitGroup).Go.func1"))
    assert task.entry == "sync.(*WaitGroup).Go.func1"
