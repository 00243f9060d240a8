SEED ?= 1

.PHONY: soak

soak: ## Run a month of the demo's desks under faults, from SEED, and twenty desks on one key for a day
	go test ./internal/testing/soak -count=1 -timeout 2h -v -full -seed $(SEED) $(ARGS)
