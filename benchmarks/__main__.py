import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    alarms,
    commands,
    fake_runs,
    finding,
    mutants,
    polling,
    reading,
    relay,
    reporting,
    soak,
    speed,
    stack,
    strain,
    timing,
    validate,
    workflows,
)
from benchmarks.real_bugs import rediscovery
from benchmarks.real_bugs import table as real_bugs

QUICK = {
    "validate": validate.measure,
    "commands": commands.measure,
    "punctuality": timing.punctuality,
    "trigger": timing.trigger,
    "polling": polling.against_the_peer,
    "reading": reading.measure,
    "nodes": polling.more_nodes,
    "duration": soak.measure,
    "workflow": workflows.measure,
    "stack": stack.measure,
    "relay": relay.measure,
    "flood": strain.flood,
    "crowd": strain.crowd,
}
ALL = QUICK | {
    "report": reporting.measure,
    "false-alarms": alarms.measure,
    "speed": speed.gain,
    "speed-bugs": speed.known_bugs,
    "speed-alarms": speed.false_alarms,
    "fake-runs": fake_runs.measure,
    "mutants": mutants.measure,
    "real-bugs": real_bugs.measure,
    "rediscovery": rediscovery.measure,
    "hunt": finding.hunts,
    "soak": finding.soaks,
    "soak-of-all": finding.soaks_of_all,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - ALL.keys():
        sys.exit(f"no such benchmark: {', '.join(unknown)}; choose from {', '.join(ALL)}")
    print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}")
    for name in names or QUICK:
        print(f"\n{name} (load average {os.getloadavg()[0]:.1f})", flush=True)
        with tempfile.TemporaryDirectory(prefix="bench-") as folder:
            for line in ALL[name](Path(folder)):
                print(f"  {line}", flush=True)


main(sys.argv[1:])
