PART ?= .

.PHONY: bench

bench: generate-verifier test-tools ## Measure speed and size beside the peers; PART=Browser runs one part
	go test ./bench -run '^$$' -bench '$(PART)' -benchtime 1x -timeout 1h $(ARGS)
