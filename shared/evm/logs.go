package evm

import (
	"context"
	"errors"
	"strconv"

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

// A scan is given up once it has made so many requests and its windows, at their
// widest, would need over a hundred times more: about a quarter of an hour.
const windowsToJudge = 200

// ScanLogs reads the filter's range from its start, in windows as wide as the
// RPC allows, and shows visit each window with its logs. An error from visit
// ends the scan, and so do windows too narrow ever to cover the range. A replica
// that lags may leave logs out and say nothing.
func (c *Client) ScanLogs(ctx context.Context, f Filter, visit func(window Filter, logs []Log) error) error {
	var windows, widest uint64
	for window := f; window.From <= f.To; {
		left := f.To - window.From + 1
		width, proven := c.pace.LogBlocks(left)
		if windows >= windowsToJudge && left/widest > 100*windowsToJudge {
			return c.fail(errors.New("it gives the logs of only " + strconv.FormatUint(widest, 10) + " blocks at a time, too few to read " + strconv.FormatUint(left, 10)))
		}
		window.To = window.From + width - 1
		result := Result{rpc: c.Name()}
		sent, err := c.send(ctx, []*call{{Request: LogsRequest(window), id: 1, result: &result}}, tryLimit)
		if err == nil {
			// A width that has never worked is likelier to be the cause than the moment is.
			_, err = c.retry(ctx, sent, proven || width == 1)
		}
		if err != nil {
			return err
		}
		if e := Refusal(result.Err); result.Err != nil && (e == nil || e.Code != methodNotFound) {
			if c.pace.LogsRefused(width, sent.took >= tryLimit/2); width > 1 {
				continue
			}
		}
		logs, err := result.Logs()
		if err != nil {
			return err
		}
		c.pace.LogsAccepted(width)
		if err := visit(window, logs); err != nil {
			return err
		}
		window.From, windows, widest = window.To+1, windows+1, max(widest, width)
	}
	return nil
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
