.PHONY: screenshot site-tools

screenshot: generate-verifier test-tools ## Take the README's picture, docs/decision.png, again
	go run ./site/internal/screenshot docs/decision.png

# A test runs the commands that the decision page offers.
test-tools: site-tools
site-tools:
	@sh make/need.sh jq jq
