GOLANGCI_VERSION := v2.15.0
# Outside the checkout, so that every clone uses the same build.
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/multi-agent-mux
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

# Black-box tests mostly wait, so many run at once. They build mam themselves, out of sight of Go's test cache.
GO_TEST := go test -race -count=1 -parallel 16

.PHONY: build test test-agents lint demo

build:
	CGO_ENABLED=0 go build -trimpath -o bin/mam ./core/cmd/mam

test:
	@tests/need.sh tmux lsof cc
	$(GO_TEST) ./...

test-agents:
	@tests/need.sh tmux lsof cc npm
	tests/agents/install.sh
	go test -race -count=1 -timeout 40m -tags agents ./tests/agents/...

lint: $(GOLANGCI)
	@tests/need.sh shellcheck
	"$(GOLANGCI)" run --allow-parallel-runners ./...
	git grep -lzIE --untracked '^(#!.*sh$$|# shellcheck shell=)' -- ':!*.go' ':!*.md' ':!*.txtar' | xargs -0 shellcheck -x -P SCRIPTDIR

$(GOLANGCI):
	@echo "Building golangci-lint $(GOLANGCI_VERSION) into $(@D)"
	GOBIN="$(@D)" nice go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

demo:
	@tests/need.sh tmux lsof
	@go run ./tests/demo
