"""This module guesses which nodes lead."""

import re
from typing import NamedTuple

from chaos.authoring.services import Service

_LEADS = (
    re.compile(r"control|ctl|master|primary|leader|manager|mgmt|coordinator|head(?!less)"),
    re.compile(r"server|(?<![a-z])api"),
    re.compile(r"sched"),
)
"""These patterns match the name of a leader, and the surest comes first."""
_STANDS_BY = re.compile(r"backup|standby")
_WORKS = re.compile(r"worker|agent|client|exec|runner|(?<!head)(?<!head[-_])node")


class Leaders(NamedTuple):
    names: list[str]
    guessed: bool
    """This is false if there was nothing to go by, so that the one name is only a stand-in."""


def guess_leaders(nodes: dict[str, Service]) -> Leaders:
    own = [name for name, service in nodes.items() if not service.is_database]
    able = [name for name in own if not _WORKS.search(name.lower())]
    for sign in _LEADS:
        if named := [name for name in able if sign.search(name.lower())]:
            standbys = [name for name in able if _STANDS_BY.search(name.lower())]
            return Leaders(list(dict.fromkeys(named + standbys)), guessed=True)
    if len(nodes) == 1:
        return Leaders(list(nodes), guessed=True)
    # With only workers beside it, a database is where the jobs are.
    choices = able or [name for name in nodes if name not in own] or own
    best = max(choices, key=lambda name: (nodes[name].api_is_known, "api" in nodes[name].ports))
    return Leaders([best], guessed=False)
