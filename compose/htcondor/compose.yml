x-node: &node
  image: schedchaos/htcondor
  pull_policy: never
  init: true
  networks: [pool]
  # A daemon sizes its tables by this limit, which on some hosts is a billion.
  ulimits: {nofile: 4096}
  # A silent peer must be given up within the job lease, or a starter that is waiting for a reply
  # lets its job run on: after 11 s on an idle connection, after 13 s with data in flight.
  sysctls:
    net.ipv4.tcp_keepalive_intvl: 2
    net.ipv4.tcp_keepalive_probes: 3
    net.ipv4.tcp_retries2: 5

services:
  collector:
    <<: *node
    hostname: collector
    command: [collector]
    # One service builds the image that all five run.
    build:
      context: .
      network: "${SCHEDCHAOS_BUILD_NETWORK:-${SCHEDCHAOS_TRIXIE_IMAGE:+host}}"
      args: {BASE: "${SCHEDCHAOS_TRIXIE_IMAGE:-debian:trixie-slim}"}
  negotiator: {<<: *node, hostname: negotiator, command: [negotiator]}
  # Both schedds advertise the Machine submit.pool, as two schedds on one host do.
  schedd-a:
    <<: *node
    hostname: schedd-a
    command: [schedd]
    networks: {pool: {aliases: [submit.pool]}}
    environment: {_CONDOR_NETWORK_HOSTNAME: submit.pool, _CONDOR_SCHEDD_NAME: schedd-a@submit.pool}
  schedd-b:
    <<: *node
    hostname: schedd-b
    command: [schedd]
    networks: {pool: {aliases: [submit.pool]}}
    environment: {_CONDOR_NETWORK_HOSTNAME: submit.pool, _CONDOR_SCHEDD_NAME: schedd-b@submit.pool}
  startd: {<<: *node, hostname: startd, command: [startd]}

networks:
  pool: {internal: true}
