"""The user's JMESPath selects something for too long."""

from collections.abc import Iterator
from typing import Any

from chaos.checks.base import PartCrashed
from chaos.checks.custom import Check, Violation
from chaos.spec.checks import Rule
from chaos.spec.patterns import truthy
from chaos.spec.text import one_line


class RuleCheck(Check):
    def __init__(self, name: str, rule: Rule) -> None:
        self._name, self._rule = name, rule
        self._crashed = False

    def look(self, cluster: dict[str, Any]) -> Iterator[Violation]:
        try:
            selected = None if self._crashed else self._rule.never.search(cluster)
        except (ValueError, TypeError) as error:
            self._crashed = True
            raise PartCrashed(f"the rule {self._name}: {one_line(str(error))}") from None
        if truthy(selected):
            items = selected if isinstance(selected, list) else [selected]
            for subject in dict.fromkeys(_subject(item) for item in items if truthy(item)):
                yield Violation(subject, f"breaks the rule {self._name}")


def _subject(item: Any) -> str:
    if isinstance(item, dict) and "id" in item:
        return f"job {item['id']}"
    if isinstance(item, dict) and "name" in item:
        return f"worker {item['name']}"
    return item if isinstance(item, str) else "the cluster"
