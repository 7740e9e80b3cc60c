"""This module looks after one node's container."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

from docker.errors import APIError
from tenacity import retry, retry_if_exception, stop_after_attempt

from chaos.cluster.base import ClusterError, Listener, NoAnswer
from chaos.cluster.compose.engine import docker_errors
from chaos.cluster.compose.log import LogStream
from chaos.cluster.compose.shell import Shells
from chaos.cluster.compose.stream import Stream

_PERIOD = 100_000
# Shell built-ins only, since a node's image may hold little else.
_THREADS = """
oldest=
for p in /proc/[0-9]*; do
  read -r name <$p/comm && [ "$name" = "$1" ] || continue
  [ -n "$oldest" ] && [ "$oldest" -lt "${p#/proc/}" ] || oldest=${p#/proc/}
done 2>/dev/null
[ -n "$oldest" ] || exit 1
for t in /proc/$oldest/task/*; do read -r name <$t/comm && echo "$name"; done 2>/dev/null
exit 0
"""
# Processes with parent 0 are execs, our own shells among them.
# Each line has a process, its kilobytes, and its descriptors if this user may list them.
_USAGE = """
for p in /proc/[0-9]*; do
  parent=0 size=0
  while read -r key value _; do
    case $key in PPid:) parent=$value;; VmRSS:) size=$value;; esac
  done <$p/status
  [ $p = /proc/$$ ] || [ $size = 0 ] || { [ $parent = 0 ] && [ $p != /proc/1 ]; } && continue
  set -- $p/fd/*
  if [ -L "$1" ] || [ $# -gt 1 ]; then echo $p $size $#; else echo $p $size; fi
done 2>/dev/null
"""


class _Usage(NamedTuple):
    kilobytes: int
    descriptors: int | None = None


class Container:
    def __init__(self, api: Any, name: str, identity: str, listener: Listener) -> None:
        self._api, self.name, self.id, self._listener = api, name, identity, listener
        self.shells = Shells(api, identity)
        self.changed = threading.Condition()
        self.starts = self.exits = 0
        self._log: LogStream | None = None
        self._original = self._inspect()

    def _inspect(self) -> Any:
        with docker_errors(f"inspect {self.name}"):
            return self._api.inspect_container(self.id)

    def attach(self) -> None:
        """Attaches before each start. Unlike following logs, that misses and repeats no line."""
        with docker_errors(f"attach to {self.name}"):
            hijacked = self._api.attach_socket(self.id, {"stdout": 1, "stderr": 1, "stream": 1})
        stream = Stream(hijacked, tty=self._original["Config"]["Tty"])
        has_exited = partial(self._has_exited, self.starts, self._inspect()["State"]["StartedAt"])
        self._log = LogStream(self.name, stream, self._listener, has_exited)

    def _has_exited(self, earlier_starts: int, started_before: str) -> bool:
        """The engine ends the log a moment before it reports the exit."""
        if self._await(lambda: self.exits > earlier_starts, 1):
            return True
        state = self._inspect()["State"]
        if state["Status"] == "exited" and state["StartedAt"] != started_before:
            return True
        return self.exits > earlier_starts

    def drain(self) -> None:
        self.shells.reset()
        if self._log:
            self._log.drain()

    def close(self) -> None:
        self.shells.close()
        if self._log:
            self._log.close()

    def note(self, *, started: bool) -> None:
        with self.changed:
            self.starts += started
            self.exits += not started
            self.changed.notify_all()

    def _await(self, condition: Callable[[], bool], timeout: float) -> bool:
        with self.changed:
            return self.changed.wait_for(condition, timeout)

    def ends_soon(self, life: int) -> bool:
        """Tells whether the node is exiting, which would explain something that has failed."""
        return self._await(lambda: self.exits >= life, 3)

    def start(self) -> None:
        starts = self.starts
        self.attach()
        with docker_errors(f"start {self.name}"):
            self._api.start(self.id)
        if not self._await(lambda: self.starts > starts, 30):
            raise ClusterError(f"Docker did not report the start of {self.name}")

    def signal(self, name: str) -> None:
        with docker_errors(f"signal {self.name}"):
            self._api.kill(self.id, name)

    def end(self, signal: str | None, patience: float) -> None:
        for name, timeout in ((signal, patience), ("SIGKILL", 30)):
            with docker_errors(f"stop {self.name}"):
                try:
                    self._api.kill(
                        self.id, name or self._original["Config"].get("StopSignal") or 15
                    )
                except APIError as error:
                    # It may have just exited, which Docker says with 409 and Podman with 500.
                    if error.status_code != 409 and self.status() != "down":
                        raise
            if self._await(lambda: self.exits >= self.starts, timeout):
                return
        raise ClusterError(f"{self.name} is still running")

    # On a busy machine the cgroup v1 freezer may give up on a node that keeps forking.
    @retry(
        retry=retry_if_exception(lambda error: "unable to freeze" in str(error)),
        stop=stop_after_attempt(5),
        reraise=True,
    )
    def pause(self) -> None:
        with docker_errors(f"pause {self.name}"):
            self._api.pause(self.id)

    def resume(self) -> None:
        try:
            with docker_errors(f"resume {self.name}"):
                self._api.unpause(self.id)
        except ClusterError:
            if self.status() == "paused":
                raise

    def status(self) -> Literal["up", "paused", "down"]:
        state = self._inspect()["State"]
        return "paused" if state["Paused"] else "up" if state["Running"] else "down"

    def throttle(self, cpus: float | None) -> None:
        original = self._original["HostConfig"]
        if cpus and (own := _cpus(original)) and cpus >= own:
            raise ClusterError(f"{self.name} is already limited to {own:g} processors")
        # The engine refuses to mix its two kinds of limit, and the SDK knows only one.
        if original["NanoCpus"]:
            limits = {"NanoCpus": round(cpus * 1e9) if cpus else original["NanoCpus"]}
        elif cpus:
            limits = {"CpuPeriod": _PERIOD, "CpuQuota": round(cpus * _PERIOD)}
        else:
            limits = {"CpuPeriod": original["CpuPeriod"], "CpuQuota": original["CpuQuota"] or -1}
        with docker_errors(f"throttle {self.name}"):
            url = self._api._url("/containers/{0}/update", self.id)
            self._api._result(self._api._post_json(url, data=limits))

    def throttled(self) -> float | None:
        now = _cpus(self._inspect()["HostConfig"])
        return None if now == _cpus(self._original["HostConfig"]) else now

    def threads(self, process: str, timeout: float) -> list[str]:
        output = self.shells.run(["sh", "-c", _THREADS, "sh", process[:15]], timeout)
        if output.status:
            raise NoAnswer(f"no process is named {process}")
        return output.stdout.decode(errors="replace").splitlines()

    def usage(self) -> dict[str, float]:
        if not (processes := self._usage_of_each(None)):
            return {}
        counts = {name: each.descriptors for name, each in processes.items()}
        if None in counts.values():
            # Only root may list those of a program that has a file capability, or is setuid.
            for name, each in self._usage_of_each("0").items():
                if name in counts and counts[name] is None:
                    counts[name] = each.descriptors
        totals = {"memory": 1024.0 * sum(each.kilobytes for each in processes.values())}
        if known := [count for count in counts.values() if count is not None]:
            totals["descriptors"] = float(sum(known))
        return totals

    def _usage_of_each(self, user: str | None) -> dict[bytes, _Usage]:
        output = self.shells.run(["sh", "-c", _USAGE], 5, user)
        rows = [] if output.status else map(bytes.split, output.stdout.splitlines())
        return {name: _Usage(*map(int, numbers)) for name, *numbers in rows}


def _cpus(limits: Any) -> float | None:
    if limits["NanoCpus"]:
        return float(limits["NanoCpus"] / 1e9)
    return limits["CpuQuota"] / (limits["CpuPeriod"] or _PERIOD) if limits["CpuQuota"] > 0 else None
