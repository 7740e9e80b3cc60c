ARG BASE=debian:bookworm-slim
FROM ${BASE}
RUN apt-get update \
 && apt-get install --yes --no-install-recommends python3 \
 && rm -rf /var/lib/apt/lists/*
WORKDIR /opt
COPY minisched minisched
RUN python3 -m compileall -q minisched
ENTRYPOINT ["python3", "-S", "-m", "minisched"]
