# Needs Go, Node and make. Each target sets up whatever else it uses.

export CGO_ENABLED := 0

EXE := $(shell go env GOEXE)
GOLANGCI_VERSION := v2.12.2
GOLANGCI ?= .cache/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint$(EXE)
TEST_JOBS ?= $(shell node -p 'os.availableParallelism() + 1')
NPM_TOOLS := node_modules/.package-lock.json

.DEFAULT_GOAL := help
.PHONY: help build demo test lint format generate check-generated generate-verifier check-verifier dist test-tools

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-17s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: generate-verifier ## Write bin/sealbook
	go build -trimpath -ldflags='-s -w' -o bin/sealbook$(EXE) ./cmd/sealbook

demo: build ## Run a chain, four agents and the site on this machine
	@exec bin/sealbook demo $(ARGS)

# Many tests run the built binary, which Go's test cache cannot see: hence -count=1.
# The browser tests take longest and mostly wait, so they start first.
test: generate-verifier test-tools ## Run every test
	go test -count=1 -timeout 30m -p $(TEST_JOBS) ./site ./wasm ./...

lint: $(GOLANGCI) $(NPM_TOOLS) ## Check the Go and the JavaScript
	$(GOLANGCI) run ./...
	GOOS=js GOARCH=wasm $(GOLANGCI) run ./wasm ./server/worker/...
	npx --no -- biome check --error-on-warnings .
	npx --no -- tsc -p .

format: $(GOLANGCI) $(NPM_TOOLS) ## Format the Go and the JavaScript
	$(GOLANGCI) fmt ./...
	npx --no -- biome check --write .

# A file in make/ adds its own generators to these two as prerequisites.
generate: generate-verifier ## Rebuild the generated files that are committed
check-generated: check-verifier ## Fail if a committed generated file is out of date

generate-verifier:
	@go run ./wasm/internal/generate

check-verifier:
	go run ./wasm/internal/generate -check

dist: generate-verifier ## Write the release archives and the npm package to dist/
	go run ./internal/tools/dist $(ARGS)

test-tools: $(NPM_TOOLS)
	@sh make/need.sh chromium chromium chromium-browser google-chrome google-chrome-stable "$$CHROMIUM" \
		"/Applications/Chromium.app/Contents/MacOS/Chromium" "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
	@sh make/need.sh python3 python3
	@sh make/need.sh curl curl
	@sh make/need.sh zsh zsh
	@sh make/need.sh jq jq
	@sh make/need.sh pgbouncer pgbouncer /usr/sbin/pgbouncer

# npm ci empties the folder first, which is not ours to do behind a link.
$(NPM_TOOLS): package-lock.json
	test -L node_modules || npm ci --no-audit --no-fund

.cache/golangci-lint-%/golangci-lint$(EXE):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*

include $(wildcard make/*.mk)
