version: 1
name: airflow
description: Apache Airflow on PostgreSQL, with two schedulers that run tasks, workflows and a periodic DAG.
compose: ../../compose/airflow/compose.yml
params:
  sabotage: none                      # `downstream` strands the last task of each pipeline
nodes:                                # all but the database exit when that goes
  db: {ports: {sql: 5432}}
  api: {ports: {http: 8080}, supervised: true}
  processor: {supervised: true}
  scheduler1: {groups: [schedulers], supervised: true}
  scheduler2: {groups: [schedulers], supervised: true}
tolerates: {down: {schedulers: 1, processor: 1}}
delivery: at-least-once
ledger: true
start_timeout: 3m
workload: {rate: 0.15/s, runtime: 1s..4s, kinds: {plain: 2, pipeline: 1}, ops: {fail: 5%}}

observe:
  authority: api
  # Airflow keeps every run for good, so only the latest are read.
  jobs:
    - nodes: api                      # the runs of the DAG that has several tasks
      http: {port: http, path: "/api/v2/dags/pipeline/dagRuns?order_by=-id&limit=50"}
      items: dag_runs
      fields: {id: dag_run_id, name: dag_run_id}
      states: {queued: pending, running: running, success: succeeded, failed: failed}
    - nodes: api
      http: {port: http, path: "/api/v2/dags/~/dagRuns/~/taskInstances?order_by=-run_after&limit=100"}
      items: task_instances
      fields:
        id: dag_id == 'single' && dag_run_id || join('.', [dag_run_id, task_id])
        name: dag_id == 'tick' && dag_id || dag_run_id
        child: dag_id == 'pipeline' && task_id
        tick: dag_id == 'tick' && run_after
        node: hostname || `null`
        attempt: try_number
        state: state || 'none'
      states:
        none: pending
        scheduled: pending
        queued: pending
        up_for_retry: pending
        up_for_reschedule: pending
        deferred: pending
        running: running
        restarting: running
        success: succeeded
        failed: failed
        upstream_failed: failed
        skipped: cancelled
        removed: lost

operations:
  login:
    http: {port: http, method: POST, path: /auth/token, json: {username: admin, password: admin}}
  submit:
    http: &trigger
      port: http
      method: POST
      path: /api/v2/dags/single/dagRuns
      json:
        dag_run_id: ${job.name}
        logical_date: null
        conf: {seconds: "${job.runtime}", exit: "${job.exit}"}

# These describe the DAGs in compose/airflow/workflows.py.
kinds:
  plain: &retried {tries: 3, backoff: 2s}
  pipeline:
    <<: *retried
    submit: {http: {<<: *trigger, path: /api/v2/dags/pipeline/dagRuns}}
    children:
      extract: {}
      transform: {after: [extract], fails_with: [extract], retried: true}
      audit: {after: [extract], fails_with: [extract]}
      load: {after: [transform, audit], fails_with: [transform, audit]}
  tick: {<<: *retried, every: 15s, standing: true, runtime: 2s}

checks:
  stuck-running: {grace: 30s}         # a task's heartbeat times out after 15 s, and is looked at every 5 s
  schedule: {outage: skip}
