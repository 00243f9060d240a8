//go:build !js

package main_test

import (
	"os"
	"testing"
)

func TestNode(t *testing.T) {
	output := run(t, ".", []string{"WORLD=" + newWorld(t).JSON()}, "node", "--test-reporter=tap", "testdata/loader.test.mjs")
	wantIn(t, output, "# fail 0", "# cancelled 0")
}

func TestSize(t *testing.T) {
	const limit = 1_100_000
	served, err := os.Stat("../wasm/verifier/sealbook.wasm.br")
	check(t, err)
	if served.Size() > limit {
		t.Errorf("the module is served as %d bytes, and may be %d", served.Size(), limit)
	}
}
