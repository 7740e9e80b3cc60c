"""From log lines to the few kinds of line that they are, each as a regular expression."""

import re
from typing import Any

_MOST_CHARACTERS, _MOST_WORDS, _MOST_GAPS = 400, 16, 5
_MOST_TEMPLATES = 2000
_EARLY_WORDS, _EARLY_BRANCHES, _LATE_BRANCHES = 3, 200, 12
"""A word that takes more forms than this in one place is a variable, though it has no digit."""

_WORD, _TEXT = "\0", "\1"
"""Stand for one variable word, and for any variable text."""
_CALENDAR = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun"
_UNPRINTABLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff\ufffd-\uffff]"
)
_LIST = re.compile(
    rf"\[secret\]|\[\]|\[[^][]*,[^][]*\]|\b(?:{_CALENDAR})\b(?=,? +(?:\d|{_CALENDAR}))"
)
# A quoted word is a value, unless it is a key or the message of a structured line.
_QUOTED = re.compile(r"""((?:msg|message|event)"?[=:] ?"[^"]*")|(?<=["'])[\w./@+-]+(?=["'](?!:))""")
_RUN = re.compile(r"[\w./:@+-]*\w")
_DIGIT = re.compile(r"\d")
_NEIGHBOURS = re.compile(r"[\0\1](?:[^\w\0\1]*[\0\1])+")
_EDGES = re.compile(r"^[\W_]+|[\s\0\1]+$")
_SPECIAL = re.compile(r"[\\.^$*+?{}\[\]|()]")


class Templates:
    """Masking does the work, so equal lines give equal templates in every process."""

    def __init__(self) -> None:
        self._tree: dict[str, Any] = {}
        self._known: dict[str, str] = {}

    def of(self, line: str) -> str | None:
        """None for a line with no words of its own."""
        masked = _masked(line[:_MOST_CHARACTERS], whole=len(line) <= _MOST_CHARACTERS)
        if (known := self._known.get(masked)) is not None:
            return known or None
        words = masked.split(" ")
        kept = self._admitted(words)
        text = _EDGES.sub("", " ".join(words[:kept]))
        pattern = _as_pattern(text) if sum(map(str.isalpha, text)) >= 3 else ""
        if kept == len(words) and len(self._known) < _MOST_TEMPLATES:
            self._known[masked] = pattern
        return pattern or None

    def _admitted(self, words: list[str]) -> int:
        """How many of the first words are part of the template."""
        branches, is_full = self._tree, len(self._known) >= _MOST_TEMPLATES
        for depth, word in enumerate(words):
            most = _EARLY_BRANCHES if depth < _EARLY_WORDS else _LATE_BRANCHES
            if word not in branches and (is_full or len(branches) >= most):
                return depth
            branches = branches.setdefault(word, {})
        return len(words)


def _masked(line: str, *, whole: bool) -> str:
    line = _LIST.sub(_TEXT, _UNPRINTABLE.sub(_TEXT, line if whole else line.rpartition(" ")[0]))
    line = _QUOTED.sub(lambda match: match[1] or _WORD, line)
    line = _RUN.sub(lambda match: _WORD if _DIGIT.search(match[0]) else match[0], line)
    line = _EDGES.sub("", _NEIGHBOURS.sub(_TEXT, line))
    pieces = re.split(r"([\0\1])", " ".join(line.split(" ")[:_MOST_WORDS]))
    return "".join(pieces[: 2 * _MOST_GAPS + 1])


def readable(template: str) -> str:
    """With an ellipsis for each variable part."""
    return re.sub(r"\\S\+|\.\*|\\(.)", lambda match: match[1] or "…", template)


def _as_pattern(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text).replace(_WORD, r"\S+").replace(_TEXT, ".*")
