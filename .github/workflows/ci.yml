# Checked with actionlint, but it has not been run on GitHub.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      commands: ${{ steps.list.outputs.commands }}
    steps:
      - uses: actions/checkout@v4
      # The gate on every change. At night, and on request, each nightly task and the wheelhouse too.
      - id: list
        env:
          IS_NIGHTLY: ${{ github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' }}
        run: |
          commands=$(ci/nox --list --json -t nightly | jq -c --argjson all "$IS_NIGHTLY" \
            '[".ci/run"] + if $all then ["ci/wheelhouse"] + map("ci/nox -s " + .session) else [] end')
          echo "commands=$commands" >>"$GITHUB_OUTPUT"

  tasks:
    needs: plan
    runs-on: ubuntu-24.04
    # The emulated tests need Debian's packages.
    container:
      image: debian:12
      # These make their own mounts and namespaces, which the others have no need to.
      options: >-
        ${{ contains(fromJSON('["ci/nox -s application", "ci/nox -s deployment", "ci/nox -s service"]'),
        matrix.command) && '--privileged' || '--init' }}
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        command: ${{ fromJSON(needs.plan.outputs.commands) }}
    env:
      ENDIAN_SAFE_CACHE: /var/cache/thinc-endian-safe
    steps:
      - run: apt-get update && apt-get install -y build-essential git python3-dev python3-venv zstd
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/cache@v4
        with:
          path: /var/cache/thinc-endian-safe/wheelhouse/wheels
          key: s390x-wheels-${{ hashFiles('deploy/**') }}
      - run: ${{ matrix.command }}
      - if: matrix.command == 'ci/wheelhouse'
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
