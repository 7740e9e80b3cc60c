"""This module decides when a node that was started again is back."""

from collections.abc import Callable

from chaos.history.ticket import Ticket
from chaos.history.views import Views
from chaos.history.workers import Workers

_COMPUTING = 3.0
"""A node may compute for so many true seconds as it starts."""


class Starts:
    def __init__(self, views: Views, workers: Workers) -> None:
        self._views, self._workers = views, workers
        self.unproven: dict[str, float] = {}
        """We ask these restarted nodes nothing, and each has until its time to start.

        A list of workers that still shows one up may not have noticed that it was gone.
        """

    def begin(self, node: str) -> None:
        views = self._views
        views.calm.starting[node] = deadline = views.now + views.start_timeout
        if not views.topics_of(node):
            self.unproven[node] = deadline

    def forget(self, node: str) -> None:
        self._views.calm.starting.pop(node, None)
        self.unproven.pop(node, None)

    def review(self, before_a_change: Callable[[], None]) -> None:
        calm, now = self._views.calm, self._views.now
        for node, deadline in list(self.unproven.items()):
            if now > deadline:
                del self.unproven[node]
            elif self._is_shown_away(node):
                before_a_change()
                calm.note_starting(node, self.unproven.pop(node), now)
        for node, deadline in list(calm.starting.items()):
            if now > deadline or self._has_answered(node):
                before_a_change()
                calm.note_started(node, now)

    def note_run(self, node: str, began_after: float) -> None:
        if node in self.unproven and began_after > self._views.nodes[node].up_since:
            del self.unproven[node]

    def note_success(self, ticket: Ticket) -> None:
        """A job that ran who knows where counts for every node."""
        for node in ticket.workers or list(self.unproven):
            self.note_run(node, ticket.asked_at)

    def _has_answered(self, name: str) -> bool:
        """A node that we ask nothing shows that it has started in the list of workers."""
        node = self._views.nodes[name]
        if topics := self._views.topics_of(name):
            return all(topic in node.last and node.last[topic].answered for topic in topics)
        if name not in self._workers.listed:
            # At speed, the same computing takes more of the cluster's time than graces allow for.
            slowness = _COMPUTING * (self._views.speed - 1)
            return name not in self.unproven or self._views.now >= node.up_since + slowness
        return any(
            worker.name == name and worker.state != "down" and read_at >= node.up_since
            for worker, _, read_at in self._views.roster().listed
        )

    def _is_shown_away(self, name: str) -> bool:
        roster = self._views.roster()
        present = (each.name == name and each.state != "down" for each in roster.known)
        read = roster.read_at >= self._views.nodes[name].up_since
        return name in self._workers.listed and read and not any(present)
