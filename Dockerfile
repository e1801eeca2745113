# syntax=docker/dockerfile:1
# Two targets: `sqlstep` (the default), and `duckdb`, which adds the DuckDB CLI.

FROM --platform=$BUILDPLATFORM denoland/deno:debian-2.9.6 AS build
ARG TARGETARCH
WORKDIR /src
COPY deno.json deno.lock package.json main.ts ./
COPY lib lib
COPY scripts scripts
# A hard link, so that a COPY of either name gives the executable itself.
RUN deno task compile "$TARGETARCH" \
  && install -D "out/sqlstep-linux-$TARGETARCH" /image/sqlstep \
  && ln /image/sqlstep /image/dagron-step-sql

FROM --platform=$BUILDPLATFORM busybox:1.37 AS duckdb-cli
ARG TARGETARCH
ADD https://github.com/duckdb/duckdb/releases/download/v1.5.6/duckdb_cli-linux-${TARGETARCH}.zip /duckdb.zip
RUN case "$TARGETARCH" in \
    amd64) sum=6e89deac1ebbc36eed0291caf8b567b030c7b86ac35998f71854e22b3c5d5e2f ;; \
    arm64) sum=c544e92c9b7c31fc53c2139802cabd8e2d1b2b3e3f933117f31611239c1402db ;; \
  esac \
  && echo "$sum  /duckdb.zip" > /duckdb.sha256 \
  && sha256sum -c /duckdb.sha256 \
  && unzip /duckdb.zip -d /image \
  && chmod 755 /image/duckdb

FROM gcr.io/distroless/cc-debian12:nonroot AS base
COPY --from=build /image/ /usr/local/bin/
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/sqlstep"]

FROM base AS duckdb
COPY --from=duckdb-cli /image/duckdb /usr/local/bin/duckdb

FROM base AS sqlstep
