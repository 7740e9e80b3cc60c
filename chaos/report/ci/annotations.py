"""GitHub's workflow commands pin a message to a line of the experiment."""

import os
from pathlib import Path

from chaos.history.result import PASS, Result
from chaos.report.ci.source_lines import SourceLines
from chaos.report.stories.story import stories_of
from chaos.report.stories.story_text import story_lines
from chaos.report.wording.outcome import fails_the_run, reason
from chaos.report.wording.words import describe_doubt, doubts_of, replay_command
from chaos.spec.text import one_line, printable

_STORIES = 10  # GitHub shows no more than this many errors of a step.
_MESSAGE = 4000


def annotations(result: Result, experiment_file: Path | None) -> list[str]:
    """Returns the commands, which have an error exactly when the exit status is not 0."""
    idle_waivers = [waiver for waiver in result.waivers if waiver.status != "used"]
    if result.exit == PASS and not (result.findings or result.doubts or idle_waivers):
        return []
    file = _in_workspace(experiment_file)
    lines = SourceLines(experiment_file if file else None, result.seed)
    replay = ["", f"replay: {replay_command(result)}"] if result.path else []
    commands = []

    def add(level: str, line: int, title: str, message: list[str]) -> None:
        place = f"file={_property(file)},line={line}," if file else ""
        heading = _property(one_line(f"{result.title}: {title}", 200))
        text = printable("\n".join(message))[:_MESSAGE] + "\n".join(["", *replay])
        commands.append(f"::{level} {place}title={heading}::{_data(text)}")

    for story in stories_of(result)[:_STORIES]:
        finding = story.finding
        fault = story.cause.fault if story.cause else None
        line = lines.of_fault(fault) if fault else lines.of_steps()
        if fails_the_run(result, finding):
            add("error", line, finding.check, [*story_lines(story)])
        else:
            why = "waived" if finding.waived else "expected"
            add("notice", line, f"{finding.check}, {why}", [one_line(finding.summary, 500)])
    if result.unmet and result.exit != PASS:
        add("error", lines.of_key("expect"), "not as expected", result.unmet)
    if result.doubts:
        level = "warning" if result.exit == PASS else "error"
        title = "inconclusive" if result.verdict == "inconclusive" else "doubts"
        said = [one_line(describe_doubt(doubt), 500) for doubt in doubts_of(result)]
        add(level, lines.of_steps(), title, said)
    if result.exit != PASS and not any(each.startswith("::error") for each in commands):
        add("error", lines.of_steps(), result.verdict, [reason(result)])
    if idle_waivers:
        said = [one_line(f"{waiver.status}: {waiver.match}") for waiver in idle_waivers]
        add("warning", lines.of_key("waivers"), "waivers that cover nothing", said)
    return commands


def _in_workspace(file: Path | None) -> str:
    """GitHub wants a path from the repository's root. A file outside it has none."""
    root = Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve()
    if file is None or not file.resolve().is_relative_to(root):
        return ""
    return printable(file.resolve().relative_to(root).as_posix())


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
