import pytest


def test_every_problem_of_both_files_is_reported_at_once_with_its_place(files):
    files.edit_target("port: api, path: /jobs", "port: apo, path: /jobs")
    report = files.report("""\
        params: {mod: slow}
        steps:
          - kill: {nodes: controler, for: 8 parsecs}
          - partiton: worker
          - sleep: 1s
            sleep: 2s
        checks: {stuck-runing: false}
        """).split("\n")
    assert [line for line in report if not line.startswith(" ")][-6:] == [
        "test.yaml:3:10: error: unknown param 'mod'; did you mean 'mode'?",
        "test.yaml:5:19: error: unknown node 'controler'; did you mean 'controller'?",
        "test.yaml:5:35: error: '8 parsecs' is not a duration such as 250ms, 8s or 1h30m, "
        "or a range such as 2s..6s",
        "test.yaml:6:5: error: unknown step 'partiton'; did you mean 'partition'?",
        "test.yaml:8:5: error: duplicate key 'sleep'; the first is on line 7",
        "test.yaml:9:10: error: unknown check 'stuck-runing'; did you mean 'stuck-running'?",
    ]
    assert report[0].startswith("target.yaml:12:18: error: unknown port of ")
    assert report[1:3] == ["        http: {port: apo, path: /jobs}", " " * 21 + "^"]


def test_missing_version_does_not_hide_the_other_problems(files):
    assert files.errors(b"target: target.yaml\nsteps: [{kill: controler}]") == [
        "`version: 1` is missing",
        "unknown node 'controler'; did you mean 'controller'?",
    ]


def test_mistake_in_one_step_does_not_make_the_later_ones_wrong(files):
    assert files.errors("steps: [{kil: {nodes: leader, as: old}}, {start: old}]") == [
        "unknown step 'kil'; did you mean 'kill'?"
    ]


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("kill: {node: worker}", "unknown key 'node'; did you mean 'nodes'?"),
        ("kill", "'nodes' is missing"),
        ("kill: {nodes: }", "a value is missing"),
        ("kill: ''", "no node is named"),
        ("kill: []", "no node is named"),
        ("kill: {nodes: {any: workers}}", "did you mean 'worker'?"),
        ("kill: {nodes: {}}", "give one of `any`, `running` and `leader`"),
        ("kill: {nodes: {running: victim}}", "no earlier step says `submit: {as: victim}`"),
        ("kill: {nodes: worker, for: 0s}", "does nothing"),
        ("kill: {nodes: worker, as: leader}", "already names nodes"),
        ("{kill: worker, for: 2s}", "indent 'for' under 'kill'"),
        ("partition: {nodes: worker, from: worker}", "cut off from itself"),
        ("partition: {nodes: leader, from: leader}", "cut off from itself"),
        ("partition: all", "cut off from itself"),
        ("partition: {nodes: worker, mode: rest}", "did you mean 'reset'?"),
        ("loss: {nodes: worker, share: 30}", "not a percentage"),
        ("loss: {nodes: worker, share: 100%}", "for all, partition"),
        ("clock: {nodes: worker, offset: 1.5s}", "not an offset in whole seconds"),
        ("clock: {nodes: worker, offset: +1m..2m}", "not an offset in whole seconds"),
        ("clock: {nodes: worker, offset: -1s}", "could not be proven"),
        ("kill: {nodes: worker, process: ' '}", "the name of the process is empty"),
        ("exec: {nodes: worker, command: rm -rf /spool}", "a list of arguments"),
        ("exec: {nodes: worker, command: [echo, '${nod}']}", "did you mean 'node'?"),
        ("exec: {nodes: worker, command: [echo, '${env.TOKEN}']}", "unknown placeholder"),
        ("latency: worker", "'delay' is missing"),
        ("latency: {nodes: worker, delay: 0}", "does nothing"),
        ("signal: {nodes: worker, name: HOP}", "did you mean 'SIGHUP'?"),
        ("signal: {nodes: worker, name: stop}", "use the steps pause and resume"),
        ("throttle: {nodes: worker, cpus: 0}", "at least 0.01"),
        ("disk-full: {nodes: worker, path: var}", "starts with /"),
        ("do: cancle", "unknown operation 'cancle'; did you mean 'cancel'?"),
        ("do: cancel", "say which with `job`"),
        ("do: submit", "use the step `submit`"),
        ("heal", "no earlier step leaves a fault for 'heal' to undo"),
        ("submit: 0", "does nothing"),
        ("submit: {fail: true}", "does not use ${job.exit}"),
        ("sleep: 6s..2s", "runs backwards"),
        ("settle: 5s", "expected nothing here"),
        ("wait: {timeout: 1s}", "say what to wait for"),
        ("wait: {state: runing}", "did you mean 'running'?"),
        ("wait: {state: running, log: up}", "'log' does not go with 'state'"),
        ("wait: {worker: up}", "does not observe workers"),
        ("wait: {retries: 1}", "no field `retries`"),
        ("wait: {log: '('}", "not a regular expression"),
        ("repeat: {times: 0, steps: [settle]}", "does nothing"),
        ("repeat: {times: 2, steps: []}", "no steps to repeat"),
        ("parallel: []", "no steps to run"),
        ("parallel: [[], []]", "no steps to run"),
        ("parallel: [[settle]]", "put it after the parallel"),
    ],
)
def test_step_that_is_wrong_or_can_do_nothing_is_refused(files, step, said):
    (error,) = files.errors(f"steps:\n  - {step}")
    assert said in error


def test_fault_that_undoes_itself_leaves_nothing_to_undo(files):
    assert files.errors("steps: [{kill: {nodes: worker, for: 1s}}, {pause: backup}, start]") == [
        "no earlier step leaves a fault for 'start' to undo"
    ]


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("tag: [ci]", "did you mean 'tags'?"),
        ("tags: ci, nightly", "expected a list here"),
        ("params: {mode: [a, b]}", "a single value"),
        ("workload: {rate: 5000/s}", "over the limit of 1000/s"),
        ("workload: {ops: {hold: 5%, cancel: 0%}}", "no operation 'hold'"),
        ("workload: {ops: {cancel: 0.05}}", "not a percentage"),
        ("checks: {leak: true}", "does not apply to this target: it needs observe.tasks"),
        ("checks: {crash: {grace: 5s}}", "unknown key 'grace'"),
        ("checks: {progress: {grace: 1s..2s}}", "takes one duration"),
        ("checks: {growth: {rounds: 1}}", "at least 2 rounds"),
        ("checks: {rules: {typo: false}}", "unknown rule of the target: 'typo'"),
        ("checks: {rules: {r: {never: 'jobs[?'}}}", "not a JMESPath expression"),
        ("checks: {rules: {r: {never: size(jobs)}}}", "no function size()"),
        ("checks: {rules: {r: {never: contains(jobs)}}}", "takes 2 arguments, not 1"),
        ("expect: {fail: [crash], tries: 0}", "tries is from 1 to 100"),
        ("expect: {fail: [crahs]}", "did you mean 'crash'?"),
        ("expect: {fail: []}", "at least one check"),
        ("expect: {fail: [double-run]}", "it needs a ledger"),
        ("expect: {fail: [crash]}\nchecks: {crash: false}", "the check 'crash' is off"),
        ("waivers: [{match: '*'}]", "'reason' is missing"),
        ("waivers: [{match: '*', reason: ' '}]", "needs a reason"),
        ("waivers: [{match: '*', reason: x, check: leek}]", "did you mean 'leak'?"),
        ("waivers: [{match: '*', reason: x, expires: 01/02/2030}]", "not a date"),
        ("waivers: known.yaml", "no such file: known.yaml"),
        ("soak: {duration: 1h, faults: [{kill: any}]}", "needs `for`"),
        ("soak: {duration: 1h, faults: [{sleep: 1s}]}", "unknown fault 'sleep'"),
        ("soak: {duration: 1h, faults: []}", "a weight above zero"),
        ("soak: {duration: 1h, faults: [{restart: any, weight: 0}]}", "a weight above zero"),
        ("soak: {duration: 1h, faults: [{restart: any, fault: x}]}", "exactly one key"),
        ("soak: {duration: 0, faults: [{restart: any}]}", "must be above zero"),
    ],
)
def test_wrong_setting_is_refused(files, setting, said):
    assert said in files.errors(f"steps: [settle]\n{setting}")[0]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "the file is empty"),
        (b"# nothing yet\n", "the file is empty"),
        (b"- sleep: 1s", "expected a mapping with keys such as version"),
        (b"version: 2\nfuture: true", "reads `version: 1` only"),
        (b"version: 1\ntarget: target.yaml", "needs `steps` or `soak`"),
        (b"version: 1\ntarget: refrence\nsteps: [settle]", "did you mean 'reference'?"),
        (b"version: 1\ntarget: ../t.yaml\nsteps: [settle]", "no such target file"),
    ],
)
def test_file_that_is_no_experiment_is_refused(files, content, said):
    (error,) = files.errors(content)
    assert said in error


def test_unknown_param_on_the_command_line_is_refused(files):
    assert files.errors("steps: [settle]", {"mod": "slow"}) == [
        "unknown param of shop: 'mod'; did you mean 'mode'?"
    ]


def test_broken_list_of_waivers_is_reported_with_the_experiments_own_problems(files):
    files.write("known.yaml", "- match: *leak*")
    report = files.report("waivers: known.yaml\nsteps: [{kill: nobody}]")
    assert "known.yaml:1:" in report
    assert "unknown node 'nobody'" in report


@pytest.mark.parametrize("never", ["jobs[?held == true]", 'jobs[?name == "first"]'])
def test_jmespath_trap_is_a_warning(files, never):
    files.edit_target("    states:", "    fields: {held: held}\n    states:")
    scenario = files.load(f"steps: [settle]\nchecks:\n  rules:\n    r:\n      never: {never}")
    assert ":7:14: warning: JMESPath reads" in str(scenario.warnings[0])


def test_flood_of_problems_is_cut_short(files):
    report = files.report("steps:\n" + "  - nap\n" * 80)
    assert (report.count("error:"), report.split("\n")[-1]) == (50, "... and 30 more")


def test_report_shows_no_terminal_escapes(files):
    report = files.report('steps: ["\\e[31mkill"]')
    assert "\x1b" not in report
    assert "\\x1b[31mkill" in report


def test_do_takes_for_only_with_an_undo_and_in_a_soak_then_needs_it(files):
    files.edit_target("  cancel:", "  on: {exec: [a]}\n  shut: {exec: [b], undo: 'on'}\n  cancel:")
    assert files.load("steps: [do: {operation: shut, for: 1s}]").experiment.steps[0].for_
    assert files.errors("steps: [do: {operation: 'on', for: 1s}]") == [
        "'on' has no `undo` in the target"
    ]
    assert files.errors("soak: {duration: 1m, faults: [do: shut, do: 'on']}") == [
        "in a soak this fault needs `for`"
    ]
