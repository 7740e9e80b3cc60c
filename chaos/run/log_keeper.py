"""The keeper takes the nodes' lines at once, and stores and searches them in the background."""

from collections import deque
from collections.abc import Callable
from functools import partial

from chaos.history.events import Doubted, Logged
from chaos.history.journal import Journal
from chaos.observe.secrets import Secrets
from chaos.run.consumer import Consumer
from chaos.run.log_feed import LogFeed
from chaos.spec.patterns import PatternTooSlow
from chaos.spec.scenario import Scenario
from chaos.store.forbidden import Forbidden, excerpt
from chaos.store.logs import NodeLog

_MOST_WAITING = 256 << 20
_LINE_OVERHEAD = 64
_TAIL = 12


class LogKeeper:
    def __init__(
        self,
        journal: Journal,
        files: dict[str, NodeLog],
        secrets: Secrets,
        scenario: Scenario,
        on_error: Callable[[Exception], None],
    ) -> None:
        self._journal, self._files, self._secrets = journal, files, secrets
        self.feed = LogFeed(journal.clock)
        self.onlooker: Callable[[float, str, str], None] | None = None
        """The onlooker gets the time, node and text of what is stored."""
        self._forbidden = Forbidden(scenario)
        self._consumer = Consumer(journal.clock.true, on_error)
        self._tails = {node: deque[str](maxlen=_TAIL) for node in files}
        # Two counters with one writer each for a node, so that neither needs a lock.
        self._taken, self._done = dict.fromkeys(files, 0), dict.fromkeys(files, 0)
        self._flooded: set[str] = set()
        self._closed = False

    def add(self, node: str, lines: list[str]) -> None:
        now = self._journal.now()
        # A fault may be waiting for one of these, so that comes before anything else.
        self.feed.add(now, node, lines)
        self._tails[node].extend(lines[-_TAIL:])
        if self._closed:
            return
        if sum(self._taken.values()) - sum(self._done.values()) < _MOST_WAITING:
            size = sum(map(len, lines)) + _LINE_OVERHEAD * len(lines)
            self._taken[node] += size
            self._consumer.put(partial(self._keep, now, node, lines, size))
        elif node not in self._flooded:
            self._flooded.add(node)
            said = f"{node} logged faster than we could follow, and some of its lines were dropped"
            self._journal.record(Doubted(said, "unread", node))

    def last_lines(self, node: str) -> list[str]:
        return [self._secrets.hide(line) for line in list(self._tails[node])]

    def pin(self) -> None:
        self._for_each_file(NodeLog.pin)

    def flush(self) -> None:
        self._for_each_file(NodeLog.flush)

    def drain(self) -> None:
        self._consumer.drain()

    def close(self) -> None:
        self._for_each_file(NodeLog.close)
        self._closed = True
        self._consumer.drain()
        self._consumer.close()

    def _for_each_file(self, work: Callable[[NodeLog], None]) -> None:
        if not self._closed:
            for file in self._files.values():
                self._consumer.put(partial(work, file))

    def _keep(self, at: float, node: str, lines: list[str], size: int) -> None:
        self._done[node] += size
        try:
            for line, start, patterns in self._forbidden.find(lines):
                self._journal.record(Logged(node, self._excerpt(line, start), patterns))
        except PatternTooSlow as error:
            self._journal.record(Doubted(f"`forbid` was given up: {error}", "unread", node))
        self._files[node].write(at, text := self._secrets.hide("\n".join(lines)))
        if self.onlooker:
            self.onlooker(at, node, text)

    def _excerpt(self, line: str, start: int) -> str:
        # Hidden first, or shortening could leave half a secret.
        return excerpt(self._secrets.hide(line), len(self._secrets.hide(line[:start])))
