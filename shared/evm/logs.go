package evm

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// A Filter picks the logs of one contract. One address and one value for each
// topic is what RPCs allow the widest range for.
type Filter struct {
	Address  base.Address
	Topics   []base.Hash // a zero hash matches anything
	From, To uint64      // blocks, both included
}

// LogsRequest asks, in one request, for what Result.Logs reads.
func LogsRequest(f Filter) Request {
	topics := make([]canon.Value, len(f.Topics))
	for i, topic := range f.Topics {
		if !topic.IsZero() {
			topics[i] = canon.Of(topic)
		}
	}
	return Request{"eth_getLogs", []any{canon.Object("address", f.Address, "topics", topics, "fromBlock", At(f.From), "toBlock", At(f.To))}}
}

// ScanLogs reads the filter's range from its start, in windows as wide as the
// RPC allows, and shows visit each window with its logs. An error from visit
// ends the scan. A replica that lags may leave logs out and say nothing.
func (c *Client) ScanLogs(ctx context.Context, f Filter, visit func(window Filter, logs []Log) error) error {
	const widenAfter = 4
	width, widest, accepted := f.To-f.From+1, f.To-f.From+1, 0
	for window := f; window.From <= f.To; {
		window.To = window.From + min(width-1, f.To-window.From)
		logs, err := c.Do(ctx, LogsRequest(window)).Logs()
		if err != nil {
			tried, refused := window.To-window.From+1, Refusal(err)
			// Providers word their limits in too many ways to list, so any refusal narrows the window.
			if tried == 1 || !errors.Is(err, ErrTooLarge) && (refused == nil || refused.Code == -32601) {
				return err
			}
			width, accepted = (tried+3)/4, 0
			if allowed := statedLimit(err.Error()); allowed > 0 && allowed < tried {
				width, widest = allowed, allowed
			}
			continue
		}
		if err := visit(window, logs); err != nil {
			return err
		}
		// A limit on results binds only where the logs are dense.
		if accepted++; accepted >= widenAfter {
			width, accepted = min(2*width, widest), 0
		}
		window.From = window.To + 1
	}
	return nil
}

// statedLimit reads the N of "only N are allowed", or gives 0.
func statedLimit(message string) uint64 {
	_, rest, _ := strings.Cut(message, " only ")
	digits, _, _ := strings.Cut(rest, " ")
	n, _ := strconv.ParseUint(digits, 10, 53)
	return n
}

// Logs reads all the logs that ScanLogs finds.
func (c *Client) Logs(ctx context.Context, f Filter) ([]Log, error) {
	var all []Log
	err := c.ScanLogs(ctx, f, func(_ Filter, logs []Log) error {
		all = append(all, logs...)
		return nil
	})
	return all, err
}

// Events reads a desk's events between two blocks, both included. They are
// known to be complete only once they rebuild the desk's head.
func (c *Client) Events(ctx context.Context, desk base.Address, from, to uint64) ([]Event, error) {
	logs, err := c.Logs(ctx, Filter{Address: desk, From: from, To: to})
	return DeskEvents(desk, logs), err
}
