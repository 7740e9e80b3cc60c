"""Every way of asking a node, against a running one."""

import gzip
import shutil
import subprocess

import pytest

from tests.systems.toys import JOBS, SUBMIT, toy

TOKEN = "s3cr3t/t0ken+value"
STEPS = [{"submit": 5}, {"do": "well"}]
CLIENT = """
import json, sys, urllib.request
url = f"http://127.0.0.1:{sys.argv[1]}/jobs"
body = sys.stdin.buffer.read() or None
answer = json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, body))
if body:
    print("Thank you.\\nqueued as", answer["id"])
for job in answer.get("jobs", []):
    print(json.dumps(job) if sys.argv[2:] else "{id} {name} {state}".format(**job))
"""
ADAPTER = """
from chaos import Node, Refused

def jobs(node: Node):
    print("adapters may print")
    for job in node.http("api", "/jobs")["jobs"]:
        yield job | {"state": {"RUN": "running", "DONE": "succeeded"}[job["state"]]}

def submit(node, job):
    assert node.exec("echo", "$HOME ${node}") == "$HOME ${node}\\n"
    return node.http("api", "/jobs", method="POST", json=job)["id"]

def buggy(node):
    return 1 / 0
"""


def with_http(call, **keys):
    return call | {"http": call["http"] | keys}


def assert_saw_the_jobs(ended):
    assert (ended.status, ended.doubts) == (0, "")
    assert ended.result["coverage"]["jobs"]["succeeded"] >= 6


def test_pages_are_followed_to_the_end(schedchaos):
    jobs = with_http(JOBS, path="/pages", paging={"param": "from", "token": "next"})
    assert_saw_the_jobs(schedchaos.run(toy(schedchaos, STEPS, jobs=jobs)))
    endless = schedchaos.run(toy(schedchaos, [{"do": "circle"}], jobs=jobs))
    assert endless.failed_checks == {"unresponsive"}


@pytest.mark.parametrize("form", ["text", "json lines"])
def test_commands(schedchaos, form):
    client = ["${python}", "-S", schedchaos.write("client.py", CLIENT), "${port.api}"]
    jobs = {"states": JOBS["states"], "timeout": "20s"}
    if form == "text":
        jobs |= {"exec": client, "lines": r"(?P<id>\d+) (?P<name>\S+) (?P<state>\w+)"}
    else:
        jobs |= {"exec": [*client, "--json"]}
    body = '{"name": "${job.name}", "seconds": ${job.runtime}}'
    submit = {"exec": client, "input": body, "lines": r"queued as (?P<id>\d+)"}
    file = toy(schedchaos, STEPS, jobs=jobs, submit=submit, workload={"rate": "0/s"})
    assert_saw_the_jobs(schedchaos.run(file))


def test_adapters(schedchaos):
    call = {"adapter": schedchaos.write("shop.py", ADAPTER)}
    assert_saw_the_jobs(schedchaos.run(toy(schedchaos, STEPS, jobs=call, submit=call)))


def test_a_broken_adapter_is_not_blamed_on_the_system(schedchaos):
    schedchaos.write("shop.py", ADAPTER)
    missing = schedchaos.run(toy(schedchaos, STEPS, jobs={"adapter": "shop.py:gone"}))
    assert missing.status == 2
    assert "shop.py has no function gone" in missing.stderr
    buggy = schedchaos.run(toy(schedchaos, STEPS, jobs={"adapter": "shop.py:buggy"}))
    assert buggy.status == 3
    assert "the adapter raised ZeroDivisionError" in buggy.doubts


def test_a_token_is_sent_but_never_stored_or_shown(schedchaos):
    schedchaos.env["SHOP_TOKEN"] = TOKEN
    header = {"Authorization": "Bearer ${env.SHOP_TOKEN}"}
    file = toy(
        schedchaos,
        [{"do": "error"}],
        jobs=with_http(JOBS, headers=header),
        submit=with_http(SUBMIT, headers=header),
        env={"TOKEN": "${env.SHOP_TOKEN}"},
    )
    ended = schedchaos.run(file, "--junit", "junit.xml")
    assert '"you sent": "Bearer [secret]"' in ended.result["findings"][0]["summary"]
    (run,) = schedchaos.stored_runs()
    assert "Bearer [secret]" in (run / "logs/server.log").read_text()
    files = [path for path in schedchaos.folder.rglob("*") if path.is_file()]
    stored = [(gzip.decompress if p.suffix == ".gz" else bytes)(p.read_bytes()) for p in files]
    shown = [ended.stdout.encode(), ended.stderr.encode()]
    assert [text for text in stored + shown if b"s3cr3t" in text] == []


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_tls_checks_the_certificate(schedchaos):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=server -keyout key.pem -out ca.pem"
    names = ["-addext", "subjectAltName=DNS:server"]
    subprocess.run([*make.split(), *names], cwd=schedchaos.folder, check=True, capture_output=True)
    both = "".join((schedchaos.folder / name).read_text() for name in ("key.pem", "ca.pem"))
    env = {"CERT": schedchaos.write("server.pem", both)}

    def run(tls):
        calls = {"jobs": with_http(JOBS, tls=tls), "submit": with_http(SUBMIT, tls=tls)}
        target = {"start_timeout": "8s"}
        return schedchaos.run(toy(schedchaos, [{"submit": 5}], env=env, target=target, **calls))

    assert_saw_the_jobs(run({"ca": "ca.pem"}))
    assert "certificate verify failed" in run(True).doubts


def test_native_threads(schedchaos):
    link = schedchaos.folder / "toyd"
    link.symlink_to(shutil.which("sleep"))
    command = ["sh", "-c", './toyd 600 & exec "$@"', "sh", "${python}", "toy.py", "${port.api}"]
    target = {
        "nodes": {"server": {"ports": {"api": 80}, "local": {"command": command}}},
        "observe": {"jobs": JOBS, "tasks": {"proc": "toyd"}},
    }
    need = {"vanished-task": {"grace": "200ms", "need": {"server": {"toyd": 2}}}}
    ended = schedchaos.run(toy(schedchaos, ["settle"], target=target, checks=need))
    assert "server has 1 tasks like toyd" in ended.result["findings"][0]["summary"]


def test_a_command_that_is_killed_may_have_worked(schedchaos):
    operations = {"submit": SUBMIT, "die": {"exec": ["sh", "-c", "kill -9 $$"]}}
    ended = schedchaos.run(toy(schedchaos, [{"do": "die"}], target={"operations": operations}))
    assert "die got no clear answer: exit 137" in ended.doubts
