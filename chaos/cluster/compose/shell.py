"""This module runs commands in a container. An exec costs about 85 ms, so shells are reused."""

import secrets
import shlex
import threading
import time
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from chaos.cluster.base import MAX_ANSWER, ClusterError, NoAnswer, Output
from chaos.cluster.compose.engine import docker_errors
from chaos.cluster.compose.stream import STDERR, STDOUT, Stream

_OPEN_TIMEOUT = 10
# Ends the process group $1, children first, so that each is reaped by its own parent. An orphan
# would fall to PID 1, and PostgreSQL there takes one that was killed for a crashed backend.
_REAP = """
round=0
while [ $((round += 1)) -le 25 ]; do
  members= parents=" "
  for stat in /proc/[0-9]*/stat; do
    read -r line <$stat || continue
    rest=${line##*) }; rest=${rest#* }; parent=${rest%% *}; rest=${rest#* }
    [ "${rest%% *}" = "$1" ] && [ "${line%% *}" != "$1" ] || continue
    members="$members ${line%% *}" parents="$parents$parent "
  done
  [ -n "$members" ] || break
  for pid in $members; do
    case $parents in *" $pid "*) ;; *) kill -s KILL $pid ;; esac
  done
  sleep 0.02
done
kill -s KILL -- -$1
"""


class _Exec:
    def __init__(self, api: Any, container: str, argv: list[str], user: str | None) -> None:
        with docker_errors("run a command"):
            self.id = api.exec_create(container, argv, stdin=True, user=user or "")["Id"]
            self.stream = Stream(api.exec_start(self.id, socket=True))
        self.pid = ""
        self.generation = 0

    def collect(self, deadline: float, marker: bytes | None) -> dict[int, bytearray] | None:
        """Reads until both channels end in the marker. Returns None if the stream ends first."""
        outputs = {STDOUT: bytearray(), STDERR: bytearray()}
        while not (marker and all(output.endswith(marker) for output in outputs.values())):
            if (frame := self.stream.frame(deadline)) is None:
                return None if marker else outputs
            output = outputs.get(frame[0], outputs[STDERR])
            output += frame[1]
            if len(output) > MAX_ANSWER:
                raise OverflowError
        return outputs

    def script(self, text: str, deadline: float) -> Output | None:
        marker = secrets.token_hex(8)
        self.stream.send(f"{text}\nprintf ' %d{marker}' $?; printf {marker} >&2\n".encode())
        if (outputs := self.collect(deadline, marker.encode())) is None:
            return None
        stdout, _, status = bytes(outputs[STDOUT][: -len(marker)]).rpartition(b" ")
        return Output(int(status), stdout, bytes(outputs[STDERR][: -len(marker)]))


class Shells:
    """These are one container's kept shells. Without `sh` there, each command is its own exec."""

    def __init__(self, api: Any, container: str) -> None:
        self._api, self._container = api, container
        self._idle: dict[str | None, list[_Exec]] = {}
        self._abandoned: list[tuple[str | None, str]] = []
        self._lock = threading.Lock()
        self._has_shell: bool | None = None
        self._generation = 0
        """This rises at each reset, so that a shell that was busy then is not kept afterwards."""
        self._closed = False
        self._streams: WeakSet[Stream] = WeakSet()

    def run(
        self, argv: list[str], timeout: float, user: str | None = None, stdin: str = ""
    ) -> Output:
        deadline = time.monotonic() + timeout
        try:
            if shell := self._take(user):
                # `exec` keeps a name such as `exit` or `A=b` from being read as shell.
                command = f"(exec {shlex.join(argv)})"
                fed = f"printf %s {shlex.quote(stdin)} | {command}"
                return self._ask(shell, user, fed if stdin else f"{command} </dev/null", timeout)
            return self._run_alone(argv, user, stdin, deadline)
        except TimeoutError:
            self._reap_soon(user)
            raise NoAnswer(f"no answer within {timeout:.3g}s") from None
        except OverflowError:
            self._reap_soon(user)
            raise NoAnswer(f"the answer is over the limit of {MAX_ANSWER >> 20} MiB") from None
        except (OSError, ValueError, ClusterError) as error:
            raise NoAnswer(str(error)) from None

    def script(self, text: str, timeout: float = 20) -> str:
        """Runs shell text of our own in one of our own containers."""
        try:
            if (shell := self._take(None)) is None:
                raise NoAnswer("it has no shell")
            output = self._ask(shell, None, text, timeout)
        except (NoAnswer, OSError, ValueError) as error:
            raise ClusterError(f"a sidecar does not answer: {error!r}") from None
        if output.status:
            raise ClusterError(f"a sidecar's command failed: {output.stderr.decode().strip()}")
        return output.stdout.decode(errors="surrogateescape")

    def spawn(self, argv: list[str]) -> Stream:
        """Starts a command that goes on. The stream ends when it does."""
        return self._open(argv, None).stream

    def hang_up_after(self, seconds: float) -> None:
        """Ends the streams that are open now, once their last output has had time to arrive."""
        with self._lock:
            streams = list(self._streams)

        def hang_up() -> None:
            time.sleep(seconds)
            for stream in streams:
                stream.hang_up()

        threading.Thread(target=hang_up, daemon=True).start()

    def reset(self) -> None:
        """Forgets the shells of a container that has stopped."""
        with self._lock:
            idle, self._idle, self._abandoned = self._idle, {}, []
            self._generation += 1
        for shells in idle.values():
            for shell in shells:
                shell.stream.close()

    def close(self) -> None:
        """From now on no shell is kept, since nobody would close it."""
        self._closed = True
        self.reset()

    def _open(self, argv: list[str], user: str | None) -> _Exec:
        command = _Exec(self._api, self._container, argv, user)
        with self._lock:
            self._streams.add(command.stream)
        return command

    def _reap_soon(self, user: str | None) -> None:
        """The next command would reap too, but there may be none for long."""

        def reap() -> None:
            with suppress(NoAnswer, ClusterError, OSError, ValueError):
                if self._abandoned and not self._closed and (shell := self._take(user)):
                    self._ask(shell, user, ":", _OPEN_TIMEOUT)

        threading.Thread(target=reap, daemon=True).start()

    def _take(self, user: str | None) -> _Exec | None:
        with self._lock:
            if self._idle.get(user):
                return self._idle[user].pop()
            generation = self._generation
        if self._has_shell is False:
            return None
        shell = self._open(["sh"], user)
        shell.generation, hello = generation, None
        try:
            with suppress(ConnectionError):
                hello = shell.script("printf $$", time.monotonic() + _OPEN_TIMEOUT)
        finally:
            if hello is None:
                shell.stream.close()
        if hello:
            shell.pid, self._has_shell = hello.stdout.decode(), True
            return shell
        with docker_errors("inspect a container"):
            running = self._api.inspect_container(self._container)["State"]["Running"]
        if self._has_shell or not running or self._exit_status(shell) not in (126, 127):
            raise NoAnswer("no command could be started in the container")
        self._has_shell = False
        return None

    def _ask(self, shell: _Exec, user: str | None, text: str, timeout: float) -> Output:
        # Closing a stream does not end its command, so the next shell does.
        with self._lock:
            stale = [pid for owner, pid in self._abandoned if owner == user]
            self._abandoned = [each for each in self._abandoned if each[0] != user]
        reap = "".join(f"(set -- {pid}{_REAP}) 2>/dev/null\n" for pid in stale)
        output = None
        try:
            output = shell.script(reap + text, time.monotonic() + timeout)
        except (TimeoutError, OverflowError):
            with self._lock:
                # After a restart its pid may be another process's.
                if shell.generation == self._generation:
                    self._abandoned.append((user, shell.pid))
            raise
        finally:
            if output is None:
                shell.stream.close()
        if output is None:
            raise NoAnswer("the container stopped before the command had answered")
        self._give_back(shell, user)
        return output

    def _give_back(self, shell: _Exec, user: str | None) -> None:
        with self._lock:
            if shell.generation == self._generation and not self._closed:
                self._idle.setdefault(user, []).append(shell)
                return
        shell.stream.close()

    def _run_alone(self, argv: list[str], user: str | None, stdin: str, deadline: float) -> Output:
        command = self._open(argv, user)
        try:
            with suppress(OSError):  # It may have ended without reading.
                command.stream.send(stdin.encode())
                command.stream.end_input()
            outputs = command.collect(deadline, None) or {}
        finally:
            command.stream.close()
        return Output(self._exit_status(command), bytes(outputs[STDOUT]), bytes(outputs[STDERR]))

    def _exit_status(self, command: _Exec) -> int:
        deadline = time.monotonic() + 2
        with docker_errors("inspect a command"):
            while (status := self._api.exec_inspect(command.id)["ExitCode"]) is None:
                if time.monotonic() > deadline:
                    raise TimeoutError
                time.sleep(0.01)
        return int(status)
