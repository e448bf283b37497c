version: "2"

run:
  build-tags: [agents, slow]

linters:
  default: none
  enable: [depguard, errcheck, govet, ineffassign, lll, staticcheck, unused]
  exclusions:
    presets: [std-error-handling]
  settings:
    lll: {line-length: 120, tab-width: 4}
    depguard:
      # Each package may import only those that come after it in docs/architecture.md.
      rules:
        base:
          files: ["**/core/internal/base/**"]
          deny:
            - &cli {pkg: multi-agent-mux/core/internal/cli, desc: docs/architecture.md has the order of imports}
            - &present {pkg: multi-agent-mux/core/internal/present, desc: docs/architecture.md has the order of imports}
            - &app {pkg: multi-agent-mux/core/internal/app, desc: docs/architecture.md has the order of imports}
            - &doctor {pkg: multi-agent-mux/core/internal/doctor, desc: docs/architecture.md has the order of imports}
            - &view {pkg: multi-agent-mux/core/internal/view, desc: docs/architecture.md has the order of imports}
            - &report {pkg: multi-agent-mux/core/internal/report, desc: docs/architecture.md has the order of imports}
            - &teamfile {pkg: multi-agent-mux/core/internal/teamfile, desc: docs/architecture.md has the order of imports}
            - &reset {pkg: multi-agent-mux/core/internal/reset, desc: docs/architecture.md has the order of imports}
            - &runner {pkg: multi-agent-mux/core/internal/runner, desc: docs/architecture.md has the order of imports}
            - &runstore {pkg: multi-agent-mux/core/internal/runstore, desc: docs/architecture.md has the order of imports}
            - &loop {pkg: multi-agent-mux/core/internal/loop, desc: docs/architecture.md has the order of imports}
            - &delegation {pkg: multi-agent-mux/core/internal/delegation, desc: docs/architecture.md has the order of imports}
            - &session {pkg: multi-agent-mux/core/internal/session, desc: docs/architecture.md has the order of imports}
            - &agent {pkg: multi-agent-mux/core/internal/agent, desc: docs/architecture.md has the order of imports}
            - &mux {pkg: multi-agent-mux/core/internal/mux, desc: docs/architecture.md has the order of imports}
            - &registry {pkg: multi-agent-mux/core/internal/registry, desc: docs/architecture.md has the order of imports}
            - &changes {pkg: multi-agent-mux/core/internal/changes, desc: docs/architecture.md has the order of imports}
            - &verify {pkg: multi-agent-mux/core/internal/verify, desc: docs/architecture.md has the order of imports}
            - &workspace {pkg: multi-agent-mux/core/internal/workspace, desc: docs/architecture.md has the order of imports}
            - &install {pkg: multi-agent-mux/core/internal/install, desc: docs/architecture.md has the order of imports}
        install:
          files: ["**/core/internal/install/**"]
          deny: [*cli, *present, *app, *doctor, *view, *report, *teamfile, *reset, *runner, *runstore, *loop,
            *delegation, *session, *agent, *mux, *registry, *changes, *verify, *workspace]
        workspace:
          files: ["**/core/internal/workspace/**"]
          deny: [*cli, *present, *app, *doctor, *view, *report, *teamfile, *reset, *runner, *runstore, *loop,
            *delegation, *session, *agent, *mux, *registry, *changes, *verify]
        verify:
          files: ["**/core/internal/verify/**"]
          deny: [*cli, *present, *app, *doctor, *view, *report, *teamfile, *reset, *runner, *runstore, *loop,
            *delegation, *session, *agent, *mux, *registry, *changes]
        changes:
          files: ["**/core/internal/changes/**"]
          deny: [*cli, *present, *app, *doctor, *view, *report, *teamfile, *reset, *runner, *runstore, *loop,
            *delegation, *session, *agent, *mux, *registry]
        registry:
          files: ["**/core/internal/registry/**"]
          deny: [*cli, *present, *app, *doctor, *view, *report, *teamfile, *reset, *runner, *runstore, *loop,
            *delegation, *session, *agent, *mux]
        mux:
          files: ["**/core/internal/mux/**"]
          deny: [*cli, *present, *app, *doctor, *view, *report, *teamfile, *reset, *runner, *runstore, *loop,
            *delegation, *session, *agent]
        agent:
          files: ["**/core/internal/agent/**"]
          deny: [*cli, *present, *app, *doctor, *view, *report, *teamfile, *reset, *runner, *runstore, *loop,
            *delegation, *session]
        session:
          files: ["**/core/internal/session/**"]
          deny: [*cli, *present, *app, *doctor, *view, *report, *teamfile, *reset, *runner, *runstore, *loop,
            *delegation]
        delegation:
          files: ["**/core/internal/delegation/**"]
          deny: [*cli, *present, *app, *doctor, *view, *report, *teamfile, *reset, *runner, *runstore, *loop]
        # The rules of a run are pure, and import no sibling but delegation.
        loop:
          files: ["**/core/internal/loop/**"]
          deny: [*cli, *present, *app, *doctor, *view, *report, *teamfile, *reset, *runner, *runstore, *session, *agent,
            *mux, *registry, *changes, *verify, *workspace, *install]
        runstore:
          files: ["**/core/internal/runstore/**"]
          deny: [*cli, *present, *app, *doctor, *view, *report, *teamfile, *reset, *runner]
        runner:
          files: ["**/core/internal/runner/**"]
          deny: [*cli, *present, *app, *doctor, *view, *report, *teamfile, *reset]
        reset:
          files: ["**/core/internal/reset/**"]
          deny: [*cli, *present, *app, *doctor, *view, *report, *teamfile]
        teamfile:
          files: ["**/core/internal/teamfile/**"]
          deny: [*cli, *present, *app, *doctor, *view, *report]
        report:
          files: ["**/core/internal/report/**"]
          deny: [*cli, *present, *app, *doctor, *view]
        view:
          files: ["**/core/internal/view/**"]
          deny: [*cli, *present, *app, *doctor]
        doctor:
          files: ["**/core/internal/doctor/**"]
          deny: [*cli, *present, *app]
        app:
          files: ["**/core/internal/app/**"]
          deny: [*cli, *present]
        present:
          files: ["**/core/internal/present/**"]
          deny: [*cli]
        pure:
          files: ["**/core/internal/loop/**", "!$test"]
          deny:
            - {pkg: os, desc: the runner does the input and output of a run}
            - {pkg: sync, desc: the runner does the input and output of a run}
            - {pkg: context, desc: the runner does the input and output of a run}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
