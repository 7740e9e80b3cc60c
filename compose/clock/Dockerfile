# What sets the nodes' time. It is built only for a run at speed, or one that shifts a clock.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS library
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev
COPY library /library
RUN sh /library/build.sh /libschedchaos-time.so

FROM ${BASE}
RUN apt-get update \
 && apt-get install --yes --no-install-recommends python3 \
 && rm -rf /var/lib/apt/lists/*
COPY --from=library /libschedchaos-time.so /
COPY control.py go_clock.py /clock/
CMD ["sleep", "infinity"]
