package main

import (
	"fmt"
	"io"
	"time"

	"golang.org/x/time/rate"

	"github.com/sealbook/sealbook/shared/evm"
)

// tellOfWaits keeps a command that waits for its RPC from looking hung.
func tellOfWaits(w io.Writer) func(evm.Waiting) {
	sometimes := rate.Sometimes{Interval: 30 * time.Second}
	return func(wait evm.Waiting) {
		sometimes.Do(func() {
			left := time.Duration((wait.Limit - wait.Waited).Unix()) * time.Second
			fmt.Fprintf(w, "sealbook: the RPC at %s is not answering; waiting for up to %s more.\n", wait.RPC, left)
		})
	}
}
