FUZZTIME ?= 10m

.PHONY: generate-schema fuzz

generate: generate-schema

# A file that is there is never written again, since a released schema does not change.
generate-schema:
	go test ./shared/record ./shared/internal/shapes ./shared/archive -run Schema -write-schema

fuzz: $(NPM_TOOLS) ## Run each fuzz target for FUZZTIME, and compare a million values with the canonicalize package
	go test ./shared/canon -count=1 -run AgreesWithCanonicalize -values 1000000
	ROUNDS=2000000 node site/testdata/conversation.test.mjs
	@grep -ro --include='*_test.go' '^func Fuzz[A-Za-z]*' shared internal agent ledger server | sed 's|/[^/]*:func | |' | sort | while read -r package target; do \
		echo "$$package $$target"; \
		go test ./$$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $(ARGS) || exit 1; \
	done
