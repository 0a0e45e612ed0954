# Tools have their own module file, which keeps their requirements out of ours.
TOOL := go tool -modfile=$(CURDIR)/tools/go.mod
LINTER ?= $(TOOL) golangci-lint
JS_TOOL := tools/js/node_modules/.bin
# npm writes these files last, so an interrupted install is done again.
JS_TOOLS := tools/js/node_modules/.package-lock.json
WEB_MODULES := web/node_modules/.package-lock.json

# For example: make test PACKAGES=./internal/proc TESTFLAGS='-short -run Stop'
PACKAGES ?= ./...
TESTFLAGS ?=
# POSTGRES=1 adds the tests that start a PostgreSQL, and runs those of the store on it.
TAGS := -tags '$(if $(POSTGRES),postgres) $(if $(REINS_TEST_ALL),exhaustive)'
# The race detector needs a C compiler on Linux and Windows.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: build web fresh test lint lint-js format-js cross fuzz faults soak bench evidence features promises example release try-install

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/reins

# Both results are committed, so that go install needs no Node.js.
web: $(WEB_MODULES)
	cd web && npm run generate && npm run build

fresh: $(WEB_MODULES)
	@cd web/client && npm run --silent generate -- --check || \
		{ echo 'web/client/src/schema.ts is behind docs/openapi.json; run make web.' >&2; exit 1; }
	@built=$$(mktemp -d) && trap 'rm -rf "$$built"' EXIT && cd web && \
		npm run --silent build -- --logLevel warn --emptyOutDir --outDir "$$built" && diff -rq dist "$$built" || \
		{ echo 'web/dist is not what its source builds; run make web.' >&2; exit 1; }

# The summary lists each skipped test with its reason, which go test would hide.
test: $(WEB_MODULES)
	$(if $(RACE),,@echo 'Testing WITHOUT the race detector.')
	$(TOOL) gotestsum -- $(RACE) $(TAGS) -timeout $(if $(REINS_TEST_ALL),2h,30m) $(TESTFLAGS) $(PACKAGES)

lint: lint-js
	@! gofmt -l . | grep -v /node_modules/ | sed 's/$$/: run gofmt -w/' | grep .
	go mod tidy -diff
	$(LINTER) run
	@# What only tests reach is dead too, unless it is public, a test helper or for macOS.
	@dead=$$($(TOOL) deadcode -filter '^github.com/reins/reins/.*internal/' ./...) && \
		! echo "$$dead" | grep -v -e '^internal/testbed/' -e 'func: seatbelt$$' | grep .
	cd examples/embed && $(LINTER) run

lint-js: $(JS_TOOLS) $(WEB_MODULES)
	$(JS_TOOL)/biome check --error-on-warnings
	for project in . web web/client web/e2e; do $(JS_TOOL)/tsc -p $$project || exit; done

format-js: $(JS_TOOLS)
	$(JS_TOOL)/biome check --write

%/node_modules/.package-lock.json: %/package.json %/package-lock.json
	cd $* && npm ci

# vet also compiles the tests.
cross:
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go vet -tags postgres ./...
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go build -o /dev/null ./cmd/reins
	GOOS=windows GOARCH=amd64 CGO_ENABLED=0 go vet ./...
	GOOS=windows GOARCH=amd64 CGO_ENABLED=0 go build -o /dev/null ./cmd/reins

# Runs each fuzzer, or those that FUZZ matches, for FUZZTIME: a time, or a count
# such as 5000x. Only our packages count coverage. With go test -fuzz, SQLite would
# too, and most of the time would go to its paths.
FUZZ ?= .
FUZZTIME ?= 20s
fuzz:
	@bin=$$(mktemp -d) && trap 'rm -rf "$$bin"' EXIT && module=$$(go list -m) && \
	for dir in $$(go list -f '{{.Dir}}' $(PACKAGES)); do \
		for name in $$(cat "$$dir"/*_test.go 2>/dev/null | sed -n 's/^func \(Fuzz[A-Za-z]*\)(.*/\1/p' | grep -E '$(FUZZ)'); do \
			echo "$$name in $$dir" && go test -c -o "$$bin/test" -gcflags="$$module/...=-d=libfuzzer" "$$dir" && \
			(cd "$$dir" && "$$bin/test" -test.short -test.run '^$$' -test.fuzz "^$$name\$$" -test.fuzztime $(FUZZTIME) -test.fuzzminimizetime 20x \
				-test.fuzzcachedir "$$(go env GOCACHE)/fuzz/$$(go list .)" $(TESTFLAGS)) || failed=1; \
		done; \
	done; test -z "$$failed"

# Races acpx and sandbox-agent. ROW=cold runs one row of docs/performance.md.
ROUNDS ?= 9
bench:
	go test ./internal/e2e -timeout 0 -run '^$$' -bench '^BenchmarkPeers$$/$(ROW)' -benchtime $(ROUNDS)x $(TESTFLAGS)

# docs/testing.md describes these two. FAULT=N plays one fault of a campaign alone.
SEED ?= $(shell date +%s)
FAULTS ?= 1000
SOAK ?= 20m

faults:
	REINS_TEST_SEED=$(SEED) REINS_TEST_FAULTS=$(if $(FAULT),$$(($(FAULT) + 1)),$(FAULTS)) \
		go test ./internal/endurance -v -count=1 -timeout 0 -parallel 6 $(TESTFLAGS) -run '^TestSafetyFaults$$/^$(or $(FAULT),.*)$$'

soak:
	REINS_TEST_SEED=$(SEED) REINS_TEST_SOAK=$(SOAK) go test ./internal/endurance -v -count=1 -timeout 0 $(TESTFLAGS) -run '^TestSoak$$'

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

# Adds what is new to the snapshots in internal/compat/testdata, and drops nothing.
# RELEASE=1.2 also keeps a home written by this version.
promises:
	REINS_TEST_UPDATE=1 REINS_TEST_RELEASE=$(RELEASE) go test ./internal/compat ./internal/cli -count=1 -short -run '^(TestPromises|TestFurnishAHome)'

# It is a module of its own, which ./... leaves out.
example:
	cd examples/embed && go test $(RACE) ./...

# Builds a snapshot of every archive in dist. See docs/install.md.
release:
	goreleaser release --snapshot --clean

try-install:
	tools/try-install
