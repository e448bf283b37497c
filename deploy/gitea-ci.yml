# A Gitea Actions workflow for MAM's own repository. Copy it to .gitea/workflows/ci.yml.
name: ci
on: [push, pull_request]

jobs:
  check:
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
