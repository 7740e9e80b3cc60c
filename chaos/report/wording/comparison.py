"""This module builds the table of experiments by variants."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from chaos.history.result import Result, Verdict
from chaos.spec.placeholders import as_text

_GRAVITY: tuple[Verdict, ...] = ("fail", "inconclusive", "pass")


class Cell(NamedTuple):
    """A cell has the runs of one experiment in one variant, the gravest first."""

    results: list[Result]

    @property
    def verdict(self) -> Verdict:
        return self.results[0].verdict

    @property
    def verdicts(self) -> str:
        counts = Counter(result.verdict for result in self.results)
        if len(self.results) == 1:
            return self.verdict
        return ", ".join(f"{count} {verdict}" for verdict, count in counts.items())

    @property
    def jobs(self) -> str:
        """Sums the jobs over the runs that got as far as their steps."""
        counts = [x.deliveries for x in self.results if x.deliveries and x.ready_at is not None]
        if not counts:
            return "no jobs"
        repeats = [each.finished_twice for each in counts if each.finished_twice is not None]
        wrong = [each.wrong_end for each in counts if each.wrong_end is not None]
        return ", ".join(
            [
                f"{sum(each.never_finished for each in counts):,} lost",
                f"{sum(repeats):,} repeated" if repeats else "repeats not seen",
                f"{sum(wrong):,} shown wrongly" if wrong else "statuses not seen",
            ]
        )


class Comparison(NamedTuple):
    variants: list[str]
    rows: dict[str, list[Cell | None]]
    """Each experiment has a row, with a place for each variant."""


def compare(results: Iterable[Result]) -> Comparison | None:
    """Returns None if no run is of a variant."""
    varied = [result for result in results if result.variant]
    apart = params_apart(varied, lambda each: (each.experiment, each.target, each.variant))
    targets = Counter(name for name, _ in {(each.experiment, each.target) for each in varied})
    cells: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in varied:
        notes = [result.target if targets[result.experiment] > 1 else "", apart(result)]
        note = ", ".join(filter(None, notes))
        cells[result.experiment + (f" ({note})" if note else "")][result.variant].append(result)
    variants = list(dict.fromkeys(result.variant for result in varied))
    rows = {name: [_cell(row[each]) for each in variants] for name, row in cells.items()}
    return Comparison(variants, rows) if varied else None


def _cell(results: list[Result]) -> Cell | None:
    return Cell(sorted(results, key=lambda x: _GRAVITY.index(x.verdict))) if results else None


def params_apart(
    results: Iterable[Result], group: Callable[[Result], Hashable]
) -> Callable[[Result], str]:
    """Gives the params in which a run differs from some other run of its group."""
    values: dict[Hashable, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for result in results:
        for name, value in result.params.items():
            values[group(result)][name].add(as_text(value))

    def apart(result: Result) -> str:
        seen = values[group(result)]
        params = sorted(result.params.items())
        return ", ".join(f"{name}={as_text(x)}" for name, x in params if len(seen[name]) > 1)

    return apart
