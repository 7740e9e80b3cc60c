# Procrastinate has no leader and no API. Its database holds the truth, so psql is the client.
version: 1
name: procrastinate
compose: compose.yaml
params: {retry_stalled: "no"}
delivery: at-most-once  # with retry_stalled it is at-least-once, which an experiment then says
ledger: true

nodes:
  db: {ports: {sql: 5432}}
  worker-1: {groups: [workers], supervised: true}  # a worker exits when its database goes
  worker-2: {groups: [workers], supervised: true}

tolerates: {down: {workers: 1}, cut: {workers: 1}}
workload: {rate: 2/s, runtime: 1s..2s, ops: {fail: 10%}}

observe:
  authority: db
  jobs:
    nodes: db
    exec: [psql, --no-align, --tuples-only, --command,
           "SELECT id, args->>'name', status FROM procrastinate_jobs WHERE task_name = 'work'"]
    lines: '(?P<id>\d+)\|(?P<name>\S+)\|(?P<state>\w+)'
    states:
      todo: pending
      doing: running
      succeeded: succeeded
      failed: failed
      cancelled: cancelled
      aborted: cancelled
    every: 500ms

operations:
  submit:
    exec: [psql, --no-align, --tuples-only, --quiet, --set, ON_ERROR_STOP=on]
    input: |
      INSERT INTO procrastinate_jobs (queue_name, task_name, args)
      VALUES ('default', 'work',
              '{"name": "${job.name}", "seconds": "${job.runtime}", "status": "${job.exit}"}')
      RETURNING id;
    lines: '(?P<id>\d+)'

linger: 5s
checks:
  stuck-running: {grace: 12s}  # the 4 s until a worker counts as stalled, and a few retry passes
