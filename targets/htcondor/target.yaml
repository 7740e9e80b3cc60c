version: 1
name: htcondor
compose: ../../compose/htcondor/compose.yml
params:
  route: name                         # `machine` makes our client pick a job's schedd by its Machine
nodes:
  collector: {groups: [managers], ports: {command: 9618}}
  negotiator: {groups: [managers], ports: {command: 9618}}
  schedd-a: {groups: [schedds], ports: {command: 9618}}
  schedd-b: {groups: [schedds], ports: {command: 9618}}
  startd: {groups: [workers], ports: {command: 9618}}
tolerates: {down: {schedds: 1}}
delivery: at-least-once
ledger: true
ready: {worker: up, at_least: 1, timeout: 60s}
workload: {rate: 0.5/s, runtime: 2s..6s, ops: {cancel: 5%, hold: 5%, fail: 5%}}

# Each daemon is asked itself: `condor_q -global` exits 0 without the jobs of a dead schedd.
# A job's id is its GlobalJobId less the time, because every schedd has a job 1.0.
observe:
  owners: schedds
  jobs:
    - &queue
      nodes: schedds
      every: 2s
      exec: [condor_q, -allusers, -autoformat, GlobalJobId, JobBatchName, JobStatus, ExitCode, RemoteHost]
      lines: '(?P<id>[^#]+#[\d.]+)#\d+ (?P<name>.+) (?P<state>\d+) (?P<exit>\S+) (?:undefined|(?:\S+@)?(?P<node>\S+))'
      fields:
        state: state == '4' && exit != '0' && 'exited with an error' || state
      states:
        1: pending
        2: running
        3: cancelled
        4: succeeded
        exited with an error: failed
        5: held
        6: completing
        7: running                    # suspended, and still in its slot
    # Read after the queue, so that a job which moves between the two reads is not missed.
    - <<: *queue
      exec: [condor_history, -limit, 200, -autoformat, GlobalJobId, JobBatchName, JobStatus, ExitCode, RemoteHost]
    - nodes: startd
      every: 2s
      exec: [condor_status, -direct, "localhost:9618",
             -constraint, 'Activity == "Busy" || Activity == "Suspended"',
             -autoformat, GlobalJobId, JobBatchName, Activity, Machine]
      lines: '(?P<id>[^#]+#[\d.]+)#\d+ (?P<name>.+) (?P<state>\w+) (?P<node>\S+)'
      states: {Busy: running, Suspended: running}
  workers:
    nodes: startd
    every: 2s
    exec: [condor_status, -direct, "localhost:9618", -constraint, PartitionableSlot,
           -autoformat, Machine, State, int(TotalSlotCpus - Cpus), int(TotalSlotCpus)]
    lines: '(?P<name>\S+) (?P<state>\w+) (?P<allocated>\d+) (?P<capacity>\d+)'
    states: {Unclaimed: up, Matched: up, Claimed: up, Preempting: up, Backfill: up,
             Owner: drained, Drained: drained}

# Each operation starts several programs, which is slow on a busy machine.
operations:
  submit:
    nodes: {any: schedds}
    user: chaos
    exec: [submit-job, "${job.name}", "${ledger.job}", "${job.name}", "${job.runtime}", "${job.exit}"]
    lines: '(?P<id>\S+)'
    timeout: 15s
  cancel: &on-a-job
    nodes: owner
    user: chaos
    exec: [job-op, rm, "${params.route}", "${job.id}"]
    timeout: 15s
  hold:
    <<: *on-a-job
    exec: [job-op, hold, "${params.route}", "${job.id}"]
    applies_to: [pending, running]
  release:
    <<: *on-a-job
    exec: [job-op, release, "${params.route}", "${job.id}"]

checks:
  double-run: true                    # a job's lease keeps two of its runs apart
  # A lost peer takes 11 s to notice, and a job's lease runs 20 s more.
  stuck-running: {grace: 40s}
  allocation-leak: {grace: 40s}
  progress: {grace: 60s}
