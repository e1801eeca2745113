name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  compile:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: The tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npx -y deno@2.9.10 task compile
      - run: npx -y deno@2.9.10 task pack
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: out/sqlstep-*
          if-no-files-found: error

  binary:
    needs: compile
    strategy:
      matrix:
        include:
          - { architecture: amd64, runner: ubuntu-24.04, without: "" }
          # Debian has no ClickHouse server for Arm.
          - { architecture: arm64, runner: ubuntu-24.04-arm, without: clickhouse }
    runs-on: ${{ matrix.runner }}
    container:
      image: node:26-bookworm
      # One test makes a read-only root with bubblewrap, which a container may not do by default.
      options: --init --privileged
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: /release
      - name: The end-to-end suite, on the real executable
        env:
          SQLSTEP_BIN: /release/sqlstep-linux-${{ matrix.architecture }}
          SQLSTEP_WITHOUT: ${{ matrix.without }}
        run: |
          chmod +x "$SQLSTEP_BIN"
          npx -y deno@2.9.10 task test --ignore=tests/ship
          npx -y deno@2.9.10 task test:long --ignore=tests/ship
          npx -y deno@2.9.10 task test tests/ship/locked_root_test.ts

  image:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: bash .ci/smoke-image

  publish:
    needs: [check, binary, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: out
      - uses: docker/setup-buildx-action@v3
      - name: Images
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/sqlstep:${GITHUB_REF_NAME#v}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker buildx build --platform linux/amd64,linux/arm64 --target sqlstep --tag "$image" --push .
          docker buildx build --platform linux/amd64,linux/arm64 --target duckdb --tag "$image-duckdb" --push .
      - name: Executables, package, notices and checksums
        working-directory: out
        run: |
          sha256sum sqlstep-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file ../CHANGELOG.md sqlstep-* SHA256SUMS
