// Package ledgertest makes up histories for tests and benchmarks of what is built on the ledger.
package ledgertest

import (
	"context"
	"strconv"
	"testing"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

// ChainID is the chain that the records name.
const ChainID = 31337

var symbols = []string{"NVDA", "AAPL", "TSLA", "MSFT", "AMZN", "META", "GOOG", "SPY"}

// Desk is the address of the nth desk.
func Desk(n int) base.Address {
	hash := base.Keccak([]byte("desk " + strconv.Itoa(n)))
	return base.Address(hash[:20])
}

// Draft is the nth look of a desk, from 1: a version 3 record of about 3 KB, as someone
// else's agent would write it, with no seq, prevHash or chain. Every tenth is a buy.
func Draft(desk base.Address, n int) canon.Value {
	at := base.Date(2026, 1, 5) + base.Time(n)*5*base.Minute
	figure := func(salt int) string {
		return strconv.Itoa(100+(n*37+salt*101)%900) + "." + strconv.Itoa(100000+(n*7919+salt*104729)%900000)
	}
	holdings := make([]canon.Value, len(symbols))
	for i, symbol := range symbols {
		holdings[i] = canon.Object("token", Desk(-1-i), "symbol", symbol, "balance", figure(i), "priceUsdg", figure(i+8),
			"lastOfficialUpdate", figure(i+16), "valueUsdg", figure(i+24), "weightBps", 1000+(n+i)%200, "targetBps", 1100)
	}
	v := canon.Object("schemaVersion", 3, "kind", "decision", "chainId", ChainID, "desk", desk, "decidedAt", at,
		"wake", canon.Object("scheduledFor", at, "trigger", "schedule", "pausedSince", nil), "mode", "on_its_own",
		"valuation", canon.Object("priceSource", "pool_average_30m", "totalUsdg", "1"+figure(40), "cashUsdg", figure(41), "vaultUsdg", "0", "holdings", holdings),
		"performance", canon.Object("returnBps", n%300, "benchmarkReturnBps", n%200, "baselineUsdg", "1000", "benchmarkUsdg", "1"+figure(42), "depositedUsdg", "1000", "withdrawnUsdg", "0"),
		"block", canon.Object("number", n, "hash", base.Keccak([]byte(at.String())), "time", at),
		"evidence", []canon.Value{
			canon.Object("id", "e1", "kind", "session", "session", "regular", "anchored", true, "nextRegularOpen", at+base.Day),
			canon.Object("id", "e2", "kind", "limits", "perActionCapUsdg", "250", "remainingTodayUsdg", figure(43), "deskUsdg", figure(41), "deskHolds", figure(44), "countsAgainstLimitsUsdg", "25"),
		},
		"blockers", []canon.Value{}, "outcome", "NOTHING_TO_DO")
	for _, key := range []string{"mandate", "need", "candidate", "deferral", "serv", "gate", "override", "ask", "preview", "approvalOf", "snapshot", "target", "rules"} {
		v = v.With(key, nil)
	}
	if n%10 == 0 {
		asset := n / 10 % len(symbols)
		v = v.With("outcome", "ACTED").
			With("candidate", canon.Object("id", "c1", "side", "buy", "token", Desk(-1-asset), "symbol", symbols[asset], "amountIn", "25", "amountInUnit", "USDG", "why", symbols[asset]+" is under its target.")).
			With("preview", canon.Object("amountIn", "25", "expectedOut", "0.1", "minOut", "0.0995", "slippageBps", 50, "deadline", at.Unix()+120))
	}
	return v
}

// Fill appends the next n of a desk's drafts. The last buy among each 256 gets a seal, which is on no chain.
func Fill(t testing.TB, l *ledger.Ledger, desk base.Address, n int) {
	t.Helper()
	ctx := context.Background()
	next := 1
	if last, err := l.Last(ctx, desk); err == nil {
		next += int(last.Seq)
	}
	for end := next + n; next < end; {
		var entries []ledger.Entry
		for ; next < end && len(entries) < 256; next++ {
			entries = append(entries, ledger.Entry{Record: Draft(desk, next).Bytes()})
		}
		done, err := l.AppendAll(ctx, ChainID, desk, entries)
		if err != nil {
			t.Fatal(err)
		}
		if buy := len(done) - 1 - (next-1)%10; buy >= 0 {
			Seal(t, l, desk, evm.Bought, done[buy].Fingerprint)
		}
	}
}

// Seal stores a desk's next action.
func Seal(t testing.TB, l *ledger.Ledger, desk base.Address, kind evm.EventKind, hash base.Hash) {
	t.Helper()
	last, err := l.LastSeal(context.Background(), desk)
	if err == nil {
		err = l.PutSeals(context.Background(), desk, ledger.Seal{ChainSeq: last.ChainSeq + 1, Kind: kind, DecisionHash: hash,
			TxHash: base.Keccak(hash[:]), BlockNumber: last.BlockNumber + 10, At: base.Date(2026, 1, 6) + base.Time(last.ChainSeq)*base.Day})
	}
	if err != nil {
		t.Fatal(err)
	}
}
