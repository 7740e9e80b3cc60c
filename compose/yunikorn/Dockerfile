ARG BASE=debian:bookworm-slim
ARG GO=golang:1.26-bookworm

# RUN takes argument lists here, because the offline Go image has no shell.
FROM ${GO} AS build
ENV CGO_ENABLED=0
WORKDIR /src
COPY rm/go.mod rm/go.sum ./
# The core takes a minute to compile, so it gets a layer of its own.
RUN ["go", "build", "github.com/apache/yunikorn-core/pkg/entrypoint"]
COPY rm/*.go ./
RUN ["go", "build", "-o", "/yunikorn-rm", "."]

FROM ${BASE}
RUN useradd --create-home yunikorn
COPY --from=build /yunikorn-rm /usr/local/bin/
USER yunikorn
WORKDIR /home/yunikorn
ENTRYPOINT ["yunikorn-rm"]
