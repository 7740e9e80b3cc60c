ARG BASE=debian:bookworm-slim
FROM ${BASE}
# Installing munge makes a key, so all containers of this image trust each other.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends slurmctld slurmd slurm-client munge \
 && rm -rf /var/lib/apt/lists/*
COPY slurm.conf cgroup.conf epilog /etc/slurm/
COPY start-node /usr/local/bin/
# A client given ctl1.conf or ctl2.conf asks that controller alone, and never fails over.
RUN cd /etc/slurm \
 && grep -vx SlurmctldHost=ctl2 slurm.conf >ctl1.conf \
 && grep -vx SlurmctldHost=ctl1 slurm.conf >ctl2.conf \
 && chmod 644 *.conf \
 && chmod 755 epilog /usr/local/bin/start-node \
 && install -d -o slurm -g slurm /var/spool/slurmctld \
 && install -d /var/spool/slurmd \
 && install -d -o munge -g munge /run/munge
ENTRYPOINT ["start-node"]
