"""What it costs to watch a cluster and keep the evidence."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import queues
from benchmarks.programs import chaos_toolkit, schedchaos, write


def against_the_peer(folder: Path) -> Iterator[str]:
    write(folder, "target.yaml", queues.target(10_000))
    ours = schedchaos(folder, "run", write(folder, "idle.yaml", queues.experiment([{"sleep": 60}])))
    our_disk = sum(file.stat().st_size for file in (folder / "results").rglob("*")) / 1e6
    idle = {
        "type": "action",
        "name": "idle",
        "provider": {"type": "process", "path": "sleep", "arguments": "60"},
    }
    with queues.served(10_000) as url:
        file = write(folder, "peer.json", queues.peer_experiment(url, [idle]))
        peer = chaos_toolkit(folder, "run", *queues.CONTINUOUSLY, file)
    peer_disk = (folder / "journal.json").stat().st_size / 1e6
    for what, mine, theirs in (
        ("CPU seconds", ours.cpu, peer.cpu),
        ("peak MB", ours.megabytes, peer.megabytes),
        ("MB on disk", our_disk, peer_disk),
    ):
        yield f"{what}: schedchaos {mine:.2f}, Chaos Toolkit {theirs:.1f}: 1/{theirs / mine:.1f}"


def more_nodes(folder: Path) -> Iterator[str]:
    file = write(folder, "idle.yaml", queues.experiment([{"sleep": 30}]))
    for servers in (3, 30):
        target = queues.target(1000, servers)
        # Each server changes its rows in its own time, which must not read as a disagreement.
        states = {"PEND": "running", "RUN": "running", "DONE": "succeeded"}
        target["observe"]["jobs"] = queues.JOBS | {"states": states}
        write(folder, "target.yaml", target)
        used = schedchaos(folder, "run", file)
        yield f"{servers} nodes of 1,000 jobs, 30 s: {used.cpu:.2f} s CPU, {used.megabytes:.0f} MB"
