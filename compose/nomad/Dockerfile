ARG BASE=debian:bookworm-slim
ARG NOMAD=hashicorp/nomad:1.11.3

FROM ${NOMAD} AS nomad

FROM ${BASE}
# A client that runs as root insists on writable cgroups, which only a privileged container has.
RUN useradd --create-home nomad
COPY --from=nomad /bin/nomad /usr/local/bin/
COPY *.hcl /etc/nomad/
COPY start-agent /usr/local/bin/
# COPY keeps the modes of the checkout, which its umask may have made private.
RUN chmod 755 /etc/nomad /usr/local/bin/start-agent && chmod 644 /etc/nomad/*.hcl
ENV CHECKPOINT_DISABLE=1
USER nomad
ENTRYPOINT ["sh", "/usr/local/bin/start-agent"]
