"""This check finds what the user's JMESPath selects for too long."""

from collections.abc import Iterator
from typing import Any

from chaos.checks.invariants.custom import SnapshotInvariant, Violation
from chaos.checks.symptoms.symptom import Reading
from chaos.history.result import Doubt
from chaos.history.snapshot import Scene
from chaos.history.state import State
from chaos.spec.checks import Checks
from chaos.spec.patterns import truthy
from chaos.spec.settings import Rule
from chaos.spec.text import one_line

# Keys that are ours, and that are there only once there is a job, a run or a worker to have them.
_OUR_KEYS = {
    *("id", "name", "state", "raw", "views", "transitions", "at"),
    *("runs", "job", "started_at", "heard_at", "finished", "allocated"),
}
_OPTIONAL = ("node", "attempt", "retries")
"""Every job has these keys, but they are null for ever unless the target maps them."""


class Rules(SnapshotInvariant):
    settings: dict[str, Rule]

    def __init__(self, settings: Any, state: State, checks: Checks) -> None:
        super().__init__(settings, state, checks)
        self._given_up: set[str] = set()
        mapped = [key for key in _OPTIONAL if state.target.maps("jobs", key)]
        known = {*_OUR_KEYS, *mapped, *state.nodes}
        self._names = {title: rule.never.names for title, rule in self.settings.items()}
        self._unseen = {title: names - known for title, names in self._names.items()}
        """Each rule looks up these keys, which no snapshot has had yet."""

    def grace(self) -> float:
        return max(rule.for_ for rule in self.settings.values())

    def carry_over(self, earlier: "Rules") -> None:
        super().carry_over(earlier)
        self._given_up, self._unseen = earlier._given_up, earlier._unseen

    def look(self, scene: Scene, read_at: dict[str, float]) -> list[Reading | Doubt]:
        answers: list[Reading | Doubt] = []
        live = scene.as_data(scene.jobs.values())
        if any(self._unseen.values()):
            keys = set(_keys_in(live))
            self._unseen = {title: names - keys for title, names in self._unseen.items()}
        for title in self.settings:
            if title in self._given_up:
                continue
            try:
                answers.append(self._read(title, scene, live, read_at))
            except (ValueError, TypeError) as error:
                self._given_up.add(title)
                self.broken = f"the rule {title}: {one_line(str(error))}"
                crash = Doubt("internal", f"the check rules crashed: {self.broken}")
                answers += [Reading(title), crash]
        return answers

    def _read(
        self, title: str, scene: Scene, live: dict[str, Any], read_at: dict[str, float]
    ) -> Reading:
        rule, sightings = self.settings[title], self.sightings(title, scene)
        cluster = live if len(sightings) == len(scene.jobs) else scene.as_data(sightings.values())
        subjects = _subjects(rule.never.search(cluster))
        finished = {key: each for key, each in sightings.items() if each.job.seen_final}
        # Such as a count of failed jobs, which would be gone by the time the cluster is calm.
        rests_on_finished = (
            any(not subject.startswith("job ") for subject in subjects)
            and truthy(rule.never.search(scene.as_data(finished.values())))
            and not truthy(rule.never.search(scene.as_data([])))
        )
        topics = {"jobs", *self._names[title]} & read_at.keys()
        return self.reading(
            title,
            [Violation(subject, f"breaks the rule {title}") for subject in subjects],
            scene,
            min(read_at[topic] for topic in topics),
            rule.for_,
            finished if rests_on_finished else (),
        )

    def doubts(self) -> Iterator[Doubt]:
        for title, names in self._unseen.items():
            if names and self.examined and title not in self._given_up:
                said = f"the rule {title} looks up '{min(names)}', which nothing in this run had"
                yield Doubt("unexercised", said)


def _keys_in(data: Any) -> Iterator[str]:
    if isinstance(data, dict):
        yield from (key for key, value in data.items() if value is not None or key not in _OPTIONAL)
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from _keys_in(item)


def _subjects(selected: Any) -> list[str]:
    items = selected if isinstance(selected, list) else [selected]
    return list(dict.fromkeys(_subject(item) for item in items if truthy(item)))


def _subject(item: Any) -> str:
    if isinstance(item, dict) and "id" in item:
        return f"job {item['id']}"
    if isinstance(item, dict) and "name" in item:
        return f"worker {item['name']}"
    if isinstance(item, dict) and "job" in item:
        return f"job {item['job']}"
    return item if isinstance(item, str) else "the cluster"
