"""This module tells a story as plain lines, for the terminal, JUnit, Markdown and annotations."""

from collections.abc import Iterator

from chaos.report.stories.story import Story
from chaos.report.wording.repeats import name_rounds, name_subjects
from chaos.report.wording.words import clock, name_fault
from chaos.spec.text import one_line, plural, printable

_STACK, _SEQUELS = 12, 2


def verdict_on(story: Story) -> Iterator[tuple[str, str]]:
    """Yields what a reader wants first, each with its label."""
    yield "went wrong", f"at {clock(story.onset)}"
    cause = story.cause.told_from(story.onset) if story.cause else "no fault came before it"
    yield "likely cause", cause
    if story.sequels:
        named = [f"{name_fault(x)} at {clock(x.at)}" for x in story.sequels[:_SEQUELS]]
        more = len(story.sequels) - len(named)
        yield "followed by", "; ".join(named + [f"and {plural(more, 'more fault')}"] * bool(more))
    if other := story.precursor:
        yield "already wrong", f"since {clock(other.onset)}, {other.finding.signature}"
    if story.fate:
        yield "later", story.fate


def story_lines(story: Story, *, briefly: bool = False) -> Iterator[str]:
    """Yields printable lines, to go below a heading that names the check."""
    finding, evidence = story.finding, story.finding.evidence
    yield one_line(finding.summary, 500)
    if finding.count > 1:
        yield one_line(f"seen {plural(finding.count, 'time')}: {name_subjects(finding)}", 1000)
    if rounds := name_rounds(finding):
        yield one_line(f"in rounds: {rounds}")
    if finding.waived:
        yield one_line(f"waived: {evidence.get('waiver', '')}")
    yield from (one_line(f"{label}: {text}") for label, text in verdict_on(story))
    yield from (one_line(f"probably one cause with: {each.signature}") for each in story.kin[:5])
    if not briefly:
        yield from _details(story)
    yield one_line(f"signature: {finding.signature}", 500)


def _details(story: Story) -> Iterator[str]:
    yield ""
    yield from _table([(x.at, x.who, x.what, x.kind == "cause") for x in story.moments], ">")
    if story.left_out:
        yield f"left out: {story.left_out}"
    if stack := story.finding.evidence.get("stack"):
        yield from ("", "stack:")
        yield from (f"  {printable(line[:200])}" for line in stack.splitlines()[:_STACK])
    if lines := story.key_lines:
        key = f" (*: none like it {story.unlike})" if any(x.is_unusual for x in lines) else ""
        yield from ("", f"log lines{key}:")
        yield from _table([(x.at, x.node, x.text, x.is_unusual) for x in lines], "*")
    yield ""


def _table(rows: list[tuple[float, str, str, bool]], mark: str) -> Iterator[str]:
    width, digits = max(len(row[1]) for row in rows), max(len(clock(row[0])) for row in rows)
    for at, who, what, is_marked in rows:
        sign = mark if is_marked else " "
        yield f"{sign} {clock(at):>{digits}}  {printable(who):<{width}}  {one_line(what, 200)}"
