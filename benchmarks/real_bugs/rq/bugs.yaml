install:
  tool: pip
  packages: ["rq==${release}", redis==4.6.0, click==8.1.8, croniter==2.0.5]
  instead: {3.1.0: [rq==3.1.0]}  # the newest, which is swept
servers: [redis-server]
bugs:
  - name: rq-1387
    report: https://github.com/rq/rq/pull/1387
    summary: A worker exits when Redis restarts.
    buggy: 1.7.0
    fixed: 1.8.0
    experiment: redis-restart.yaml
    group: first
    symptom: "crash on workers: *"
  - name: rq-1467
    report: https://github.com/rq/rq/pull/1467
    summary: A job whose worker dies is not retried.
    buggy: 1.8.0
    fixed: 1.8.1
    experiment: abandoned-retry.yaml
    group: first
    symptom: "delivery on *: a job never finishes"
  - name: rq-1911
    report: https://github.com/rq/rq/pull/1911
    summary: A job stays queued for ever if its worker dies just after popping it.
    buggy: 1.14.1
    fixed: 1.15.1
    experiment: popped-and-lost.yaml
    group: first
    symptom: "progress on *: a job stays pending"
  - name: rq-2008
    report: https://github.com/rq/rq/pull/2008
    summary: A job that allows its dependency to fail never runs if that one's worker dies.
    buggy: 1.16.2
    fixed: 2.0.0
    experiment: abandoned-dependency.yaml
    group: first
    symptom: "order on *: a job is free to run, and does not"
  - name: rq-2132
    report: https://github.com/rq/rq/pull/2132
    summary: After Redis restarts, a worker ignores requests to stop a job.
    buggy: 1.16.2
    fixed: 2.0.0
    experiment: stop-after-redis-restart.yaml
    group: first
    symptom: "operations on *: cancel has no effect"
  - name: rq-1764
    report: https://github.com/rq/rq/pull/1764
    summary: A scheduler that has died is never started again, so delayed jobs wait for ever.
    buggy: 1.12.0
    fixed: 1.13.0
    experiment: scheduler-dies.yaml
    group: fresh
    symptom: "progress on *: a job stays pending"
    first_sight: caught
  - name: rq-2061
    report: https://github.com/rq/rq/issues/2061
    summary: A job that one worker has just popped is failed by another, and then runs.
    buggy: 1.16.1
    fixed: 1.16.2
    experiment: slow-to-start.yaml
    group: fresh
    symptom: "outcome on *: an attempt's end changes from failed"
    first_sight: caught
  - name: rq-2395
    report: https://github.com/rq/rq/pull/2395
    summary: A late heartbeat leaves a record that never expires, so the worker cannot restart.
    buggy: 2.8.0
    fixed: 2.9.0
    experiment: name-never-freed.yaml
    group: fresh
    symptom: "progress on *: a job stays pending"
    first_sight: caught
