GOLANGCI_VERSION := v2.15.0
# Outside the checkout, so that every clone uses the same build.
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/multi-agent-mux
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

# Black-box tests build mam themselves, out of sight of Go's test cache. They wait a lot, so several run on each core,
# but not so many that a command outlasts the short timeouts that some of them set.
# The tag slow adds the tests in core/ that need a real pane or sandbox, a built mam, real time or much of git.
GO_TEST := go test -count=1 -parallel 8 -tags slow

# These start the most processes, as does any test whose name begins with TestLong. Without them `make test` stays quick.
LONG_TESTS := ^TestLong|KilledAtEveryStep|LoopScenariosInTheShell|LoopScenariosOnHerdr

# A real agent CLI takes over half a core and up to 1 GB.
AGENT_WORLDS := 3

TARGETS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

.PHONY: build dist docs test test-long test-bash test-agents soak fuzz lint demo bench

build:
	CGO_ENABLED=0 go build -trimpath -tags urfave_cli_no_docs -o bin/mam ./core/cmd/mam

dist:
	deploy/dist.sh dist $(TARGETS)

docs:
	go test ./core/internal/cli -run TestManualListsTheCommands -update

test:
	@tests/need.sh tmux lsof bwrap git-lfs
	$(GO_TEST) -skip '$(LONG_TESTS)' $$(go list ./... | grep -v /tests/soak)

test-long:
	@tests/need.sh tmux lsof cc bwrap git-lfs
	$(GO_TEST) -race -skip TestNoHistory ./core/...
	$(GO_TEST) -run '$(LONG_TESTS)' $$(go list ./tests/... | grep -v /tests/soak)
	$(GO_TEST) ./tests/soak

test-bash:
	@tests/need.sh tmux lsof
	tests/other-bash.sh "$(TEST_BASH)"

# With LATEST=1 it runs only the contract, on each CLI's newest release.
test-agents:
	@tests/need.sh tmux lsof cc npm curl python3 bwrap socat
ifeq ($(LATEST),1)
	tests/agents/latest.sh -parallel $(AGENT_WORLDS)
else
	tests/agents/install.sh
	go test -race -count=1 -timeout 40m -parallel $(AGENT_WORLDS) -tags agents ./tests/agents/...
endif

RUNS := 1000
SEED := 1

# Run from its folder, go test prints the tally, and failures as they come.
soak:
	@tests/need.sh tmux lsof
	cd tests/soak && go test -count=1 -timeout 0 -parallel 8 -runs $(RUNS) -seed $(SEED)

FUZZTIME := 10s

fuzz:
	@git grep --untracked -oE '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		echo "$$target"; \
		go test -tags slow "./$${file%/*}" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s || exit; \
	done

lint: $(GOLANGCI)
	@tests/need.sh shellcheck
	"$(GOLANGCI)" run --allow-parallel-runners ./...
	GOOS=darwin go vet -tags slow ./...
	go test -count=1 ./tests/portability
	git grep -lzIE --untracked '^(#!.*sh$$|# shellcheck shell=)' -- ':!*.go' ':!*.md' ':!*.txtar' | xargs -0 shellcheck -x -P SCRIPTDIR

$(GOLANGCI):
	@echo "Building golangci-lint $(GOLANGCI_VERSION) into $(@D)"
	GOBIN="$(@D)" nice go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

demo:
	@tests/need.sh tmux lsof
	@go run ./tests/demo

bench:
	@tests/need.sh tmux lsof npm python3 bwrap socat
	@go run ./tests/bench $(MEASURES)
