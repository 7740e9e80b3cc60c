"""Seeded soaks of the correct fake cluster, in made-up time, with slow and failing reads."""

import os
from collections import Counter
from collections.abc import Iterator
from multiprocessing import Pool
from pathlib import Path

from tests.fake.runs import soak_of_the_correct_cluster


def measure(folder: Path) -> Iterator[str]:
    first, runs = int(os.environ.get("FIRST", 0)), int(os.environ.get("RUNS", 10_000))
    verdicts = Counter[str]()
    with Pool() as pool:
        for seed, verdict, reasons in pool.imap(_judged, range(first, first + runs)):
            verdicts[verdict] += 1
            if reasons:
                yield f"seed {seed}: {'; '.join(reasons)}"
            if verdicts.total() % 1000 == 0 or verdicts.total() == runs:
                yield f"{verdicts.total():,} runs: {dict(verdicts)}"


def _judged(seed: int) -> tuple[int, str, list[str]]:
    result = soak_of_the_correct_cluster(seed)
    return seed, result.verdict, [each.signature for each in result.findings] + result.doubts
