# syntax=docker/dockerfile:1
# Two targets: `sqlstep` (the default), and `duckdb`, which adds the DuckDB CLI and its postgres extension.

# Nothing is linked here. The executable is Deno's prebuilt runtime, so this stage's glibc does not reach the image.
FROM --platform=$BUILDPLATFORM denoland/deno:debian-2.9.10 AS build
ARG TARGETARCH
WORKDIR /src
COPY deno.json deno.lock package.json main.ts LICENSE ./
COPY bin bin
COPY lib lib
COPY scripts scripts
# A hard link, so that a COPY of either name gives the executable itself.
RUN deno task compile "$TARGETARCH" \
  && install -D "out/sqlstep-linux-$TARGETARCH" /image/bin/sqlstep \
  && ln /image/bin/sqlstep /image/bin/dagron-step-sql \
  && install -D -m 644 LICENSE /image/doc/LICENSE \
  && install -D -m 644 out/sqlstep-THIRD_PARTY_NOTICES.txt /image/doc/THIRD_PARTY_NOTICES.txt

FROM --platform=$BUILDPLATFORM busybox:1.37 AS duckdb-files
ARG TARGETARCH
ARG DUCKDB=v1.5.6
ADD https://github.com/duckdb/duckdb/releases/download/${DUCKDB}/duckdb_cli-linux-${TARGETARCH}.zip /duckdb.zip
RUN case "$TARGETARCH" in \
    amd64) sum=6e89deac1ebbc36eed0291caf8b567b030c7b86ac35998f71854e22b3c5d5e2f ;; \
    arm64) sum=c544e92c9b7c31fc53c2139802cabd8e2d1b2b3e3f933117f31611239c1402db ;; \
  esac \
  && echo "$sum  /duckdb.zip" > /duckdb.sha256 \
  && sha256sum -c /duckdb.sha256 \
  && mkdir -p /image/bin \
  && unzip /duckdb.zip -d /image/bin \
  && chmod 755 /image/bin/duckdb

# The extension has no checksum here. The CLI, which has, checks the extension's signature each time that it loads it.
ADD https://extensions.duckdb.org/${DUCKDB}/linux_${TARGETARCH}/postgres_scanner.duckdb_extension.gz /postgres.gz
RUN folder="/image/home/nonroot/.duckdb/extensions/$DUCKDB/linux_$TARGETARCH" \
  && mkdir -p "$folder" \
  && gunzip -c /postgres.gz > "$folder/postgres_scanner.duckdb_extension"

# The licences of DuckDB and of all that its source carries; then the extension's, which holds libpq and OpenSSL.
ADD https://github.com/duckdb/duckdb.git#${DUCKDB} /source
ADD https://raw.githubusercontent.com/duckdb/duckdb-postgres/main/LICENSE /image/doc/postgres_scanner/LICENSE
ADD https://raw.githubusercontent.com/postgres/postgres/master/COPYRIGHT /image/doc/postgres_scanner/libpq/COPYRIGHT
ADD https://raw.githubusercontent.com/openssl/openssl/master/LICENSE.txt /image/doc/postgres_scanner/openssl/LICENSE.txt
WORKDIR /source
RUN find LICENSE third_party extension -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) \
    -exec tar -c -f /licences.tar {} + \
  && tar -x -f /licences.tar -C /image/doc \
  && chmod -R a+rX /image

FROM gcr.io/distroless/cc-debian13:nonroot AS base
COPY --from=build /image/bin/ /usr/local/bin/
COPY --from=build /image/doc/ /usr/share/doc/sqlstep/
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/sqlstep"]

FROM base AS duckdb
COPY --from=duckdb-files /image/bin/duckdb /usr/local/bin/duckdb
COPY --from=duckdb-files /image/doc/ /usr/share/doc/duckdb/
COPY --from=duckdb-files --chown=65532:65532 /image/home/ /home/
# DuckDB looks for extensions under HOME, which a uid with no account would not get.
ENV HOME=/home/nonroot

FROM base AS sqlstep
