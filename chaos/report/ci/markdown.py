"""This module writes a summary for a CI job's page."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from chaos.history.result import PASS, VIOLATION, Result, worst
from chaos.report.stories.story import stories_of
from chaos.report.stories.story_text import story_lines
from chaos.report.wording.accounting import delivery_cells
from chaos.report.wording.comparison import compare
from chaos.report.wording.outcome import fails_the_run, outcome, reason
from chaos.report.wording.words import describe_doubt, doubts_of, duration_of, replay_command
from chaos.spec.text import one_line, plural

# Together these stay below the 1 MiB at which GitHub drops a step's whole summary.
_TABLE_BYTES, _DETAIL_BYTES = 300_000, 600_000
_STORIES = 10
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#!$@]|:(?=\S)|(?<=www)\.")


def markdown_summary(results: list[Result], notes: Sequence[str] = ()) -> str:
    if not results:
        return "## schedchaos: no experiment ran\n"
    ordered = sorted(results, key=lambda result: (result.exit == PASS, result.exit != VIOLATION))
    notable = (result for result in ordered if _has_details(result))
    parts = [
        f"## {_sign(worst([each.exit for each in results]))} schedchaos: {_totals(results)}\n\n",
        *_within(_TABLE_BYTES // 3, _comparison(results)),
        "| | Experiment | Verdict | Why | Faults "
        "| Never finished | Twice | Wrong end | Time | Seed |\n",
        "|-|-|-|-|-:|-:|-:|-:|-:|-:|\n",
        *_within(_TABLE_BYTES, map(_row, ordered)),
        _block(one_line(note, 500) for note in notes[:60]) if notes else "",
        *_within(_DETAIL_BYTES, (block for result in notable for block in _details(result))),
    ]
    return "".join(parts)


def _within(budget: int, blocks: Iterable[str]) -> Iterator[str]:
    for block in blocks:
        budget -= len(block.encode())
        if budget < 0:
            yield "\nThe rest is left out for lack of room. See the stored runs.\n"
            return
        yield block


def _comparison(results: list[Result]) -> Iterator[str]:
    if (comparison := compare(results)) is None:
        return
    yield f"| Experiment | {' | '.join(map(_text, comparison.variants))} |\n"
    yield f"|-|{'-|' * len(comparison.variants)}\n"
    for name, cells in comparison.rows.items():
        texts = [f"**{cell.verdicts}**: {cell.jobs}" if cell else "not run" for cell in cells]
        yield f"| {' | '.join([_text(name), *texts])} |\n"
    yield "\n"


def _sign(status: int) -> str:
    return {PASS: "✅", VIOLATION: "❌"}.get(status, "⚠️")


def _totals(results: list[Result]) -> str:
    counts = Counter(
        {PASS: "passed", VIOLATION: "failed"}.get(r.exit, "inconclusive") for r in results
    )
    words = ("failed", "inconclusive", "passed")
    return ", ".join(f"{counts[word]:,} {word}" for word in words if counts[word])


def _row(result: Result) -> str:
    effective = sum(fault.effective for fault in result.faults)
    cells = [
        _sign(result.exit),
        _text(result.title),
        outcome(result),
        _text(reason(result)),
        f"{effective:,}"
        + (f" of {len(result.faults):,}" if effective < len(result.faults) else ""),
        *delivery_cells(result),
        duration_of(result),
        str(result.seed),
    ]
    return f"| {' | '.join(cells)} |\n"


def _has_details(result: Result) -> bool:
    idle_waiver = any(waiver.status != "used" for waiver in result.waivers)
    doubts = result.doubts or result.waived_doubts
    return bool(result.exit != PASS or result.findings or doubts or idle_waiver)


def _details(result: Result) -> Iterator[str]:
    yield f"\n### {_text(result.title)}, seed {result.seed}: {outcome(result)}\n"
    notes = [f"expect: {line}" for line in result.unmet]
    notes += [f"doubt: {describe_doubt(doubt)}" for doubt in doubts_of(result)]
    notes += [f"waived doubt: {describe_doubt(doubt)}" for doubt in result.waived_doubts]
    notes += [f"{w.status} waiver: {w.match}" for w in result.waivers if w.status != "used"]
    if notes:
        yield _block(one_line(note, 500) for note in notes[:60])
    stories = stories_of(result)
    for story in stories[:_STORIES]:
        finding = story.finding
        title = f"**{_text(finding.check)}** on {_text(finding.node or 'the cluster')}"
        body = _block(story_lines(story))
        if fails_the_run(result, finding) and not story.follows:
            yield f"\n{title}\n{body}"
        else:
            excuse = "waived" if finding.waived else "expected"
            why = "probably the same cause" if fails_the_run(result, finding) else excuse
            yield f"\n{title}, {why}\n\n<details><summary>Its story</summary>\n{body}\n</details>\n"
    if len(stories) > _STORIES:
        yield f"\nThe run's report has {plural(len(stories) - _STORIES, 'more finding')}.\n"
    if result.path:
        yield _block([replay_command(result)], "sh")


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text, 200))


def _block(lines: Iterable[str], language: str = "text") -> str:
    body = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"\n{fence}{language}\n{body}\n{fence}\n"
