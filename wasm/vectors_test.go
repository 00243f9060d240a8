//go:build !js

package main_test

import (
	"testing"

	"github.com/sealbook/sealbook/internal/testing/doctest"
)

func TestVectors(t *testing.T) {
	for flag, path := range map[string]string{"--bin": doctest.Binary(t), "--module": "../wasm/verifier/sealbook.js"} {
		wantIn(t, run(t, ".", nil, "node", "../vectors/run.mjs", flag, path), " passed, 0 failed")
	}
}
