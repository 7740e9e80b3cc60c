version: 1
name: kubernetes
description: The Kubernetes control plane, running Jobs and CronJobs on two nodes that have no kubelet.
compose: ../../compose/kubernetes/compose.yml
params:                               # of both elections; upstream, 15s and 10s
  lease: 6s
  renew: 4s
nodes:
  etcd: {ports: {client: 2379}}
  api: {ports: {https: 6443}, supervised: true}
  # A leader that cannot renew its lease exits.
  manager1: &manager {groups: [managers], ports: {https: 10257}, supervised: true}
  manager2: *manager
  scheduler1: &scheduler {groups: [schedulers], ports: {https: 10259}, supervised: true}
  scheduler2: *scheduler
  node1: {groups: [workers]}
  node2: {groups: [workers]}
tolerates: {down: {managers: 1, schedulers: 1, workers: 1}}
delivery: at-least-once
ledger: true
ready: {worker: up, at_least: 2}
workload: {rate: 0.5/s, runtime: 2s..6s, ops: {cancel: 5%, fail: 5%}}

observe:
  authority: api
  leader:                             # each process's own belief, so that two leaders would show
    - &election
      nodes: managers
      http: {port: https, path: /metrics, tls: {verify: false}}
      lines: 'leader_election_master_status\{name="kube-[a-z-]+"\} 1'
    - {<<: *election, nodes: schedulers}
  jobs:
    nodes: api
    http: &api
      port: https
      path: /apis/batch/v1/namespaces/default/jobs
      tls: {verify: false}
      headers: {Authorization: Bearer admin}
    items: items
    fields:
      id: metadata.name
      name: metadata.ownerReferences[0].name || metadata.name
      tick: metadata.annotations."batch.kubernetes.io/cronjob-scheduled-timestamp"
      retries: status.failed || `0`
      # Only a condition ends a Job. `succeeded` counts pods, and comes sooner.
      state: >-
        (status.conditions[?status == 'True'].type)[-1]
        || (status.succeeded || status.uncountedTerminatedPods.succeeded) && 'PodSucceeded'
        || status.ready > `0` && 'PodReady'
        || 'Waiting'
    states:
      Waiting: pending
      Suspended: held
      PodReady: running
      PodSucceeded: completing
      SuccessCriteriaMet: completing
      FailureTarget: completing
      Complete: succeeded
      Failed: failed
    forgets: true                     # a finished Job is removed after a minute
  workers:
    nodes: api
    http: {<<: *api, path: /api/v1/nodes}
    items: items
    fields:
      name: metadata.name
      state: >-
        !(status.conditions[?type == 'Ready' && status == 'True']) && 'NotReady'
        || spec.unschedulable && 'Cordoned' || spec.taints && 'Tainted' || 'Ready'
    states: {Ready: up, NotReady: down, Tainted: down, Cordoned: drained}
  tasks:
    nodes: [managers, schedulers]
    http: {port: https, path: "/debug/pprof/goroutine?debug=2", tls: {verify: false}}
    format: go
    every: 2s

operations:
  submit:
    http:
      <<: *api
      method: POST
      json:
        apiVersion: batch/v1
        kind: Job
        metadata: {name: "${job.name}"}
        spec: &job
          backoffLimit: 1
          ttlSecondsAfterFinished: 60
          template:
            spec:
              restartPolicy: Never
              containers:
                - name: job
                  image: none
                  command: ["${ledger.job}", $(JOB), "${job.runtime}", "${job.exit}"]
                  env:
                    - name: JOB
                      valueFrom: {fieldRef: {fieldPath: "metadata.labels['job-name']"}}
    id: metadata.name
  cancel:
    http:
      <<: *api
      method: DELETE
      path: /apis/batch/v1/namespaces/default/jobs/${job.id}?propagationPolicy=Background

kinds:
  plain: &retried {tries: 2, backoff: 10s}
  cron:
    <<: *retried
    every: 1m                         # the shortest that a CronJob can have
    overlap: false
    submit:
      http:
        <<: *api
        method: POST
        path: /apis/batch/v1/namespaces/default/cronjobs
        json:
          apiVersion: batch/v1
          kind: CronJob
          metadata: {name: "${job.name}"}
          spec: {schedule: "* * * * *", concurrencyPolicy: Forbid, jobTemplate: {spec: *job}}
    cancel:
      http:
        <<: *api
        method: PATCH
        path: /apis/batch/v1/namespaces/default/cronjobs/${job.name}
        headers: {Authorization: Bearer admin, Content-Type: application/merge-patch+json}
        json: {spec: {suspend: true}}

checks:
  schedule: {outage: latest}
  # After a long outage of the API server, a scheduler waits up to 60 s to watch again, and as long to list.
  progress: {grace: 130s}
