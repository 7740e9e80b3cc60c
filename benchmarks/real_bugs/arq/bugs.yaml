install:
  tool: pip
  packages: ["arq==${release}", redis==4.6.0]
servers: [redis-server]
bugs:
  - name: arq-370
    report: https://github.com/python-arq/arq/pull/370
    summary: After SIGTERM a worker takes no jobs, and does not exit when its last job ends.
    buggy: 0.25.0
    fixed: 0.26.0
    experiment: term-during-job.yaml
    group: fresh
    # No check judges this yet: the run ends with a doubt that the signal took effect.
    symptom: "recovery on *"
    first_sight: missed
