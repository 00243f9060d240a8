//go:build unix

package soak

import (
	"errors"
	"math/big"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

// checkBooks holds what the chain itself says against the database, and gives
// the number of the operator's trades and vault moves.
func checkBooks(t *testing.T, chain *devnet.Chain, pool *pgxpool.Pool, desk config.Desk, operator base.Address) int {
	t.Helper()
	ctx, rpc, book := t.Context(), transport.RPC(chain.URL), ledger.New(pool)
	events, err := rpc.Events(ctx, desk.Address, 0, chain.Height())
	must(t, err)
	views, err := rpc.Calls(ctx, evm.Latest, evm.NewCall(desk.Address, "head()"))
	must(t, err)
	seal, err := book.LastSeal(ctx, desk.Address)
	must(t, err)
	if seal.Head != views[0].Word(0) {
		t.Errorf("%s: the contract's head after %d actions is not the database's after %d", desk.Name, len(events), seal.ChainSeq)
	}

	moves := map[base.Hash]evm.Event{}
	spent := map[base.Time]*big.Int{}
	for _, e := range events {
		receipt, err := rpc.Receipt(ctx, e.TxHash)
		must(t, err)
		if receipt.From != operator {
			continue
		}
		if count(t, pool, `records WHERE desk = $1 AND fingerprint = $2`, desk.Address[:], e.DecisionHash[:]) != 1 {
			t.Errorf("%s: action %d has no record", desk.Name, e.Seq)
		}
		if e.Kind == evm.Checkpoint {
			continue
		}
		if _, again := moves[e.DecisionHash]; again {
			t.Errorf("%s: action %d is its record's second", desk.Name, e.Seq)
		}
		moves[e.DecisionHash] = e
		if e.Counted == nil {
			continue
		}
		block, err := rpc.Header(ctx, evm.At(e.BlockNumber))
		must(t, err)
		if spent[block.Time] == nil {
			spent[block.Time] = new(big.Int)
		}
		spent[block.Time].Add(spent[block.Time], e.Counted)
		day := new(big.Int)
		for at, amount := range spent {
			if at > block.Time-base.Day {
				day.Add(day, amount)
			}
		}
		if e.Counted.Cmp(desk.PerActionCap) > 0 || day.Cmp(desk.DailyCap) > 0 {
			t.Errorf("%s: action %d counts %s, and brings the day to %s: over a cap", desk.Name, e.Seq, e.Counted, day)
		}
	}

	for seq := int64(1); ; seq++ {
		rec, err := book.Record(ctx, desk.Address, seq)
		if errors.Is(err, ledger.ErrNotFound) {
			return len(moves)
		}
		must(t, err)
		body, _ := book.Result(ctx, desk.Address, seq)
		result, _ := canon.Parse(body)
		move, moved := moves[rec.Fingerprint]
		switch status := result.Get("status").Str(); {
		case moved && rec.Acted() && status == "landed" && result.Get("txHash").Str() == move.TxHash.String():
		case !moved && rec.Acted() && (status == "dead" || status == "reverted"):
		case !moved && !rec.Acted() && body == nil:
		default:
			t.Errorf("%s: record %d is %s and has the result %s; on the chain: %v", desk.Name, seq, rec.Outcome, body, moved)
		}
	}
}

func audit(t *testing.T, chain *devnet.Chain, site string, desk base.Address, deep bool) *verify.AuditReport {
	t.Helper()
	report, err := verify.Audit(t.Context(), filepath.Join(site, "data", desk.String()),
		verify.Options{Transport: transport.Native{}, Files: transport.Native{}, RPC: []string{chain.URL}, Deep: deep})
	must(t, err)
	return report
}

func count(t *testing.T, pool *pgxpool.Pool, query string, args ...any) (n int) {
	t.Helper()
	must(t, pool.QueryRow(t.Context(), "SELECT count(*) FROM "+query, args...).Scan(&n))
	return n
}

// outwaitLeases stands for the half minute after which a dead process's lease ends.
func outwaitLeases(t *testing.T, pool *pgxpool.Pool) {
	t.Helper()
	_, err := pool.Exec(t.Context(), `UPDATE looks SET expires_at = now() WHERE holder IS NOT NULL`)
	must(t, err)
}
