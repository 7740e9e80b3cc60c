"""Seeded soaks of the correct fake cluster, in made-up time, with bad reads and hazards."""

import os
from collections import Counter
from collections.abc import Iterator
from multiprocessing import Pool
from pathlib import Path

from tests.fake.runs import soak_of_the_correct_cluster


def measure(folder: Path) -> Iterator[str]:
    first, runs = int(os.environ.get("FIRST", 0)), int(os.environ.get("RUNS", 2000))
    verdicts, doubts = Counter[str](), Counter[str]()
    with Pool() as pool:
        for seed, verdict, reasons, kinds in pool.imap(_judged, range(first, first + runs)):
            verdicts[verdict] += 1
            doubts.update(kinds)
            if reasons:
                yield f"seed {seed}: {'; '.join(reasons)}"
            if verdicts.total() % 1000 == 0 or verdicts.total() == runs:
                yield f"{verdicts.total():,} runs: {dict(verdicts)}"
    yield f"runs with each kind of doubt: {dict(doubts)}"


def _judged(seed: int) -> tuple[int, str, list[str], set[str]]:
    result = soak_of_the_correct_cluster(seed, hazards=True)
    kinds = {each.kind for each in result.doubt_details}
    return seed, result.verdict, [each.signature for each in result.findings], kinds
