# Tools have their own module file, which keeps their requirements out of ours.
TOOL := go tool -modfile=tools/go.mod
LINTER ?= $(TOOL) golangci-lint
NODE_MODULES := tools/js/node_modules

# For example: make test PACKAGES=./internal/proc TESTFLAGS='-short -run Stop'
PACKAGES ?= ./...
TESTFLAGS ?=
# The race detector needs a C compiler on Linux and Windows.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: build test lint lint-js format-js cross bench evidence features

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/reins

# The summary lists each skipped test with its reason, which go test would hide.
test:
	$(if $(RACE),,@echo 'Testing WITHOUT the race detector.')
	$(TOOL) gotestsum -- $(RACE) $(if $(REINS_TEST_ALL),-tags exhaustive -timeout 2h,-timeout 30m) $(TESTFLAGS) $(PACKAGES)

lint: lint-js
	@! gofmt -l . | sed 's/$$/: run gofmt -w/' | grep .
	go mod tidy -diff
	$(LINTER) run

lint-js: $(NODE_MODULES)/.package-lock.json
	$(NODE_MODULES)/.bin/biome check --error-on-warnings
	$(NODE_MODULES)/.bin/tsc

format-js: $(NODE_MODULES)/.package-lock.json
	$(NODE_MODULES)/.bin/biome check --write

# npm writes this file last, so an interrupted install is done again.
$(NODE_MODULES)/.package-lock.json: tools/js/package.json tools/js/package-lock.json
	cd tools/js && npm ci

# vet also compiles the tests.
cross:
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go vet ./...
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go build -o /dev/null ./cmd/reins
	GOOS=windows GOARCH=amd64 CGO_ENABLED=0 go vet ./...
	GOOS=windows GOARCH=amd64 CGO_ENABLED=0 go build -o /dev/null ./cmd/reins

bench:
	go test -p 1 -run '^$$' -bench . -benchmem $(TESTFLAGS) $(PACKAGES)

# Runs the real CLIs, or one with HARNESS=codex, and ships what they show.
# REINS_TEST_FEATURES=mcp,resume redoes only those. CI makes a skip fail.
evidence:
	CI=true REINS_TEST_ALL=1 REINS_TEST_UPDATE=1 go test ./harness -count=1 -timeout 60m $(TESTFLAGS) -run '^TestSafetyAndConformance$$/^$(or $(HARNESS),.*)$$'
	@ls harness/evidence | grep -qxE '$(or $(HARNESS),.*)\.json' || \
		{ echo 'HARNESS=$(HARNESS) names no harness that runs on the scripted model; see harness/evidence for their names.' >&2; exit 1; }
	$(MAKE) features

# Writes docs/features.md, from the drivers' claims and the shipped evidence.
features:
	REINS_TEST_UPDATE=1 go test ./harness -count=1 -short -run '^(TestFeaturesPage|TestShippedEvidence)'
