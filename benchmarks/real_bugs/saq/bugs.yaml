install:
  tool: pip
  packages: ["saq==${release}", redis==4.6.0, croniter==2.0.5]
servers: [redis-server]
bugs:
  - name: saq-127
    report: https://github.com/tobymao/saq/issues/127
    summary: A job whose worker dies is aborted, though it has tries left.
    buggy: 0.12.8
    fixed: 0.13.1
    experiment: swept-not-retried.yaml
    group: first
    symptom: "delivery on *: a job never finishes"
  - name: saq-02fb13c
    report: https://github.com/tobymao/saq/commit/02fb13c
    summary: The retry of a swept job is ended by the abort that was meant for its first run.
    buggy: 0.13.0
    fixed: 0.13.1
    experiment: swept-not-retried.yaml
    group: first
    symptom: "delivery on *: a job never finishes"
  - name: saq-124
    report: https://github.com/tobymao/saq/issues/124
    summary: A sweep aborts a job that a worker has dequeued and not yet started.
    buggy: 0.12.7
    fixed: 0.12.8
    experiment: swept-at-random.yaml
    group: fresh
    # Both releases also abort a job that has just finished, which is another bug.
    symptom: "outcome on *: an attempt's end changes from cancelled"
    first_sight: missed
