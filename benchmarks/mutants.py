"""How many mechanical mutations of the reference scheduler one fixed soak catches.

The mutants are numbered by a seeded shuffle, so a number is stable until the source changes.

MUTANTS  how many live mutants to run (60)
FIRST    the number to start from (0); a batch ends by printing the next
NUMBERS  run just these instead, such as 3,17
JOBS     how many to run side by side (3)
RESULTS  where to keep the stored runs, a folder for each number (results/mutants)
"""

import os
import sys
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

from benchmarks.mutant_run import PACKAGE, Fate, Outcome, run_soak
from benchmarks.mutations import Mutation, shuffled


def measure(_folder: Path) -> Iterator[str]:
    mutations = shuffled(PACKAGE)
    chosen = [int(word) for word in os.environ.get("NUMBERS", "").replace(",", " ").split()]
    first = int(os.environ.get("FIRST", "0"))
    if not all(0 <= number < len(mutations) for number in chosen or [first]):
        sys.exit(f"the mutants are numbered from 0 to {len(mutations) - 1}")
    waiting = deque(chosen or range(first, len(mutations)))
    wanted = len(chosen) or int(os.environ.get("MUTANTS", "60"))
    jobs = int(os.environ.get("JOBS", "3"))
    results = Path(os.environ.get("RESULTS", "results/mutants")).resolve()

    yield f"{len(mutations)} mutation sites; the runs are kept in {results}"
    control = run_soak(None, results / "control")
    yield f"control: {control}"
    if control.fate != "survived":
        sys.exit("the unmutated cluster must pass the soak")

    totals = Counter[Fate]()
    for number, outcome in _run_until(wanted, waiting, mutations, jobs, results):
        totals[outcome.fate] += 1
        mutation = mutations[number]
        line = mutation.line((PACKAGE / mutation.file).read_text())
        yield f"{number} | {mutation.place} | {mutation.words} | {line} | {outcome}"
    yield (
        f"{totals.total() - totals['dead']} live mutants: {totals['caught']} caught, "
        f"{totals['doubted']} doubted, {totals['survived']} survived; {totals['dead']} dead"
    )
    if not chosen:
        yield f"next: FIRST={first + totals.total()}"


def _run_until(
    wanted: int, waiting: deque[int], mutations: list[Mutation], jobs: int, results: Path
) -> Iterator[tuple[int, Outcome]]:
    """Starts no more than could be needed, so the batch does not depend on which ends first."""
    running: dict[Future[Outcome], int] = {}
    with ThreadPoolExecutor(jobs) as pool:
        while running or (waiting and wanted > 0):
            while waiting and len(running) < min(jobs, wanted):
                number = waiting.popleft()
                running[pool.submit(run_soak, mutations[number], results / str(number))] = number
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                outcome = future.result()
                wanted -= outcome.fate != "dead"
                yield running.pop(future), outcome
