"""Using schedchaos as a user does: through its command, in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).resolve().parent.parent


class Ended(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def results(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def result(self):
        assert len(self.results) == 1, self.stderr
        return self.results[0]

    @property
    def failed_checks(self):
        """In the last run, which is the one that counts where an experiment has `tries`."""
        return {each["check"] for each in self.results[-1]["findings"] if not each["waived"]}

    @property
    def doubts(self):
        return "\n".join(self.result["doubts"])


class Command:
    """Has a scratch folder of its own, by which the things that its runs make can be told."""

    def __init__(self, folder):
        self.folder = folder
        self.scratch = Path(tempfile.mkdtemp(prefix="schedchaos-test-"))
        inherited = {
            k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "PYTEST_"))
        }
        self.env = inherited | {"TMPDIR": str(self.scratch), "NO_COLOR": "1"}
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.terminate()
            process.communicate()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def __call__(self, *arguments):
        return self.finish(self.start(*arguments))

    def run(self, *arguments, runtime="local"):
        return self("run", *arguments, "--runtime", runtime, "--json")

    def start(self, *arguments, module="chaos", **settings):
        process = subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **settings,
        )
        self._started.append(process)
        return process

    def finish(self, process):
        stdout, stderr = process.communicate(timeout=1500)
        self._started.remove(process)
        print(stdout, stderr)  # For pytest to show if the test fails.
        return Ended(process.returncode, stdout, stderr)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)
        return name

    def stored_runs(self):
        return sorted(path.parent for path in self.folder.glob("results/*/result.json"))

    def processes(self):
        """The living nodes and jobs of this command's runs."""
        found = []
        for process in psutil.process_iter(["environ", "status"]):
            env = process.info["environ"] or {}
            ours = env.get("TMPDIR") == str(self.scratch) and "SCHEDCHAOS_RUN" in env
            if ours and process.info["status"] != psutil.STATUS_ZOMBIE:
                found.append(process)
        return found

    def docker_objects(self):
        """The containers, networks and volumes of this command's runs."""
        template = '{{.Label "schedchaos.lease"}} {{.NAME}}'
        listings = {("ps", "--all"): "Names", ("network", "ls"): "Name", ("volume", "ls"): "Name"}
        lines = [
            line
            for command, name in listings.items()
            for line in docker(*command, "--format", template.replace("NAME", name)).splitlines()
        ]
        return [line.split()[-1] for line in lines if line.startswith(str(self.scratch))]

    def leftovers(self, runtime="local"):
        folders = list(self.scratch.glob("schedchaos-*/*"))
        return [
            *self.processes(),
            *folders,
            *(self.docker_objects() if runtime == "compose" else ()),
        ]


def docker(*arguments):
    return subprocess.run(["docker", *arguments], check=True, capture_output=True, text=True).stdout


def read_until(stream, text):
    """Reads a running command's lines up to the one that holds `text`."""
    seen = []
    for line in stream:
        seen.append(line)
        if text in line:
            return line
    raise AssertionError(f"it ended without saying {text!r}:\n{''.join(seen)}")


def eventually(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value
