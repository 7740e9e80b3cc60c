"""Stalls, overloads and outages of a service, which really harm the fake cluster."""

from random import Random

from tests.fake.scheduler import CONTROLLERS, TICK, WORKERS


def stall(host, seconds, *, nodes_too=False):
    """Unless the nodes stall too, they go on while the harness does not look."""
    host.clock.stall(seconds)
    for _ in range(0 if nodes_too else int(seconds / TICK)):
        host.clusters[-1].system.tick()


def overload(host, seconds, node):
    cluster, host.load = host.clusters[-1], 20
    host.clock.sleep(1)  # The gauge reports once a second.
    cluster.starved.add(node)
    host.clock.sleep(seconds)
    cluster.starved.discard(node)
    host.clock.sleep(1)
    host.load = 0


def random_hazards(seed):
    """For `meanwhile`. A service may exit only after a fault, or the run would end."""
    random = Random(f"hazards {seed}")

    def meanwhile(host):
        def store_may_exit():
            if random.random() < 0.3 and not cluster.starved:
                host.clock.start(lambda: cluster.lose_the_store(random.uniform(0.5, 10)))

        while True:
            host.clock.sleep(random.uniform(3, 20))
            cluster = host.clusters[-1]
            cluster.on_a_kill = store_may_exit
            if random.random() < 0.5:
                stall(host, random.uniform(1.1, 4), nodes_too=random.random() < 0.5)
            elif not cluster.starved:
                overload(host, random.uniform(1, 8), random.choice(CONTROLLERS + WORKERS))

    return meanwhile
