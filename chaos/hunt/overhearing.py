"""This module notes the messages and syncs of one round, for the census of a job's life."""

from itertools import permutations
from typing import NamedTuple

from chaos.cluster.base import Messages, Syncs
from chaos.faults.traps import need_of
from chaos.history.points import Message
from chaos.run.stage import Stage
from chaos.spec.steps import Wait

_MOST = 50_000


class Overheard(NamedTuple):
    messages: list[tuple[float, Message]] = []
    """The messages are in order, each with its time."""
    unread: list[str] = []
    """These links carried something that has no points."""
    escaped: list[str] = []
    """These connections may have had points, and went round the relay."""
    had_syncs: bool = False
    """If true, some node's syncs stood in for a link that has no points."""


class Overhearing:
    def __init__(self, stage: Stage) -> None:
        assert isinstance(stage.cluster, Messages)
        self._stage, self._links = stage, stage.cluster.relayed_links
        self._messages: list[tuple[float, Message]] = []
        self._syncing = self._nodes_with_no_names()
        stage.injector.traps.overhear(self._hear, self._syncing)

    def _nodes_with_no_names(self) -> list[str]:
        """These nodes' syncs stand in for messages. A database's would only repeat its commits."""
        cluster, links = self._stage.cluster, self._links()
        read = {end for pair in links for end in pair}
        read -= {end for pair, unread in links.items() if unread for end in pair}
        return [
            node
            for node in cluster.target.victims("all")
            if isinstance(cluster, Syncs)
            and node not in read
            and not cluster.refusal(need_of(Wait(sync="after", nodes=node), cluster.target))
        ]

    def _hear(self, message: Message) -> None:
        if len(self._messages) < _MOST:
            self._messages.append((self._stage.recorder.now(), message))

    def end(self) -> Overheard:
        cluster = self._stage.cluster
        self._stage.injector.traps.overhear(None, [])
        links, group_of = self._links().items(), cluster.target.group_of
        unread = [f"{group_of(a)} to {group_of(b)}: {what}" for (a, b), what in links if what]
        escaped = []
        pairs = permutations([*cluster.target.nodes, *cluster.services()], 2)
        for way in cluster.bypasses(filter(cluster.needs.relays, pairs)):
            if way.is_unlisted:
                escaped.append(
                    f"connections to {way.listener}:{way.port} went round the relay; "
                    "add that port to the node's `ports` or the service's `expose`"
                )
            else:
                unread.append(f"{group_of(way.opener)} to {way.listener}:{way.port}: it is direct")
        return Overheard(self._messages, unread, escaped, bool(self._syncing and unread))
