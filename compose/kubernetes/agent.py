"""Stands in for the kubelet: keeps a Node ready, and runs each of its pods as a process."""

import json
import os
import signal
import socket
import ssl
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

Json = dict[str, Any]

NODE = socket.gethostname()
CAPACITY = {"cpu": "8", "memory": "8Gi", "pods": "16"}
LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
GONE = 137
"""The status of a pod whose process died with the node."""
TLS = ssl.create_default_context(cafile="cert.pem")

processes: dict[str, subprocess.Popen[bytes]] = {}


def call(method: str, path: str, body: Json | None = None, host: str = "api") -> Any:
    kind = "strategic-merge-patch+json" if method == "PATCH" else "json"
    headers = {"Authorization": "Bearer admin", "Content-Type": f"application/{kind}"}
    data = json.dumps(body).encode() if body else None
    request = Request(f"https://{host}:6443{path}", data, headers, method=method)
    with urlopen(request, timeout=2, context=TLS) as answer:
        return json.load(answer) if answer.headers.get_content_subtype() == "json" else None


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def is_ready(thing: Json) -> bool:
    conditions = thing["status"].get("conditions", [])
    return any((each["type"], each["status"]) == ("Ready", "True") for each in conditions)


def ready(value: bool) -> list[Json]:
    return [{"type": "Ready", "status": str(value), "lastTransitionTime": now()}]


def patch_or_create(collection: str, fields: Json) -> Any:
    try:
        return call("PATCH", f"{collection}/{NODE}", fields)
    except HTTPError as error:
        if error.code != 404:
            raise
    return call("POST", collection, fields | {"metadata": {"name": NODE}})


def keep_node() -> None:
    lease = {"holderIdentity": NODE, "leaseDurationSeconds": 6, "renewTime": now()}
    patch_or_create(LEASES, {"spec": lease})
    if not is_ready(patch_or_create("/api/v1/nodes", {"spec": {}})):
        conditions = [ready(True)[0] | {"lastHeartbeatTime": now()}]
        status = {"capacity": CAPACITY, "allocatable": CAPACITY, "conditions": conditions}
        call("PATCH", f"/api/v1/nodes/{NODE}/status", {"status": status})
        print("reported the node ready")


def keep_pods() -> None:
    pods = call("GET", f"/api/v1/pods?fieldSelector=spec.nodeName={NODE}")["items"]
    for uid in processes.keys() - {pod["metadata"]["uid"] for pod in pods}:
        end(processes.pop(uid))
    for pod in pods:
        keep_pod(pod)


def keep_pod(pod: Json) -> None:
    name, uid, phase = pod["metadata"]["name"], pod["metadata"]["uid"], pod["status"]["phase"]
    path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{name}"
    is_deleted = "deletionTimestamp" in pod["metadata"]
    if phase in ("Succeeded", "Failed"):
        if is_deleted and pod["metadata"].get("deletionGracePeriodSeconds"):
            call("DELETE", f"{path}?gracePeriodSeconds=0")
        return
    if is_deleted and uid in processes:
        end(processes[uid])
    elif phase == "Pending" and not is_deleted and uid not in processes:
        print(f"starting pod {name}")
        processes[uid] = subprocess.Popen(command_of(pod), start_new_session=True)
    status = processes[uid].poll() if uid in processes else GONE
    if status is not None or not is_ready(pod):
        phase = "Running" if status is None else "Failed" if status else "Succeeded"
        fields = {"phase": phase, "conditions": ready(status is None)}
        call("PATCH", f"{path}/status", {"metadata": {"uid": uid}, "status": fields})
        print(f"reported pod {name} as {phase}")


def command_of(pod: Json) -> list[str]:
    """With `$(NAME)` filled in, for the variables that are taken from the pod's labels."""
    container, labels = pod["spec"]["containers"][0], pod["metadata"]["labels"]
    command = container["command"]
    for variable in container.get("env", []):
        label = variable["valueFrom"]["fieldRef"]["fieldPath"].split("'")[1]
        command = [word.replace(f"$({variable['name']})", labels[label]) for word in command]
    return list(command)


def end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def repeat(work: Callable[[], None], seconds: float) -> None:
    while True:
        try:
            work()
        except (OSError, HTTPException) as error:
            print(f"cannot {work.__name__.replace('_', ' ')}: {error}")
        time.sleep(seconds)


if __name__ == "__main__":
    threading.Thread(target=repeat, args=(keep_node, 1), daemon=True).start()
    repeat(keep_pods, 0.5)
