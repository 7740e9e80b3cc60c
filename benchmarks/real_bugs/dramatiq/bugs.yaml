install:
  tool: pip
  packages: ["dramatiq==${release}", redis==3.5.3, setuptools==79.0.1]
servers: [redis-server]
bugs:
  - name: dramatiq-207
    report: https://github.com/Bogdanp/dramatiq/issues/207
    summary: A job that ends while Redis is down is never acknowledged.
    buggy: 1.5.0
    fixed: 1.6.0
    experiment: ack-during-outage.yaml
    group: first
    symptom: "stuck-running on *: running, but the ledger says it is over"
  - name: dramatiq-266
    report: https://github.com/Bogdanp/dramatiq/issues/266
    summary: The id of a finished message breaks a fetch, and the rest of that fetch never runs.
    buggy: 1.10.0
    fixed: 1.11.0
    experiment: back-from-the-dead.yaml
    group: fresh
    symptom: "stuck-running on *: running, but the ledger shows no start"
    first_sight: caught
  - name: dramatiq-159
    report: https://github.com/Bogdanp/dramatiq/issues/159
    summary: A stopping worker sends no heartbeats, so its long job runs twice at once.
    buggy: 1.4.3
    fixed: 1.5.0
    experiment: graceful-stop.yaml
    group: fresh
    symptom: "double-run on *"
    first_sight: missed
