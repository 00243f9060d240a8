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
		if c.pace.LogsInDoubt() {
			// An RPC that serves no logs at all would refuse one narrower window after another.
			one := window
			one.To = one.From
			if _, _, err := c.readWindow(ctx, one, true); err != nil {
				return err
			}
		}
		width, proven := c.pace.LogBlocks(f.Address, left)
		if windows >= windowsToJudge && left/widest > 100*windowsToJudge {
			return c.fail(errors.New("it gives the logs of only " + strconv.FormatUint(widest, 10) + " blocks at a time, too few to read " + strconv.FormatUint(left, 10)))
		}
		window.To = window.From + width - 1
		// A width that has never worked is likelier to be the cause than the moment is.
		logs, narrow, err := c.readWindow(ctx, window, proven || width == 1)
		if narrow {
			continue
		} else if err != nil {
			return err
		}
		if err := visit(window, logs); err != nil {
			return err
		}
		window.From, windows, widest = window.To+1, windows+1, max(widest, width)
	}
	return nil
}

// readWindow reads the logs of one window, and notes what that shows of the RPC.
// narrow says that a narrower window may be answered.
func (c *Client) readWindow(ctx context.Context, window Filter, insist bool) (logs []Log, narrow bool, err error) {
	width, result := window.To-window.From+1, Result{rpc: c.Name()}
	sent, err := c.send(ctx, []*call{{Request: LogsRequest(window), id: 1, result: &result}}, tryLimit)
	if err == nil {
		_, err = c.retry(ctx, sent, insist)
	}
	if err != nil {
		return nil, false, err
	}
	if e := Refusal(result.Err); result.Err != nil && (e == nil || e.Code != methodNotFound) {
		c.pace.LogsRefused(window.Address, width, sent.took >= tryLimit/2)
		return nil, width > 1, result.Err
	}
	if logs, err = result.Logs(); err == nil {
		c.pace.LogsAccepted(window.Address, width)
	}
	return logs, false, err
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
