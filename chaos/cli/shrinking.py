"""This module makes one `shrink`, from a stored run to a file."""

import itertools
import tempfile
from functools import partial
from pathlib import Path

from chaos.cluster.choose import choose_runtime
from chaos.cluster.registry import LOCAL
from chaos.history.result import INCONCLUSIVE, PASS
from chaos.report.console.terminal import Terminal
from chaos.report.wording.rates import hit_rate_comment
from chaos.run.interruption import catching_signals
from chaos.search.bench import Bench
from chaos.search.edits import fault_count
from chaos.search.replay import live_scenario
from chaos.search.reproduction import Candidate, Inquiry, Question, Quorum, Reproduction, proof
from chaos.search.shrink import shrink
from chaos.search.shrunk import as_handed_over, pick_finding, starting_points, write_experiment
from chaos.spec.problems import BadInput
from chaos.spec.text import one_line, plural
from chaos.store.hunt import telling_run
from chaos.store.stored import StoredRun

_UNMEASURED = "The finding showed while shrinking, but its hit rate was not measured."
_MEASURE, _PROOFS = Quorum(1, 12, 1), 4
_UNFINISHED = "Shrinking did not get to its end, so a smaller experiment may exist."


def shrink_run(
    path: Path,
    output: Path | None,
    budget: float,
    signature: str | None,
    jobs: int | None,
    runtime: str | None,
    speed: int | None,
    target: str | None,
) -> int:
    stored, terminal = StoredRun(telling_run(path, signature)), Terminal()
    result = stored.result()
    finding, scenario = pick_finding(result, signature), live_scenario(stored, target, {})
    runtime = choose_runtime(scenario, runtime or result.runtime)[0]
    file = output or _unused(f"{result.experiment.replace('/', '-')}-shrunk")
    if file.is_dir() or not file.resolve().parent.is_dir():
        raise BadInput.saying(f"cannot write {file}: it is not a file in a folder that exists")
    write = partial(write_experiment, scenario, finding.signature)
    before = sum(fault.at <= finding.at for fault in result.faults)
    terminal.say(
        "shrinking ", (one_line(finding.signature), "bold"), f", after {plural(before, 'fault')}"
    )

    saved: list[Candidate] = []
    proven: list[Candidate] = []
    speed = speed or result.speed

    def caveat(best: Candidate) -> str:
        return "" if speed == 1 or best in proven else f"\nIt has shown only at speed {speed}."

    def say(text: str) -> None:
        terminal.say((f"{bench.elapsed:6.0f}s  ", "dim"), text)

    def improved(best: Candidate) -> None:
        write(best, file, f"{_UNMEASURED}\n{_UNFINISHED}{caveat(best)}")
        saved.append(best)
        bench.unfinished.clear()
        say(f"it shows with {plural(fault_count(best.steps), 'fault')}; saved")

    def inquiry() -> Inquiry:
        starts = starting_points(stored, scenario, result, finding)
        if best := (yield from shrink(starts, stored.plan.workload, improved)):
            if speed > 1 and (yield proof(best, _PROOFS)):
                proven.append(best)
            write(best, file, _UNMEASURED + _out_of_time(bench.unfinished) + caveat(best))
            yield Question("measuring the hit rate", [best], _MEASURE, measures=True)

    with catching_signals() as caught, tempfile.TemporaryDirectory(prefix="shrink-") as scratch:
        jobs = jobs or (6 if runtime == LOCAL else 2)
        bench = Bench(finding.signature, runtime, Path(scratch), jobs, budget, speed)
        load = partial(
            as_handed_over, scenario, finding.signature, Path(scratch, "reproducer.yaml")
        )
        bench.run(reproduction := Reproduction(inquiry(), load), caught, say)
    best, runs = saved[-1] if saved else None, plural(reproduction.attempts, "run")
    if best and (tally := reproduction.rate(best)).runs:
        apart = f" Left out: {plural(tally.unclear, 'inconclusive run')}." if tally.unclear else ""
        rate = hit_rate_comment(tally.hits, tally.runs, runtime, speed)
        write(best, file, rate + apart + _out_of_time(bench.unfinished) + caveat(best))
    if best:
        terminal.say(f"\n{file.read_text()}")
        terminal.say(f"wrote {file} after {runs} in {bench.elapsed:.0f}s")
    else:
        terminal.say(f"The finding did not show in {runs}; nothing was written.")
    return (
        128 + caught.number
        if caught.number
        else PASS
        if best and not caveat(best)
        else INCONCLUSIVE
    )


def _out_of_time(purposes: list[str]) -> str:
    if not purposes:
        return ""
    return (
        f"\nShrinking ran out of time before it was done with {', '.join(purposes)}."
        "\nA larger --budget may give a smaller experiment."
    )


def _unused(stem: str) -> Path:
    names = (f"{stem}{f'-{number}' * (number > 1)}.yaml" for number in itertools.count(1))
    return next(path for path in map(Path, names) if not path.exists())
