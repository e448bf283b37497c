# A Gitea Actions workflow for MAM's own repository. Copy it to .gitea/workflows/ci.yml.
name: ci
on:
  push:
  pull_request:
  schedule:
    - cron: "17 4 * * 1"

jobs:
  check:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Lint, with shellcheck on every script
        run: make lint
      - name: Test
        run: make test test-long

  # These two jobs need a runner that allows user namespaces, for the agents' sandboxes.
  pinned-agents:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: make test-agents

  # A maker's new release must not fail anybody's change, so this runs once a week.
  newest-agents:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: make test-agents LATEST=1
