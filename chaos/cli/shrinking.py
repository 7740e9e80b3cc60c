"""One `shrink`, from a stored run to a file."""

import itertools
import tempfile
from functools import partial
from pathlib import Path

from chaos.cluster.choose import choose_runtime
from chaos.cluster.registry import LOCAL
from chaos.history.result import INCONCLUSIVE, PASS
from chaos.report.rates import hit_rate
from chaos.report.terminal import Terminal
from chaos.run.interruption import catching_signals
from chaos.search.bench import Bench
from chaos.search.edits import fault_count
from chaos.search.pool import Pool
from chaos.search.replay import live_scenario
from chaos.search.shrink import Candidate, shrink
from chaos.search.shrunk import pick_finding, starting_points, write_experiment
from chaos.spec.problems import BadInput
from chaos.spec.text import one_line, plural
from chaos.store.hunt import telling_run
from chaos.store.stored import StoredRun

_UNMEASURED = "The finding showed while shrinking, but its hit rate was not measured."
_UNFINISHED = "Shrinking did not get to its end, so a smaller experiment may exist."


def shrink_run(
    path: Path,
    output: Path | None,
    budget: float,
    signature: str | None,
    jobs: int | None,
    runtime: str | None,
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

    def say(text: str) -> None:
        terminal.say((f"{bench.elapsed:6.0f}s  ", "dim"), text)

    def improved(best: Candidate) -> None:
        write(best, file, f"{_UNMEASURED}\n{_UNFINISHED}")
        bench.unfinished.clear()
        say(f"it shows with {plural(fault_count(best.steps), 'fault')}; saved")

    with catching_signals() as caught, tempfile.TemporaryDirectory(prefix="shrink-") as scratch:
        pool = Pool(jobs or (6 if runtime == LOCAL else 2))
        bench = Bench(write, [finding.signature], runtime, Path(scratch), pool, budget, caught, say)
        starts = starting_points(stored, scenario, result, finding)
        best = shrink(starts, stored.plan.workload, bench, improved)
        if best and not caught.number:
            remark = _out_of_time(bench.unfinished)
            write(best, file, _UNMEASURED + remark)
            say("measuring the hit rate")
            hits, runs, unclear = bench.measure(best)
            if runs := runs - unclear:
                apart = f" Left out: {plural(unclear, 'inconclusive run')}." if unclear else ""
                rate = f"Hit rate and 95% interval ({runtime}): {hit_rate(len(hits), runs)}."
                write(best, file, rate + apart + remark)
    if best:
        terminal.say(f"\n{file.read_text()}")
        terminal.say(f"wrote {file} after {plural(bench.trials, 'run')} in {bench.elapsed:.0f}s")
    else:
        terminal.say(
            f"The finding did not show in {plural(bench.trials, 'run')}; nothing was written."
        )
    return 128 + caught.number if caught.number else PASS if best else INCONCLUSIVE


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
