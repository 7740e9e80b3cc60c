"""This module says how long TCP keeps a connection silent after its packets were dropped."""

import re
from collections.abc import Collection

LIST_TIMERS = "ss -Hatno"
_MARGIN = 0.25
"""This leaves time for the packet to arrive and be answered."""
_FIRST_WAIT, _LONGEST_WAIT = 1.0, 120.0
_TIMER = re.compile(r"timer:\((?:on|persist),([^,]*),(\d+)\)")
_TIME = re.compile(r"(?:(\d+)min)?(?:(\d+)(?:sec|\.))?(?:(\d+)(?:ms|sec))?")


def measured(sockets: str, addresses: Collection[str]) -> float:
    """Returns the time until the last socket sends a lost packet to these addresses again.

    Raises ValueError if `sockets`, the output of `LIST_TIMERS`, cannot be read.
    """
    waits = []
    for row in sockets.splitlines():
        state, _, _, _, peer, *_ = row.split()
        address = peer.rpartition(":")[0].strip("[]").removeprefix("::ffff:")
        timer = _TIMER.search(row)
        if timer and address in addresses and (int(timer[2]) or state.startswith("SYN")):
            waits.append(_seconds(timer[1]) + _MARGIN)
    return round(max(waits, default=0.0), 3)


def at_most(dropped_for: float) -> float:
    """Each wait is twice the last, so it is about as long as all those before it together."""
    return round(min(dropped_for + _FIRST_WAIT, _LONGEST_WAIT) + _MARGIN, 3)


def _seconds(text: str) -> float:
    """`ss` writes 5.012 s as `5.012ms` or `5.012sec`, and cuts off the fraction from 10 s on."""
    if (match := _TIME.fullmatch(text)) is None:
        raise ValueError(f"'{text}' is no time")
    minutes, seconds, milliseconds = (int(part or 0) for part in match.groups())
    whole = 60 * minutes + seconds
    return whole + (1 if whole >= 10 else milliseconds / 1000)
