# Checked with actionlint, but it has not been run on GitHub.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  scripts:
    runs-on: ubuntu-24.04
    # The emulated tests need Debian 12's packages and its Python 3.11.
    container: debian:12
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        script: [.ci/run, ci/test-s390x-slow, ci/test-bundle, ci/test-versions, ci/test-upstream, ci/test-pytorch, ci/test-pipelines, ci/wheelhouse]
    env:
      ENDIAN_SAFE_CACHE: /var/cache/thinc-endian-safe
    steps:
      - run: apt-get update && apt-get install -y build-essential git python3-dev python3-venv qemu-user zstd
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/cache@v4
        with:
          path: /var/cache/thinc-endian-safe/wheelhouse/wheels
          key: s390x-wheels-${{ hashFiles('deploy/**') }}
      - run: ${{ matrix.script }}
      - if: matrix.script == 'ci/wheelhouse'
        uses: actions/upload-artifact@v4
        with:
          name: wheelhouse-s390x
          path: wheelhouse

  wheels:
    runs-on: ${{ matrix.runner }}
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    steps:
      - uses: actions/checkout@v4
      - run: pipx run cibuildwheel --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.runner }}
          path: dist
