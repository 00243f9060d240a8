.PHONY: screenshot site-tools generate-formats check-formats

FORMATS := site/assets/lib/formats.js

generate: generate-formats
check-generated: check-formats

generate-formats:
	go run ./site/internal/formats > $(FORMATS)

check-formats:
	go run ./site/internal/formats | diff - $(FORMATS)

screenshot: generate-verifier test-tools ## Take the README's picture, docs/decision.png, again
	go run ./site/internal/screenshot docs/decision.png

# A test runs the commands that the decision page offers.
test-tools: site-tools
site-tools:
	@sh make/need.sh jq jq
