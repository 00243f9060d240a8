// Package env is what the parts of the sender have in common: the database, the
// chain, the clock, and the error for what passes by itself.
package env

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// Lifetime is the time from a decision to the deadline of its transaction.
const Lifetime = 120 * base.Second

// ErrNotNow marks what passes by itself: a replica that lags, an action whose
// end is not yet known, or a reorganisation under repair.
var ErrNotNow = errors.New("try again shortly")

// An Env is one chain and one database.
type Env struct {
	Pool    *pgxpool.Pool
	Ledger  *ledger.Ledger
	RPC     *evm.Client
	ChainID uint64
	Now     func() base.Time
	Sleep   func(context.Context, time.Duration) error
	Log     *slog.Logger
}

// InTx runs work in a transaction. If this process freezes inside it, the
// server ends the transaction, so that no other process waits for its locks.
func (e *Env) InTx(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, e.Pool, pgx.TxOptions{
		BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '15s'`,
	}, work)
}

// Views makes calls to a Desk at a block. Each must give at least one word.
func (e *Env) Views(ctx context.Context, block uint64, calls ...evm.Call) ([]evm.Reply, error) {
	replies, err := e.RPC.Calls(ctx, evm.At(block), calls...)
	if err != nil {
		return nil, err
	}
	for i, reply := range replies {
		if !reply.Has(1) {
			return nil, fmt.Errorf("there is no Desk at %s as of block %d of %s", calls[i].To, block, e.RPC.Name())
		}
	}
	return replies, nil
}

// NextBlock waits as long as a busy chain takes for a block after this one, and gives the newest.
func (e *Env) NextBlock(ctx context.Context, after evm.Header) (evm.Header, error) {
	const seconds = 14 // Ethereum makes one every 12
	for range seconds {
		if err := e.Sleep(ctx, time.Second); err != nil {
			return after, err
		}
		if block, err := e.RPC.Header(ctx, evm.Latest); err != nil || block.Number > after.Number {
			return block, err
		}
	}
	return after, nil
}

// OrNil takes the ledger's answer, and gives nil for a record that it does not hold.
func OrNil(rec *record.Record, err error) (*record.Record, error) {
	if errors.Is(err, ledger.ErrNotFound) {
		return nil, nil
	}
	return rec, err
}

// A Querier is a pool or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Into scans a bytea into a hash or an address.
type Into []byte

// ScanBytes implements pgtype.BytesScanner.
func (to Into) ScanBytes(from []byte) error {
	if len(from) != len(to) {
		return fmt.Errorf("found %d bytes where %d belong", len(from), len(to))
	}
	copy(to, from)
	return nil
}
