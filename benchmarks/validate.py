"""How long it takes to check one experiment."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import queues
from benchmarks.programs import chaos_toolkit, schedchaos, write


def measure(folder: Path) -> Iterator[str]:
    pause = {"type": "action", "name": "pause", "provider": {"type": "process", "path": "true"}}
    theirs = write(folder, "peer.yaml", queues.peer_experiment("http://127.0.0.1:1/", [pause]))
    pairs = [
        (
            schedchaos(folder, "validate", "requeue-while-disconnected").seconds,
            chaos_toolkit(folder, "validate", theirs).seconds,
        )
        for _ in range(11)
    ]
    ours, peer = map(median, zip(*pairs, strict=True))
    yield f"schedchaos {ours:.3f} s, Chaos Toolkit {peer:.3f} s: {ours / peer:.2f} of its time"
