"""These are the closing words on a run, and on a series of runs."""

from collections import Counter
from collections.abc import Iterable

from rich import box
from rich.table import Table
from rich.text import Text

from chaos.history.result import Result
from chaos.report.console.terminal import Part, Terminal, styled
from chaos.report.stories.story import Story
from chaos.report.stories.story_text import story_lines
from chaos.report.wording.accounting import account_of_faults, account_of_jobs, what_it_cannot_show
from chaos.report.wording.comparison import Comparison
from chaos.report.wording.rates import could_be_missed, hit_rate
from chaos.report.wording.recovery import recovery_lines
from chaos.report.wording.words import describe_doubt, doubts_of, duration_of, replay_command
from chaos.spec.text import one_line, plural

VERDICT_STYLES = {"pass": "bold green", "fail": "bold red", "inconclusive": "bold magenta"}
_STORIES = 8


def headline(result: Result) -> list[Part]:
    expectation = ""
    if result.expect:
        expectation = ", as expected" if result.expected else ", not as expected"
    took = duration_of(result) if result.speed > 1 else f"{result.seconds:.1f}s"
    facts = f"seed {result.seed}, {result.runtime}, {took}{expectation}"
    verdict = (result.verdict.upper(), VERDICT_STYLES[result.verdict])
    return [verdict, " ", (one_line(result.title), "bold"), f" ({facts})"]


def print_summary(terminal: Terminal, result: Result, stories: list[Story]) -> None:
    say = terminal.say
    told: set[tuple[int, str]] = set()
    for story in stories[:_STORIES]:
        finding, job = story.finding, (story.cluster.number, story.finding.subject)
        place = f" on {finding.node}" if finding.node else ""
        say()
        say((finding.check, "bold yellow" if finding.waived else "bold red"), (place, "bold"))
        for line in story_lines(story, briefly=story.follows and job in told):
            say(f"  {line}".rstrip())
        told.add(job)
    if len(stories) > _STORIES:
        say(f"\n... and {plural(len(stories) - _STORIES, 'more finding')} in the report")
    say()
    say(*headline(result))
    for label, text in _facts(result):
        say((f"  {label:<10}", "dim"), text.replace("\n", "\n" + " " * 10))


def _facts(result: Result) -> Iterable[tuple[str, str]]:
    yield from (("doubt", describe_doubt(doubt)) for doubt in doubts_of(result))
    yield from (("waived", describe_doubt(doubt)) for doubt in result.waived_doubts)
    yield from (("expect", unmet) for unmet in result.unmet)
    for waiver in result.waivers:
        if waiver.status != "used":
            yield "waiver", f"{waiver.status}: {one_line(waiver.match)}"
    if result.ready_at is not None:
        for label, account in (("faults", account_of_faults), ("jobs", account_of_jobs)):
            sums, *details = account(result)
            yield label, sums
            yield from (("", detail) for detail in details)
        for number, line in enumerate(recovery_lines(result)):
            yield "" if number else "recovery", one_line(line)
        yield from _checks(result)
        if limits := what_it_cannot_show(result):
            yield "limits", limits
    if result.coverage.rounds:
        yield from _coverage(result)
    if result.path:
        yield "report", one_line(f"{result.path}/report.html", 1000)
    if result.findings:
        yield "replay", replay_command(result)


def _checks(result: Result) -> Iterable[tuple[str, str]]:
    def having(status: str) -> list[str]:
        return [name for name, check in result.checks.items() if check.status == status]

    parts = [f"{', '.join(having('fail'))} failed"] if having("fail") else []
    parts += [f"{', '.join(having('waived'))} waived"] if having("waived") else []
    parts.append(f"{len(having('pass'))} passed")
    for status in ("not exercised", "off"):
        parts += [f"{status}: {', '.join(having(status))}"] if having(status) else []
    if having("not applicable"):
        parts.append(f"{len(having('not applicable'))} not applicable")
    yield "checks", "; ".join(parts)


def _coverage(result: Result) -> Iterable[tuple[str, str]]:
    coverage = result.coverage
    counts = {
        "round": coverage.rounds,
        "failover": coverage.failovers,
        "requeue": coverage.requeues,
        "rebuild": coverage.rebuilds,
    }
    yield "soak", ", ".join(plural(count, noun) for noun, count in counts.items())
    for kind, roles in coverage.roles.items():
        met = ", ".join(f"{role} {count}" for role, count in roles.items())
        jobs = ", ".join(f"{s} {count}" for s, count in coverage.job_states.get(kind, {}).items())
        yield "", f"{kind}: {met}" + (f"; with jobs {jobs}" if jobs else "")
    if coverage.never:
        more = len(coverage.never) - 8
        yield "never", "; ".join(coverage.never[:8]) + (f"; and {more} more" if more > 0 else "")


def print_comparison(terminal: Terminal, comparison: Comparison) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in ("", *comparison.variants):
        table.add_column(Text(one_line(heading)), overflow="fold")
    for name, cells in comparison.rows.items():
        texts = (
            styled((cell.verdicts, VERDICT_STYLES[cell.verdict]), f"\n{cell.jobs}")
            if cell
            else Text("not run")
            for cell in cells
        )
        table.add_row(Text(one_line(name), "bold"), *texts)
    terminal.say()
    terminal.show(table)


def print_series(terminal: Terminal, results: list[Result], sought: Iterable[str] = ()) -> None:
    """Prints one experiment's hit rates. `sought` signatures are listed even if missed."""
    counted = [result for result in results if result.verdict != "inconclusive"]
    hits = Counter(dict.fromkeys(sought, 0))
    hits.update(finding.signature for result in counted for finding in result.findings)
    verdicts = Counter(result.verdict for result in results)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items())
    terminal.say()
    terminal.say((one_line(results[0].title), "bold"), f": {plural(len(results), 'run')}: {tally}")
    for signature, count in hits.most_common():
        terminal.say((f"  {hit_rate(count, len(counted)):<22}", "bold"), one_line(signature))
    if hits and len(counted) < len(results):
        terminal.say("  The rates leave out the inconclusive runs.")
    if counted and not any(hits.values()):
        terminal.say(
            f"  No finding in {plural(len(counted), 'run')}. A bug that shows in fewer than "
            f"{could_be_missed(len(counted)):.1%} of runs could have been missed (95% confidence)."
        )
