version: "2"

run:
  build-tags: [agents]

linters:
  default: none
  enable: [depguard, errcheck, govet, ineffassign, staticcheck, unused]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      # Imports point down the list: cli, doctor, teamfile, loop, reset, delegation, session, agent, mux, registry, changes, workspace, install, base.
      rules:
        base:
          files: ["**/core/internal/base/**"]
          deny:
            - &cli {pkg: multi-agent-mux/core/internal/cli, desc: .golangci.yml has the order of imports}
            - &doctor {pkg: multi-agent-mux/core/internal/doctor, desc: .golangci.yml has the order of imports}
            - &teamfile {pkg: multi-agent-mux/core/internal/teamfile, desc: .golangci.yml has the order of imports}
            - &loop {pkg: multi-agent-mux/core/internal/loop, desc: .golangci.yml has the order of imports}
            - &reset {pkg: multi-agent-mux/core/internal/reset, desc: .golangci.yml has the order of imports}
            - &delegation {pkg: multi-agent-mux/core/internal/delegation, desc: .golangci.yml has the order of imports}
            - &session {pkg: multi-agent-mux/core/internal/session, desc: .golangci.yml has the order of imports}
            - &agent {pkg: multi-agent-mux/core/internal/agent, desc: .golangci.yml has the order of imports}
            - &mux {pkg: multi-agent-mux/core/internal/mux, desc: .golangci.yml has the order of imports}
            - &registry {pkg: multi-agent-mux/core/internal/registry, desc: .golangci.yml has the order of imports}
            - &changes {pkg: multi-agent-mux/core/internal/changes, desc: .golangci.yml has the order of imports}
            - &workspace {pkg: multi-agent-mux/core/internal/workspace, desc: .golangci.yml has the order of imports}
            - &install {pkg: multi-agent-mux/core/internal/install, desc: .golangci.yml has the order of imports}
        install:
          files: ["**/core/internal/install/**"]
          deny: [*cli, *doctor, *teamfile, *loop, *reset, *delegation, *session, *agent, *mux, *registry, *changes, *workspace]
        workspace:
          files: ["**/core/internal/workspace/**"]
          deny: [*cli, *doctor, *teamfile, *loop, *reset, *delegation, *session, *agent, *mux, *registry, *changes]
        changes:
          files: ["**/core/internal/changes/**"]
          deny: [*cli, *doctor, *teamfile, *loop, *reset, *delegation, *session, *agent, *mux, *registry]
        registry:
          files: ["**/core/internal/registry/**"]
          deny: [*cli, *doctor, *teamfile, *loop, *reset, *delegation, *session, *agent, *mux]
        mux:
          files: ["**/core/internal/mux/**"]
          deny: [*cli, *doctor, *teamfile, *loop, *reset, *delegation, *session, *agent]
        agent:
          files: ["**/core/internal/agent/**"]
          deny: [*cli, *doctor, *teamfile, *loop, *reset, *delegation, *session]
        session:
          files: ["**/core/internal/session/**"]
          deny: [*cli, *doctor, *teamfile, *loop, *reset, *delegation]
        delegation:
          files: ["**/core/internal/delegation/**"]
          deny: [*cli, *doctor, *teamfile, *loop, *reset]
        reset:
          files: ["**/core/internal/reset/**"]
          deny: [*cli, *doctor, *teamfile, *loop]
        # The loop declares the interfaces that it needs, and imports no sibling but delegation.
        loop:
          files: ["**/core/internal/loop/**"]
          deny: [*cli, *doctor, *teamfile, *reset, *session, *agent, *mux, *registry, *changes, *workspace, *install]
        teamfile:
          files: ["**/core/internal/teamfile/**"]
          deny: [*cli, *doctor]
        doctor:
          files: ["**/core/internal/doctor/**"]
          deny: [*cli]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
