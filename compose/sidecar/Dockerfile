# Holds a node's network namespace for the whole run: its address, nftables rules and Toxiproxy.
# A node's toolbox, which reaches its processes, is made from this image too.
ARG BASE=debian:bookworm-slim
ARG TOXIPROXY=ghcr.io/shopify/toxiproxy:2.11.0

FROM ${TOXIPROXY} AS toxiproxy

FROM ${BASE}
# Python is installed only for a run that has relays.
ARG PYTHON=
RUN apt-get update \
 && apt-get install --yes --no-install-recommends nftables iproute2 strace ${PYTHON} \
 && rm -rf /var/lib/apt/lists/*
COPY --from=toxiproxy /toxiproxy /usr/local/bin/toxiproxy
ENV LOG_LEVEL=error
# Toxiproxy is a child, so that its death leaves the network up. The rules know it by its uid.
CMD ["sh", "-c", "setpriv --reuid 8474 --regid 8474 --clear-groups toxiproxy -host 0.0.0.0 -port 8474 & exec sleep infinity"]
