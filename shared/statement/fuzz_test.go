package statement_test

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/yeartest"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/statement"
)

// TestCallsForAYear holds the calls that a year's blocks and rounds cost, apart from one for each trade.
func TestCallsForAYear(t *testing.T) {
	rpc := &yeartest.RPC{Chain: yeartest.Trading(yeartest.Size{Blocks: yeartest.Year, Trades: 20, Flows: 5})}
	s := must(statement.Read(t.Context(), yeartest.Desk.String(), statement.Options{Transport: rpc, RPC: []string{"http://127.0.0.1"}}))
	if s.Verdict != statement.Verified || math.Abs(units(s.Value, 6)-rpc.Chain.Value()) > 0.01 || len(s.Days) != 251 || rpc.Calls.Load() > 750 {
		t.Errorf("after %d calls, %d days: %s", rpc.Calls.Load(), len(s.Days), s.Summary)
	}
}

// TestCallsForAYoungDesk holds that the chain's past costs nothing: one search of it would take 16 calls.
func TestCallsForAYoungDesk(t *testing.T) {
	calls := func(before uint64) int64 {
		rpc := &yeartest.RPC{Chain: yeartest.Trading(yeartest.Size{Before: before, Blocks: 1_000_000, Trades: 4, Flows: 3})}
		s := must(statement.Read(t.Context(), yeartest.Desk.String(), statement.Options{Transport: rpc, RPC: []string{"http://127.0.0.1"}}))
		if s.Verdict != statement.Verified || math.Abs(units(s.Value, 6)-rpc.Chain.Value()) > 0.01 {
			t.Error(s.Summary)
		}
		return rpc.Calls.Load()
	}
	if young, old := calls(0), calls(160_000_000); old > young+10 {
		t.Errorf("%d calls on a new chain, and %d on an old one", young, old)
	}
}

// A spoiler overwrites part of each answer to a request that holds some text.
type spoiler struct {
	*yeartest.RPC
	asked string
	at    uint
	with  []byte
}

func (s spoiler) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	response, err := s.RPC.Post(ctx, url, body, limit)
	if bytes.Contains(body, []byte(s.asked)) && len(response.Body) > 0 {
		copy(response.Body[s.at%uint(len(response.Body)):], s.with)
	}
	return response, err
}

// FuzzStatement spoils what the RPC and the contracts answer. There must still be a report, whose figures add up.
func FuzzStatement(f *testing.F) {
	chain := yeartest.Trading(yeartest.Size{Blocks: 2_000_000, Trades: 6, Flows: 3})
	const getRoundData, latestRoundData, transfer = "9a6fc8f5", "feaf968c", "ddf252ad"
	for _, asked := range []string{getRoundData, latestRoundData, transfer, "eth_getLogs", "eth_getBlockByNumber", "eth_call"} {
		for i, with := range []string{"ffffffffffffffff", "0000000000000000", "7"} {
			f.Add(asked, uint(170+1500*i), []byte(with))
		}
	}
	f.Fuzz(func(t *testing.T, asked string, at uint, with []byte) {
		o := statement.Options{Transport: spoiler{&yeartest.RPC{Chain: chain}, asked, at, with}, RPC: []string{"http://127.0.0.1"}}
		s := must(statement.Read(t.Context(), yeartest.Desk.String(), o))
		if !json.Valid(s.JSON()) || s.Summary == "" || (s.Verdict == statement.Verified) != (s.Value != nil) {
			t.Fatalf("%s", s.JSON())
		}
		if s.ReturnBps != nil && (*s.ReturnBps < -10_000 || *s.MaxDrawdownBps < -*s.ReturnBps || *s.MaxDrawdownBps > 10_000 || s.At(statement.Moment{Time: s.Since}).Value.Sign() < 0) {
			t.Fatalf("%s", s.JSON())
		}
		_, _ = statement.CSV(t.Context(), append(s.JSON()[:at%uint(len(s.JSON()))], with...), o)
	})
}
