import pytest

JOBS = "    http: {port: api, path: /jobs}\n"
STATES = "    states: {PEND: pending, RUN: running}\n"
LEADER = (
    "  leader: {nodes: controllers, http: {port: api, path: /status}, when: role == 'primary'}\n"
)
CANCEL = '[shop, cancel, "${job.id}"]'


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("compose.yml", "docker-compose.yml", "no such file: docker-compose.yml"),
        pytest.param("compose.yml", "x" * 5000, "no such file", id="a name too long for a file"),
        ("compose: compose.yml\n", "", "needs `local`, or the target needs `compose`"),
        ("checks:", "direct: [worker]\nchecks:", "write it as SERVICE:PORT"),
        ("checks:", "direct: [worker:99999]\nchecks:", "write it as SERVICE:PORT"),
        ("  cancel:", "  shut: {exec: [a], undo: cancel}\n  cancel:", "'cancel' acts on a job"),
        (CANCEL, CANCEL + ", undo: uncancel", "unknown operation 'uncancel'"),
        (CANCEL, CANCEL + ", undo: x, stops: leader", "is undone by starting them"),
        ("mode: fast", "path: /opt", "would replace $PATH"),
        ("mode: fast", "my-mode: fast", "letters, digits and _"),
        ("  worker:", "  backup:", "duplicate key 'backup'"),
        ("  worker:", "  leader:", "'leader' is a selector"),
        ("  worker:", "  controllers:", "both a node and a group"),
        ("api: 8080", "api: 80800", "from 1 to 65535"),
        ("checks:", "tolerates: {down: {controlers: 1}}\nchecks:", "did you mean 'controllers'?"),
        ("checks:", "ready: {job: a, state: running}\nchecks:", "no earlier step"),
        (LEADER, "", "add `leader`, `authority` or `owners`"),
        (LEADER, "  leader: bakup\n", "did you mean 'backup'?"),
        (LEADER, LEADER + "  owners: controllers\n", "not both"),
        (JOBS, JOBS + "    nodes: worker\n", "jobs must be read from controller, backup"),
        (JOBS + STATES, "    []\n", "say how to read the jobs"),
        (JOBS, "", "exactly one of http, exec and adapter"),
        (JOBS, JOBS + "    exec: [ls]\n", "exactly one of http, exec and adapter"),
        (JOBS, "    adapter: shop.py:jobs\n", "no such file: shop.py"),
        (JOBS, JOBS + "    user: root\n", "'user' goes with exec"),
        (JOBS, JOBS + "    format: go\n", "'format' is for tasks and metrics only"),
        (JOBS, JOBS + "    every: 1ms\n", "at most every 10ms"),
        (JOBS, JOBS + "    timeout: 0\n", "timeout of zero"),
        (JOBS, JOBS + "    when: !errors\n", "put the value in quotes"),
        (JOBS, JOBS + "    fields: {id: 'a..b'}\n", "not a JMESPath expression"),
        (STATES, STATES + "  tasks: {exec: [dump]}\n", "tasks need a format"),
        ("RUN: running", "RUN: runing", "did you mean 'running'?"),
        ("path: /jobs", "path: jobs", "starts with /"),
        ("path: /jobs", "paging: {param: next}", "one of token and header"),
        ("path: /jobs", "path: '/${job.id}'", "unknown placeholder 'job.id'"),
        ("  submit:", "  sumbit:", "the operation 'submit' is missing"),
        (", id: id", "", "submit needs `id`, or jobs need the field `name`"),
        ("method: POST", "method: POST, body: x", "json or body, not both"),
        ("${job.name}", "${job.nmae}", "did you mean 'job.name'?"),
        ("${job.name}", "${params.mod}", "did you mean 'params.mode'?"),
        ("json: {", "json: {'${job.nmae}': 1, ", "did you mean 'job.name'?"),
        ("${job.name}", "${ledger.job}", "needs `ledger: true`"),
        (CANCEL, "shop cancel", "a list of arguments"),
        (CANCEL, "[shop, ${job.id}]", 'quote a placeholder: "${...}"'),
        ("stuck-running: {grace: 5s}", "vanished-task: {need: {leder: [a]}}", "'leader'?"),
        ("stuck-running: {grace: 5s}", "rules: {mine: true}", "needs `never`"),
    ],
)
def test_mistake_in_a_target_is_found_without_starting_anything(files, old, new, said):
    files.edit_target(old, new)
    assert any(said in error for error in files.errors())


def test_local_command_cannot_name_a_peer_that_does_not_exist(files):
    local = "local: {command: [run, '${peer.backup.api}', '${peer.backup.rpc}', '$${HOME}']}"
    files.edit_target("worker: {", f"worker: {{{local}, ")
    assert files.errors() == [
        "unknown placeholder 'peer.backup.rpc'; did you mean 'peer.backup.api'?"
    ]


def test_one_wrong_port_is_one_error(files):
    files.edit_target("port: api, path: /jobs", "port: apo, path: /jobs")
    assert files.errors() == ["unknown port of controller: 'apo'; did you mean 'api'?"]


def test_steps_that_need_a_role_are_refused_where_there_is_none(files):
    files.edit_target(LEADER, "  leader: controller\n")
    assert files.errors("steps: [{kill: follower}, {wait: {leader: changed}}]") == [
        "this target has no followers",
        "this target's leader cannot change",
    ]
    files.edit_target(LEADER, "  owners: controllers\n")
    assert files.errors("steps: [{kill: leader}, {wait: {leader: present}}]") == [
        "this target has no leader",
        "this target has no leader",
    ]
