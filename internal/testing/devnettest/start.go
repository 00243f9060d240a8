// Package devnettest gives tests a local chain, and an RPC in front of it with the faults of a public one.
package devnettest

import (
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/tools/devnet"
)

// Tuesday is an ordinary morning in New York's regular session, for Options.Start.
var Tuesday = time.Date(2026, time.September, 22, 15, 0, 0, 0, time.UTC)

// Start runs a chain until the test ends.
func Start(t testing.TB, o devnet.Options) *devnet.Chain {
	t.Helper()
	chain, err := devnet.Start(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := chain.Close(); err != nil {
			t.Error(err)
		}
	})
	return chain
}
