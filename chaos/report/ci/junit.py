"""JUnit XML has a suite for each run, with a case for the experiment and one for each check."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from chaos.history.result import PASS, VIOLATION, Result
from chaos.report.stories.story import Story, stories_of
from chaos.report.stories.story_text import story_lines
from chaos.report.wording.accounting import deliveries_of
from chaos.report.wording.outcome import fails_the_run, outcome, reason
from chaos.report.wording.words import describe_doubt, doubts_of, replay_command
from chaos.spec.text import one_line, printable

_STORIES = 20


class Case(NamedTuple):
    name: str
    mark: Literal["failure", "error", "skipped"] | None
    message: str
    text: str = ""


def junit_xml(
    results: list[Result],
    notes: Sequence[str] = (),
    points: Sequence[Case] = (),
    shard: tuple[int, int] = (1, 1),
) -> bytes:
    """`notes` are about all runs, and go with the first verdict. A sweep has `points` too."""
    root = Element("testsuites", name="schedchaos")
    # GitLab joins the files of parallel jobs, whose runs may share a name and a seed.
    suffix = f" (shard {shard[0]}/{shard[1]})" if shard[1] > 1 else ""
    for result, name in zip(results, _distinct_names(results), strict=True):
        root.append(_suite(result, name + suffix, () if len(root) else notes))
    if points:
        name = one_line(f"{results[0].target}: points") + suffix
        _fill(SubElement(root, "testsuite", name=name), name, points, 0)
    _count(root, sum(result.true_seconds for result in results))
    indent(root)
    xml: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"


def _distinct_names(results: list[Result]) -> Iterator[str]:
    """GitLab keeps one of the cases that share a name, which could hide a failing repeat."""
    runs = Counter(one_line(result.title) for result in results)
    seen: Counter[str] = Counter()
    for result in results:
        name = one_line(result.title)
        name += f" (seed {result.seed})" if runs[name] > 1 else ""
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} #{seen[name]}"


def _suite(result: Result, name: str, notes: Sequence[str]) -> Element:
    suite = Element("testsuite", name=name)
    if result.date:
        suite.set("timestamp", printable(result.date[:19]))
    properties = SubElement(suite, "properties")
    for key in (
        "target",
        "runtime",
        "seed",
        "verdict",
        "path",
        *["variant"] * bool(result.variant),
        *["speed"] * (result.speed > 1),
    ):
        SubElement(properties, "property", name=key, value=printable(str(getattr(result, key))))
    stories = stories_of(result)
    checks = [_check_case(result, check, stories) for check in result.checks]
    _fill(suite, name, [_experiment_case(result, notes), *checks], result.true_seconds)
    return suite


def _fill(suite: Element, name: str, cases: Sequence[Case], seconds: float) -> None:
    """The first case is given all the time."""
    for case in cases:
        # Jenkins reads the last dot of a class name as the end of its package.
        element = SubElement(suite, "testcase", classname=f"schedchaos.{name.replace('.', '_')}")
        element.set("name", one_line(case.name))
        element.set("time", f"{seconds if case is cases[0] else 0:.3f}")
        if case.mark:
            mark = SubElement(element, case.mark, message=one_line(case.message, 500))
            mark.text = printable(case.text or case.message)
        elif case.text:
            SubElement(element, "system-out").text = printable(case.text)
    _count(suite, seconds)
    suite.set("skipped", str(len(suite.findall(".//skipped"))))


def _count(element: Element, seconds: float) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
    element.set("time", f"{seconds:.3f}")


def _experiment_case(result: Result, notes: Sequence[str]) -> Case:
    message = f"{outcome(result)}: {reason(result)}"
    lines = [message, *(f"finding: {each.summary}" for each in result.violations[:_STORIES])]
    lines += [f"doubt: {describe_doubt(doubt)}" for doubt in doubts_of(result)]
    lines += [f"jobs: {counts}"] if (counts := deliveries_of(result)) else []
    text = "\n".join([*(one_line(line, 1000) for line in [*lines, *notes]), *_replay(result)])
    if result.exit == PASS:
        return Case("verdict", None, message, text)
    return Case("verdict", "failure" if result.exit == VIOLATION else "error", message, text)


def _check_case(result: Result, name: str, stories: list[Story]) -> Case:
    check = result.checks[name]
    own = [story for story in stories if story.finding.check == name]
    parts = ["\n".join(story_lines(story)) for story in own[:_STORIES]]
    parts += [f"... and {len(own) - _STORIES} more"] if len(own) > _STORIES else []
    text = "\n\n".join([*parts, *_replay(result)]) if own else check.note
    status = f"{check.status}: {check.note}" if check.note else check.status
    if failing := [story.finding for story in own if fails_the_run(result, story.finding)]:
        return Case(name, "failure", failing[0].summary, text)
    if result.exit == VIOLATION and name in result.missing:
        return Case(name, "failure", f"expected a finding, but {name} found nothing", text)
    if check.status == "crashed" and result.exit != PASS:
        return Case(name, "error", status)
    if check.status in ("off", "not applicable", "crashed"):
        return Case(name, "skipped", status)
    if result.exit not in (PASS, VIOLATION):
        # A check that found nothing in such a run has proved nothing.
        return Case(name, "error", f"inconclusive: {reason(result)}", text)
    if check.status == "not exercised":
        return Case(name, "skipped", status)
    return Case(name, None, status, text)


def _replay(result: Result) -> list[str]:
    return [f"replay: {replay_command(result)}"] if result.path else []
