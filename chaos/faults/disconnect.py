"""The `disconnect` fault drops a held message and resets its connection."""

from typing import Self

from chaos.cluster.base import Hold, Messages
from chaos.cluster.needs import Need
from chaos.faults.base import Action, NoEffect, Sample, Tools
from chaos.faults.select import Picker
from chaos.spec.steps import Disconnect
from chaos.spec.target import Target


class DisconnectAction(Action):
    MAKES = Disconnect
    EXCLUSIVE = False
    is_undone_at_once = True
    hold: Hold

    @staticmethod
    def need(step: Disconnect) -> Need:
        return Need(step, Messages)

    @staticmethod
    def samples(target: Target) -> list[Sample]:
        """Offers nothing, since a disconnect needs a held message and cannot come at any time."""
        return []

    @classmethod
    def aim(cls, step: Disconnect, picker: Picker, tools: Tools) -> Self | None:
        if picker.held is None:
            return None
        message = picker.held.message
        nodes, others, services = ends_of(message.node, message.to, picker.state.target)
        action = cls(step, nodes, others, tools)
        action.services, action.hold = services, picker.held
        return action

    def apply(self) -> None:
        if not self.hold.drop():
            raise NoEffect("its connection had already been closed")


def ends_of(opener: str, listener: str, target: Target) -> tuple[list[str], list[str], list[str]]:
    """Sorts a link's two ends as a link fault does: near nodes, far nodes and services."""
    nodes = [end for end in (opener, listener) if end in target.nodes]
    return nodes[:1], nodes[1:], [end for end in (opener, listener) if end and end not in nodes]
