x-node: &node
  image: schedchaos/slurm
  pull_policy: never
  init: true
  networks: [cluster]

x-controller: &controller
  <<: *node
  command: [slurmctld]
  volumes: ["state:/var/spool/slurmctld"]

x-worker: &worker
  <<: *node
  command: [slurmd]
  environment: {EPILOG: "${EPILOG:-normal}"}

services:
  ctl1:
    <<: *controller
    hostname: ctl1
    # One service builds the image that all four run.
    build:
      context: .
      network: "${SCHEDCHAOS_BUILD_NETWORK:-${SCHEDCHAOS_BOOKWORM_IMAGE:+host}}"
      args: {BASE: "${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}"}
  ctl2: {<<: *controller, hostname: ctl2}
  n1: {<<: *worker, hostname: n1}
  n2: {<<: *worker, hostname: n2}

networks:
  cluster: {internal: true}

volumes:
  state:
