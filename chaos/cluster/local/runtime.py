"""This runtime has nodes as processes on this machine."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

import psutil

from chaos.clock import Flag
from chaos.cluster import base, freezing, ledger, processes
from chaos.cluster.base import ClusterError, Hold, Link, NoAnswer, Output, Pair, Process
from chaos.cluster.lease import Lease
from chaos.cluster.local.clocks import ClockSite, why_no_clocks
from chaos.cluster.local.log import read_log
from chaos.cluster.local.ports import HOST, PortBlocks
from chaos.cluster.local.proxy import LinkProxy, Route
from chaos.cluster.local.relaying import RelayProcess
from chaos.cluster.marks import Mark
from chaos.cluster.needs import Need, Needs
from chaos.cluster.node_clocks import NodeClocks, refuse_speed
from chaos.cluster.registry import LOCAL
from chaos.cluster.relays import Relays
from chaos.spec.placeholders import fill_text, names_in
from chaos.spec.problems import Problems
from chaos.spec.scenario import Scenario


class LocalCluster(base.Runtime, base.Processes, base.Messages, base.Clocks):
    NAME = LOCAL

    def __init__(self, scenario: Scenario, needs: Needs) -> None:
        super().__init__(scenario, needs)
        self._stopped: dict[str, set[psutil.Process]] = {node: set() for node in self.target.nodes}
        """These processes were stopped one by one, and must outlast a pause of their node."""
        self._specs = {name: node.local for name, node in self.target.nodes.items() if node.local}
        self._ports = PortBlocks()
        self._proxy: LinkProxy | None = None
        self._relays = Relays()
        self._relay_process: RelayProcess | None = None
        self._values: dict[str, dict[str, Any]] = {}
        self._running: dict[str, tuple[subprocess.Popen[bytes], threading.Thread]] = {}
        self._closing = threading.Event()
        self._clock_site: ClockSite | None = None

    def check_target(self, problems: Problems) -> None:
        for name, node in self.target.nodes.items():
            if not node.local:
                where = self.target.where.key_at("nodes", name)
                problems.add(where, f"'{name}' has no `local` command, so it runs on Compose only")
        for entry in self.target.observe.entries("tasks"):
            if entry.proc and psutil.MACOS and os.geteuid():
                problems.add(entry.where.at("proc"), "on macOS only root can read threads")

    def refusal(self, need: Need) -> str:
        if need.part is base.Clocks and (why := why_no_clocks()):
            return f"the local runtime cannot make {need.title}: {why}"
        return super().refusal(need)

    def is_prepared_for(self, need: Need) -> bool:
        return super().is_prepared_for(need) and (need.part is not base.Clocks or self._sets_time)

    @property
    def _sets_time(self) -> bool:
        return self.clock.speed > 1 or any(need.part is base.Clocks for need in self.needs.each)

    def up(self, lease: Lease, listener: base.Listener, stopping: Flag) -> None:
        self._id, self._listener = lease.id, listener
        self._marks = {name: Mark(lease.id, name, i) for i, name in enumerate(self._specs)}
        self._folder = lease.folder / "state"
        self._folder.mkdir(mode=0o700)
        self._make_ledger(lease.folder / "ledger")
        if self._sets_time:
            self._make_clocks(lease.folder / "clocks")
        for name, node in self.target.nodes.items():
            folders = {"shared": self._folder / "shared", "node": self._folder / "nodes" / name}
            for folder in folders.values():
                folder.mkdir(parents=True, exist_ok=True)
            self._values[name] = {
                "python": sys.executable,
                "ledger.job": str(self._ledger_folder / "job"),
                **{f"dir.{kind}": str(folder) for kind, folder in folders.items()},
                **{f"port.{port}": self._ports.take() for port in node.ports},
            }
        if self.needs.relay:
            self._relay_process = RelayProcess()
            self._relays.each.append(self._relay_process.relay)
        self._proxy = LinkProxy([route for name in self._specs for route in self._routes(name)])
        for name in self._specs:
            self.start(name)

    def _make_clocks(self, folder: Path) -> None:
        if why := why_no_clocks():
            raise refuse_speed(self.clock, [f"on the local runtime {why}"])
        site = self._clock_site = ClockSite(folder, self.processes)
        self._clocks = NodeClocks(site, list(self._specs), self.clock, self._listener.doubted)
        threading.Thread(target=self._clocks.follow, args=[self._closing], daemon=True).start()

    def _make_ledger(self, folder: Path) -> None:
        """Puts the ledger beside the nodes' private folders, as jobs may run as other users."""
        folder.mkdir()
        setup = ["/bin/sh", "-c", ledger.setup_script(str(folder), self.clock.speed)]
        if (made := subprocess.run(setup, capture_output=True, text=True, check=False)).returncode:
            raise ClusterError(f"the ledger could not be made: {made.stderr.strip()}")
        self._ledger_folder = folder
        self._ledger = ledger.LedgerReader(partial(ledger.fetch_from_disk, folder))

    def _routes(self, name: str) -> Iterable[Route]:
        spec = self._specs[name]
        for placeholder in sorted(set(names_in([spec.command, spec.env]))):
            if placeholder.startswith("peer."):
                peer, _, port = placeholder.removeprefix("peer.").rpartition(".")
                upstream = self._values[peer][f"port.{port}"]
                if self._relay_process and self.needs.relays((name, peer)):
                    direct, upstream = upstream, self._ports.take()
                    self._relay_process.relay.route((name, peer), upstream, (HOST, direct))
                route = Route((name, peer), self._ports.take(), upstream)
                self._values[name][placeholder] = f"{HOST}:{route.listen}"
                yield route

    def down(self) -> None:
        self._stop_everything()
        if self._proxy:
            shutil.rmtree(self._folder, ignore_errors=True)

    def keep(self, folder: Path) -> str:
        self._stop_everything()
        shutil.move(self._folder, folder / "state")
        shutil.move(self._ledger_folder, folder / "state" / "ledger")
        return f"the nodes' folders are kept in {folder / 'state'}"

    def _stop_everything(self) -> None:
        self._closing.set()
        if self._running:
            # All in one go, or a node would log the loss of its peers.
            self._kill(list(self._running), Mark(self._id))
        for _, waiter in list(self._running.values()):
            waiter.join(10)
        if self._proxy:
            self._proxy.close()
        if self._relay_process:
            self._relay_process.close()
        self._ports.close()

    @property
    def _links(self) -> LinkProxy:
        assert self._proxy
        return self._proxy

    def check(self) -> None:
        self._links.enforced([])
        self._relays.check()
        if self.clock.speed > 1:
            self._clocks.check()

    def _environment(self, node: str) -> dict[str, str]:
        own = {name: self._fill(node, value) for name, value in self._specs[node].env.items()}
        env = {**os.environ, "PYTHONUNBUFFERED": "1", **own, **self._marks[node].environment}
        site = self._clock_site
        return env | (site.environment(node, env.get("LD_PRELOAD", "")) if site else {})

    def _fill(self, node: str, text: str) -> str:
        return fill_text(text, lambda name: self.lookup(node, name))

    def start(self, node: str) -> None:
        argv = [self._fill(node, part) for part in self._specs[node].command]
        if node in self._running:
            # The sweep after its last exit would take the new process too.
            self._running[node][1].join(10)
        self._links.set_up(node, True)
        try:
            process = subprocess.Popen(
                argv,
                cwd=self.scenario.folder / self._specs[node].folder,
                env=self._environment(node),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                start_new_session=True,
                preexec_fn=self._marks[node].stamp,
            )
        except OSError as error:
            raise ClusterError(f"{node} cannot run {argv[0]}: {error.strerror}") from None
        self._marks[node].claim_session(process.pid)
        waiter = threading.Thread(target=self._attend, args=(node, process), daemon=True)
        self._running[node] = (process, waiter)
        self._listener.started(node)
        waiter.start()

    def _attend(self, node: str, process: subprocess.Popen[bytes]) -> None:
        arguments = (node, process.stdout, self._listener)
        reader = threading.Thread(target=read_log, args=arguments, daemon=True)
        reader.start()
        status = process.wait()
        # As in a container, the main process takes the others with it.
        freezing.kill(self._marks[node])
        reader.join(2)
        if not self._closing.is_set():
            with suppress(ClusterError):
                self._links.set_up(node, False)
            self._listener.exited(node, processes.shell_status(status))

    def kill(self, node: str) -> None:
        self._kill([node], self._marks[node])
        self._running[node][1].join(10)

    def _kill(self, nodes: list[str], mark: Mark) -> None:
        # A group is reached at once, and a search takes some milliseconds.
        self._signal_groups(nodes, signal.SIGSTOP)
        freezing.kill(mark)
        self._signal_groups(nodes, signal.SIGKILL)

    def _signal_groups(self, nodes: list[str], number: int) -> None:
        for node in nodes:
            if (process := self._running[node][0]).poll() is None:
                processes.signal_group(process.pid, number)

    def stop(self, node: str, timeout: float) -> None:
        self.signal(node, "SIGTERM")
        self._running[node][1].join(timeout)
        self.kill(node)

    def signal(self, node: str, name: str) -> None:
        self._running[node][0].send_signal(signal.Signals[name])

    def pause(self, node: str) -> None:
        self._signal_groups([node], signal.SIGSTOP)
        freezing.freeze(self._marks[node])

    def resume(self, node: str) -> None:
        self._signal_groups([node], signal.SIGCONT)
        freezing.thaw(self._marks[node])
        for process in list(self._stopped[node]):
            with suppress(psutil.Error):
                process.suspend()

    def status(self, node: str) -> Literal["up", "paused", "down"]:
        process = self._running[node][0]
        with suppress(psutil.Error):
            found = psutil.Process(process.pid).status()
            if process.returncode is None and found != psutil.STATUS_ZOMBIE:
                return "paused" if freezing.is_frozen(process.pid) else "up"
        return "down"

    def processes(self, node: str) -> list[Process]:
        found = []
        for each in self._marks[node].processes():
            with suppress(psutil.Error):
                # What we run in a node has its mark too, and descends from us by another way.
                if not self._is_our_command(node, each):
                    is_stopped, began = freezing.is_frozen(each.pid), each.create_time()
                    found.append(Process(each.pid, each.name(), began, is_stopped, each.ppid()))
        return sorted(found, key=lambda each: (each.started, each.pid))

    def _is_our_command(self, node: str, process: psutil.Process) -> bool:
        line = [process.pid, *(parent.pid for parent in process.parents())]
        return os.getpid() in line and self._running[node][0].pid not in line

    def arguments(self, node: str, process: Process) -> list[str]:
        try:
            return psutil.Process(process.pid).cmdline()
        except psutil.Error:
            return []

    def signal_process(self, node: str, process: Process, name: str) -> None:
        try:
            victim = psutil.Process(process.pid)
            if name == "SIGSTOP":
                self._stopped[node].add(victim)
            elif name == "SIGCONT":
                self._stopped[node].discard(victim)
            victim.send_signal(signal.Signals[name])
        except psutil.NoSuchProcess:
            pass
        except psutil.AccessDenied:
            raise ClusterError(f"we may not signal {process.name} on {node}") from None

    def shift_clock(self, node: str, offset: int) -> None:
        self._clocks.shift(node, offset)

    def prove_speed(self) -> None:
        self._clocks.prove_speed()

    def linked(self, pair: Pair) -> bool:
        return any(route.pair == pair for route in self._links.routes)

    def set_links(self, links: dict[Pair, Link]) -> None:
        self._links.set_links(links)

    def measure_links(self, pairs: Iterable[Pair]) -> dict[Pair, Link]:
        return self._links.enforced(list(pairs))

    def traffic(self, pairs: Iterable[Pair], *, proxied: bool) -> dict[Pair, int]:
        return self._links.traffic(list(pairs), proxied=proxied)

    def watch_messages(self, on_hold: Callable[[Hold], None] | None) -> None:
        self._relays.watch(on_hold)

    def relayed_links(self) -> dict[Pair, str]:
        return self._relays.links()

    def address(self, node: str, port: str) -> tuple[str, int]:
        return HOST, self._values[node][f"port.{port}"]

    def exec(
        self,
        node: str,
        argv: list[str],
        timeout: float,
        user: str | None = None,
        stdin: str = "",
        folder: str = ".",
    ) -> Output:
        cwd, env, mark = self.scenario.folder / folder, self._environment(node), self._marks[node]
        try:
            return Output(
                *processes.run_bounded(argv, cwd, env, mark, stdin, timeout, base.MAX_ANSWER)
            )
        except subprocess.TimeoutExpired:
            raise NoAnswer(f"no answer within {timeout:.3g}s") from None
        except OverflowError:
            raise NoAnswer(f"the answer is over the limit of {base.MAX_ANSWER >> 20} MiB") from None
        except OSError as error:
            return Output(127, b"", f"{argv[0]}: {error.strerror}".encode())

    def threads(self, node: str, process: str, timeout: float) -> list[str]:
        with suppress(psutil.Error, OSError):
            for each in self._marks[node].processes():
                if each.name()[:15] == process[:15]:
                    return [_thread_name(each, thread.id) for thread in each.threads()]
        raise NoAnswer(f"no process is named {process}")

    def usage(self, node: str) -> dict[str, float]:
        totals = {"memory": 0.0}
        for process in self._marks[node].processes():
            with suppress(psutil.Error):
                totals["memory"] += process.memory_info().rss
                totals["descriptors"] = totals.get("descriptors", 0.0) + process.num_fds()
        return totals

    def read_ledger(self, offset: int) -> bytes:
        return self._ledger.read(offset)

    def placeholders(self, node: str) -> dict[str, Any]:
        return self._values[node]


def _thread_name(process: psutil.Process, thread: int) -> str:
    try:
        return Path(f"/proc/{process.pid}/task/{thread}/comm").read_text().strip()
    except OSError:
        return process.name()
