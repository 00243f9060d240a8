//go:build !js

package main_test

import (
	"strconv"
	"testing"
)

func TestNode(t *testing.T) {
	output := run(t, ".", []string{"WORLD=" + newWorld(t).JSON()}, "node", "--test-reporter=tap", "testdata/loader.test.mjs")
	wantIn(t, output, "# fail 0", "# cancelled 0")
}

func TestSize(t *testing.T) {
	const limit = 950_000
	size, err := strconv.Atoi(run(t, ".", nil, "node", "-e", `const zlib = require("node:zlib");
		const module = zlib.gunzipSync(require("node:fs").readFileSync("../site/verifier/sealbook.wasm.gz"));
		process.stdout.write(String(zlib.brotliCompressSync(module).length))`))
	check(t, err)
	t.Logf("%d bytes after brotli", size)
	if size > limit {
		t.Errorf("the module is %d bytes after brotli, and may be %d", size, limit)
	}
}
