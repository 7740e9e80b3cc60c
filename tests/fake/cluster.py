"""A runtime for the scheduler in memory."""

import json
from collections import Counter
from random import Random

from chaos.cluster.base import HEALTHY, NoAnswer, Output, Runtime, ServiceExit
from chaos.cluster.node_clocks import refuse_speed
from tests.fake.scheduler import CONTROLLERS, TICK, WORKERS
from tests.fake.workflows import WorkflowScheduler


class FakeCluster(Runtime):
    NAME = "fake"

    _was_killed = False

    def __init__(self, scenario, needs, defects, fails, seed):
        """`fails(node, topic, now)` gives false, true, a reply, or how long a slow read takes."""
        super().__init__(scenario, needs)
        self._fails, self._random = fails, Random(seed)
        self._status = dict.fromkeys(self.target.nodes, "down")
        self._links, self._traffic = {}, Counter()
        self._answers_from = {}
        self.closed, self.status_calls = False, []
        self.starved = set()
        """The nodes that a hazard keeps from running."""
        self.on_a_kill = lambda: None
        self.system = WorkflowScheduler(defects, self._is_awake, self._passes, self.log)

    def _sleep(self, seconds):
        self.clock.flag().wait(seconds)

    def shift_clock(self, node, offset):
        raise NotImplementedError

    def prove_speed(self):
        if "true-time" in self.system.defects:
            raise refuse_speed(self.clock, ["on w1, agent is a static binary"])

    def check_target(self, problems):
        pass

    def log(self, node, line):
        self.listener.logged(node, [line])

    def _is_awake(self, node):
        has_started = (
            self._status.get(node) == "up" and self.clock.now() >= self._answers_from[node]
        )
        return has_started and node not in self.starved

    def lose_the_store(self, seconds):
        """The controllers can do nothing until their store is started again."""
        self.listener.service_exited(ServiceExit("store", 1, True, []))
        self.starved |= set(CONTROLLERS)
        self._sleep(seconds)
        self.starved -= set(CONTROLLERS)
        self.listener.service_started("store")

    def _passes(self, worker, controller):
        self._traffic[worker, controller] += 1
        return not self._links.get((worker, controller), HEALTHY).cut

    def up(self, lease, listener, stopping):
        self.listener, self._closed = listener, self.clock.flag()
        for node in self._status:
            self.start(node)
        self.clock.start(self._live)

    def _live(self):
        while not self._closed.wait(TICK):
            self.system.tick()

    def down(self):
        self._closed.set()

    def keep(self, folder):
        raise NotImplementedError

    def check(self):
        if "late-true-time" in self.system.defects and self.clock.speed > 1 and self._was_killed:
            raise refuse_speed(self.clock, ["on w1, runner is a static binary"])

    def start(self, node):
        slow = node in self._answers_from and "slow-start" in self.system.defects
        self._status[node], self._answers_from[node] = "up", self.clock.now() + 20 * slow
        self.listener.started(node)

    def kill(self, node, status=137):
        self._status[node] = "down"
        self.system.lose(node)
        self.listener.exited(node, status)
        self._was_killed = True
        self.on_a_kill()

    def stop(self, node, timeout):
        self.kill(node, 0)

    def signal(self, node, name):
        def drain():
            self._sleep(self.scenario.params["drain"])
            self.kill(node, 0)

        self.clock.start(drain)

    def pause(self, node):
        self._status[node] = "paused"

    def resume(self, node):
        self._status[node] = "up" if self._status[node] == "paused" else self._status[node]

    def status(self, node):
        return self._status[node]

    def linked(self, pair):
        return True

    def set_links(self, links):
        self._links = links

    def measure_links(self, pairs):
        return {pair: self._links.get(pair, HEALTHY) for pair in pairs}

    def traffic(self, pairs, *, proxied):
        return {pair: self._traffic[pair] for pair in pairs}

    def address(self, node, port):
        raise NotImplementedError

    def threads(self, node, process, timeout):
        raise NotImplementedError

    def usage(self, node):
        return {}

    def read_ledger(self, offset):
        return "".join(self.system.ledger).encode()[offset:]

    def placeholders(self, node):
        return {}

    def exec(self, node, argv, timeout, user=None, stdin="", folder="."):
        (command, *arguments), timeout = argv, timeout * self.clock.speed
        self._sleep(self._random.uniform(0.001, 0.02))
        failure = not arguments and self._fails(node, command, self.clock.now())
        if isinstance(failure, Output):
            return failure
        lag = failure if isinstance(failure, float) else 0
        if lag >= timeout:
            self._sleep(timeout)
            raise NoAnswer("no answer in time")
        if failure is True or not self._is_awake(node):
            self._sleep(self._random.choice([0, timeout]))
            raise NoAnswer("no answer")
        answer = Output(*self._answer(node, command, arguments), b"")
        self._sleep(lag + self._random.uniform(0.001, 0.02))
        return answer

    def _answer(self, node, command, arguments):
        system = self.system
        if command == "leader":
            data = {"leads": system.leads(node)}
        elif command == "tasks":
            data = system.tasks(node)
        elif node in CONTROLLERS and not system.leads(node):
            return 1, b"standby"
        elif command == "jobs":
            data = system.rows(node)
        elif command == "job":
            self.status_calls.append(self.clock.now())
            data = [row for row in system.rows(node) if row["name"] == arguments[0]]
        elif command == "workers":
            data = system.roster()
        elif command in ("close", "open"):
            self.closed = command == "close"
            return (
                (1, b"stuck") if "stays-closed" in system.defects and not self.closed else (0, b"")
            )
        elif command == "submit" and self.closed:
            return 1, b"closed"
        elif command == "submit":
            name, runtime, status = arguments
            data = {"id": system.submit(name, float(runtime), status == "1")}
        elif command in ("workflow", "periodic", "end"):
            data = getattr(system, command)(*arguments) or {}
        elif node not in WORKERS and system.operate(command, *arguments):
            data = {}
        else:
            return 1, b"not now"
        return 0, json.dumps(data).encode()
