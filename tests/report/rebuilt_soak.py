"""A soak on the fake cluster in which each rebuilt cluster has another defect."""

from pathlib import Path

from chaos.store.stored import StoredRun
from tests.fake.runs import run

DEFECTS = ["stuck", "keeps-requeued", "holds-another", "failover-leaks"]
SOAK = {
    "duration": 150,
    "round": 24,
    "every": "1s..3s",
    "at_once": 2,
    "faults": [
        {"partition": {"nodes": {"any": "workers"}, "for": "1s..4s"}},
        {"pause": {"nodes": "follower", "for": "1s..2s"}, "weight": 3},
        {"kill": {"nodes": "leader", "for": "2s..3s"}},
    ],
}


def _tell_of_jobs(host):
    """Every cluster gives out the same ids, and logs them with its own number."""
    logged = {}
    while True:
        host.clock.sleep(0.25)
        cluster, number = host.clusters[-1], len(host.clusters)
        system = cluster.system
        system.defects = set(DEFECTS[number - 1 : number])
        is_odd = number == 2 and 10 <= len(system.jobs) <= 14
        system.extra_rows = [{"id": "odd", "state": "odd"}] * is_odd
        for job in system.jobs.values():
            if logged.get((number, job.id)) != job.state:
                logged[number, job.id] = job.state
                cluster.log(system.leader, f"cluster {number}: job {job.id} is {job.state}")
                if job.state == "running":
                    cluster.log(job.node, f"cluster {number}: starting job {job.id}")


def rebuilt_soak(folder):
    """Returns the run and its result, which has one doubt."""
    workload = {"rate": "2/s", "ops": {"hold": "10%"}}
    result = run(folder, soak=SOAK, workload=workload, meanwhile=_tell_of_jobs, seed=3)
    return StoredRun(Path(result.path)), result
