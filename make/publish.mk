WORKER_DIR ?= dist/worker

.PHONY: worker publish-tools

worker: ## Write the server as a Cloudflare Worker to dist/worker
	GOOS=js GOARCH=wasm go build -trimpath -buildvcs=false -ldflags='-s -w' -o "$(WORKER_DIR)/server.wasm" ./server/worker
	cp -f "$$(go env GOROOT)/lib/wasm/wasm_exec.js" server/worker/worker.js server/worker/wrangler.toml "$(WORKER_DIR)"

# Tests upload with rclone, and press Check it in Firefox and WebKit.
test-tools: publish-tools
publish-tools:
	@sh make/need.sh rclone rclone
	@sh make/need.sh firefox-esr firefox-esr firefox
	@sh make/need.sh webkit2gtk-driver WebKitWebDriver
	@sh make/need.sh xvfb xvfb-run
	@sh make/need.sh xauth xauth
