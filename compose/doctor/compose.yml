x-node: &node
  build:
    context: .
    network: "${SCHEDCHAOS_BUILD_NETWORK:-${SCHEDCHAOS_BOOKWORM_IMAGE:+host}}"
    args:
      BASE: "${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}"
  init: true

services:
  server:
    <<: *node
    command: [server, "0.0.0.0:8080", /data]
  client:
    <<: *node
    command: [client, "server:8080"]

networks:
  default: {internal: true}
