# The stack that `schedchaos doctor` tries. Toxiproxy's API stands in for a system's.
x-node: &node
  build:
    context: ../sidecar
    network: "${SCHEDCHAOS_BUILD_NETWORK:-${SCHEDCHAOS_BOOKWORM_IMAGE:+host}}"
    args:
      BASE: "${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}"
      TOXIPROXY: "${SCHEDCHAOS_TOXIPROXY_IMAGE:-ghcr.io/shopify/toxiproxy:2.11.0}"
  command: [toxiproxy, -host, 0.0.0.0, -port, "8080"]

services:
  one: *node
  other: *node

networks:
  default: {internal: true}
