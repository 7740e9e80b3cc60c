version: 1
name: yunikorn
description: The Apache YuniKorn core, embedded in a small resource manager that runs its jobs.
compose: ../../compose/yunikorn/compose.yml
params:
  completing: 1s                      # how long an idle application stays Completing; upstream, 30s
  callback: 5ms                       # for `do: slow-callback`
  churn_rate: 500                     # for `do: churn`: asks a second, and for how long
  churn_for: 3s
nodes:
  core: {ports: {rest: 9080, control: 8080}}
delivery: at-least-once               # the resource manager asks again for each unfinished job
ledger: true
ready: {worker: up, at_least: 3}
workload: {rate: 2/s, runtime: 1s..4s, ops: {cancel: 5%}}

# All of this is YuniKorn's own REST API.
observe:
  leader: core
  jobs:
    # An evicted job may be submitted again under its id, so the active list comes last and wins.
    - &applications
      http: {port: rest, path: /ws/v1/partition/default/applications/completed}
      items: sort_by([?queueName == 'root.jobs'], &submissionTime)
      fields: {id: applicationID, name: applicationID, attempt: submissionTime, state: applicationState}
      states:
        New: pending
        Accepted: pending
        Resuming: pending
        Running: running
        Completing: completing
        Failing: completing
        Completed: succeeded
        Failed: failed
      forgets: true                   # a removed application is in no list, and a restart empties both
    - <<: *applications
      http: {port: rest, path: /ws/v1/partition/default/applications/active}
  workers:
    http: {port: rest, path: /ws/v1/partition/default/nodes}
    fields:
      name: nodeID
      state: schedulable && 'schedulable' || 'draining'
      jobs: allocations[].applicationId || `[]`
    states: {schedulable: up, draining: drained}
  tasks:
    http: {port: rest, path: "/debug/pprof/goroutine?debug=2"}
    format: go
  metrics:
    http: {port: rest, path: /ws/v1/metrics}
    format: prometheus

# All of this is the resource manager's control API.
operations:
  submit:
    http:
      port: control
      method: PUT
      path: /jobs/${job.name}
      json: {command: ["${ledger.job}", "${job.name}", "${job.runtime}", "${job.exit}"]}
    id: id
  cancel: {http: {port: control, method: DELETE, path: "/jobs/${job.id}"}}
  # This reports an allocation that already has its node.
  submit-placed:
    http: {port: control, method: PUT, path: "/jobs/placed?worker=worker1", json: {command: [sleep, "1"]}}
  # This removes worker1 and adds it again, which evicts its jobs.
  replace-worker: {http: {port: control, method: POST, path: /workers/worker1/replace}}
  # This removes 500 applications, and adds each again at once under its id.
  reuse-ids: {http: {port: control, method: POST, path: /reuse-ids}}
  # This starts 2,000 churns of 0.1 s each, within 10 s.
  churn-briefly: {http: {port: control, method: POST, path: /churn-briefly}}
  # This sends asks at a high rate, and gives each allocation back at once.
  churn:
    http: {port: control, method: POST, path: "/churn?rate=${params.churn_rate}&for=${params.churn_for}"}
  # These delay or block the allocation callback until the next restart.
  slow-callback: {http: {port: control, method: POST, path: "/callback/delay?by=${params.callback}"}}
  hold-callback: {http: {port: control, method: POST, path: /callback/hold}}
  # This calls StopAll and then StartAllServices, in the same process.
  restart-services: {http: {port: control, method: POST, path: /restart}, timeout: 15s}

checks:
  double-run: true                    # a job's process ends with its allocation
  stuck-running: {grace: 10s}
  completing-leftovers: {grace: 10s}
  allocation-leak: {grace: 10s}
  vanished-task:
    grace: 3s
    need:
      leader:
        - "*internalSchedule*"
        - "*(*Scheduler).handleRMEvent*"
        - "*(*RMProxy).handleRMEvents*"
        - "*(*EventPublisher).StartService*"
  log: {forbid: [the core rejected]}
