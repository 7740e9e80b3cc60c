"""This module runs a target's regular expressions on answers, under a time limit."""

import time
from typing import Any

from chaos.observe.answer import Answer, Unreadable
from chaos.spec.calls import Call, Observation
from chaos.spec.patterns import PatternTooSlow, Regex

ANSWER_SECONDS = 10.0


class LineMatcher:
    """Matches the lines of one answer under a shared time limit, since slow lines add up."""

    def __init__(self, pattern: Regex) -> None:
        self._pattern, self._spent = pattern, 0.0

    def groups(self, line: str) -> dict[str, Any] | None:
        began = time.thread_time()
        try:
            match = self._pattern.fullmatch(line)
        except PatternTooSlow as error:
            raise Unreadable(f"`lines` is too slow: {error}") from None
        self._spent += time.thread_time() - began
        if self._spent > ANSWER_SECONDS:
            raise Unreadable(f"`lines` is too slow: it took over {ANSWER_SECONDS:g}s on one answer")
        return match.groupdict() if match else None


def is_standby(call: Call, answer: Answer) -> bool:
    if not isinstance(call, Observation) or not call.standby:
        return False
    texts = (part.decode(errors="replace") for part in (*answer.pages, answer.stderr))
    try:
        return any(map(call.standby.search, texts))
    except PatternTooSlow as error:
        raise Unreadable(f"`standby` is too slow: {error}") from None
