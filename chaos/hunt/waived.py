"""This module keeps track of the waived findings that a hunt meets."""

from collections import defaultdict

from chaos.hunt.likeness import faults_in_words, includes
from chaos.hunt.log import HuntLog
from chaos.search.edits import Steps, fault_count
from chaos.spec.target import Target


class Waived:
    """A waiver hides any bug with its signature, so the user is told what else leads to it."""

    def __init__(self, target: Target, log: HuntLog) -> None:
        self._target, self._log = target, log
        self._ways: dict[str, list[Steps]] = defaultdict(list)

    def note(self, signature: str, way: Steps) -> None:
        record, known = self._log.record, self._ways[signature]
        if signature not in record.waived:
            record.waived.append(signature)
            self._log.say(f"found {signature}, which is waived", "yellow")
        if fault_count(way) and not any(includes(way, x, self._target) for x in known):
            known.append(way)
            record.waived_after.setdefault(signature, []).append(faults_in_words(way))
