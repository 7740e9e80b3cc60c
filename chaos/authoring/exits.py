"""This module reports the nodes that die while `probe` is at work, and what each last logged."""

from collections import Counter
from collections.abc import Iterator

from chaos.history import events as e
from chaos.history.state import Changes
from chaos.run.recorder import Recorder
from chaos.spec.text import plural

_PATIENCE = 2.0


class Exits:
    """Counts the nodes' exits, which would go unnoticed when a supervised node is restarted."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._counts: Counter[str] = Counter()
        self._at_the_start: Counter[str] = Counter()
        self._statuses: dict[str, int | None] = {}
        self._last_lines: dict[str, list[str]] = {}
        recorder.judge.onlooker = self._see

    def _see(self, event: e.Event, changes: Changes) -> None:
        if isinstance(event, e.NodeDown):
            self._counts[event.node] += 1
            self._statuses[event.node] = event.status
            self._last_lines.pop(event.node, None)
        elif isinstance(event, e.NodeUp) and event.node in self._counts:
            # By now the node's last life is all in the log, and its next has logged nothing.
            self._last_lines[event.node] = self._recorder.logs.last_lines(event.node)

    def note_started(self) -> None:
        """Notes the exits so far, since a sound node may exit until, say, its database is up."""
        with self._recorder.locked():
            self._at_the_start = self._counts.copy()

    def problems(self, *, every_one: bool) -> Iterator[str]:
        if every_one:
            # A call to a node can fail before even the engine knows that the node has exited.
            self._recorder.wait(lambda _: self._counts, _PATIENCE)
        self._recorder.logs.drain()
        with self._recorder.locked() as state:
            counts = self._counts.copy()
            down = {name for name, node in state.nodes.items() if not node.up}
        for node, count in counts.items():
            if every_one or node in down or count > self._at_the_start[node] + 1:
                lines = self._last_lines.get(node) or self._recorder.logs.last_lines(node)
                said = "".join(f"\n  | {line[:300]}" for line in lines or ["(it logged nothing)"])
                times, status = plural(count, "time"), self._statuses[node]
                yield f"{node} exited {times}, the last with status {status}:{said}"
