version: 1
name: nomad
description: HashiCorp Nomad, with three servers and two clients that run batch, service and periodic jobs.
compose: ../../compose/nomad/compose.yml
params:                               # each job's `disconnect` block; these are Nomad's defaults
  replace: true
  lost_after_ns: 0
nodes:
  server1: &server {groups: [servers], ports: {http: 4646, rpc: 4647, serf: 4648}}
  server2: *server
  server3: *server
  client1: &client {groups: [clients], ports: {http: 4646}}
  client2: *client
tolerates: {down: {servers: 1, clients: 1}}
delivery: at-least-once
ledger: true
ready: {worker: up, at_least: 2}
workload:
  rate: 0.5/s
  runtime: 2s..6s
  kinds: {plain: 12, service: 1, periodic: 1}
  ops: {cancel: 5%, fail: 5%}

observe:
  leader:
    nodes: servers
    http: {port: http, path: /v1/agent/self}
    when: stats.nomad.leader == 'true'
  # With ?stale a server answers from its own copy of the state; without, the leader answers.
  jobs:
    - nodes: servers                  # a job may have no allocation yet, or be stopped before one
      http: {port: http, path: "/v1/jobs?stale"}
      items: "[?Status == 'pending' || Stop]"
      fields: {id: ID, name: ID, tick: ParentID && ID, attempt: JobModifyIndex, state: Status}
      states: {pending: pending, running: cancelled, dead: cancelled}
    - &allocations                    # each allocation is an attempt
      nodes: servers
      http: {port: http, path: "/v1/allocations?stale&task_states=false"}
      items: sort_by(@, &CreateIndex)
      fields:
        id: JobID
        name: JobID
        tick: contains(JobID, '/periodic-') && JobID
        node: NodeName
        attempt: CreateIndex
        retries: length(RescheduleTracker.Events || `[]`)
        # ClientStatus says `complete` of a stopped task too, and of a lost one once its client is back.
        state: >-
          contains(DesiredDescription, 'alloc is lost') && 'lost'
          || ClientStatus == 'complete' && contains(DesiredDescription, 'not needed') && 'stopped'
          || ClientStatus
      states:
        pending: pending
        running: running
        unknown: running              # its client is silent, and the job asks Nomad to wait
        complete: succeeded
        failed: failed
        stopped: cancelled
        lost: lost
    # A new leader's own copy may still be behind what its predecessor showed.
    - <<: *allocations
      nodes: leader
      http: {port: http, path: "/v1/allocations?task_states=false"}
  workers:
    nodes: leader
    http: {port: http, path: "/v1/nodes?stale"}
    fields:
      name: Name
      # Status stays `ready` on a node that takes no work.
      state: >-
        Status == 'ready' && (Drain && 'draining' || SchedulingEligibility == 'ineligible' && 'ineligible')
        || Status
    states:
      ready: up
      draining: drained
      ineligible: drained
      initializing: down
      disconnected: down
      down: down
  tasks:                              # on a client, /v1/agent/pprof would return a server's dump
    http: {port: http, path: "/debug/pprof/goroutine?debug=2"}
    format: go

operations:
  submit:
    nodes: leader
    http: &register
      port: http
      method: POST
      path: /v1/jobs
      json:
        Job: &job
          ID: ${job.name}
          Type: batch
          TaskGroups:
            - &group
              Name: job
              Disconnect: {Replace: "${params.replace}", LostAfter: "${params.lost_after_ns}"}
              # A failed task gets one more try, as a new allocation. Times are in nanoseconds.
              RestartPolicy: {Attempts: 0, Mode: fail}
              ReschedulePolicy:
                Attempts: 1
                Interval: 3600000000000
                Delay: 5000000000
                DelayFunction: constant
              EphemeralDisk: {SizeMB: 10}
              Tasks:
                - Name: job
                  Driver: raw_exec
                  Config:
                    command: ${ledger.job}
                    args: ["$${NOMAD_JOB_ID}", "${job.runtime}", "${job.exit}"]
                  Resources: {CPU: 100, MemoryMB: 100}
                  LogConfig: {Disabled: true, MaxFiles: 1, MaxFileSizeMB: 1}
  cancel: {nodes: leader, http: {port: http, method: DELETE, path: "/v1/job/${job.id}"}}

kinds:
  plain: &rescheduled {tries: 2, backoff: 5s}
  service:
    service: true
    backoff: 5s
    submit:
      nodes: leader
      http:
        <<: *register
        json:
          Job:
            <<: *job
            Type: service
            TaskGroups:
              - <<: *group
                Update: {MaxParallel: 0}  # no deployment, which would hold replacements back
                ReschedulePolicy: {Unlimited: true, Attempts: 0, Delay: 5000000000, DelayFunction: constant}
  periodic:
    <<: *rescheduled
    every: 5s
    overlap: false
    submit:
      nodes: leader
      http:
        <<: *register
        json:
          Job:
            <<: *job
            Periodic: {Enabled: true, SpecType: cron, Spec: "*/5 * * * * * *", ProhibitOverlap: true}

checks:
  # An evaluation that went to a server which then fell silent is handed out again after 60 s.
  progress: {grace: 75s}
  leak:
    allow:                            # pools that fill on demand, each up to what five nodes can need
      "raft.(*NetworkTransport).handleConn *":
        at_most: 8
        reason: Each other server pools three Raft connections, and has one more for its pipeline.
      "nomad.(*rpcHandler).handleConn *":
        at_most: 5
        reason: One RPC connection from each node, itself included.
      "nomad.(*rpcHandler).handleNomadConn *":
        at_most: 32
        reason: >-
          Idle streams, and blocking queries. Each silent partition strands a client's query until
          its five minutes are over.
      "yamux.(*Session).* created by yamux.newSession":
        at_most: 8
        reason: One session from each node, and one to each server.
      "client.(*Client).listenConn *":
        at_most: 3
        reason: A client keeps its connection to each server that it has used.
      "nomad.(*EvalBroker).waitForSchedulers.func1 *":
        at_most: 30
        reason: Six workers each wait for five kinds of evaluation.
