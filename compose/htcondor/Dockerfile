ARG BASE=debian:trixie-slim
FROM ${BASE}
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends condor \
 && rm -rf /var/lib/apt/lists/*
# The packaged settings ask for tokens; pool.conf replaces them. HTCondor refuses root's jobs.
RUN rm /etc/condor/config.d/* \
 && useradd --create-home chaos \
 && install -d -o condor -g condor \
      /run/condor /run/lock/condor /var/spool/condor /var/lib/condor/execute
COPY pool.conf /etc/condor/config.d/
COPY start-node submit-job job-op /usr/local/bin/
RUN chmod 755 /usr/local/bin/* && chmod 644 /etc/condor/config.d/pool.conf
ENTRYPOINT ["start-node"]
