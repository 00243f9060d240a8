// Package events keeps a copy of each Desk's events in Postgres, and the ledger's
// seals equal to it. Events are stored only once they rebuild the Desk's head.
//
// The package also finds the faults that stop a desk: actions that this
// database's records do not account for.
package events

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// ErrBehind is for a Desk that shows fewer actions than the database has seen.
var ErrBehind = fmt.Errorf("the RPC does not show the Desk's latest action; a replica lags, or the chain is reorganising: %w", env.ErrNotNow)

// Actions are the calls that this database has sent. They end as their events
// come and go, in the transaction that stores the change.
type Actions interface {
	Landed(ctx context.Context, tx pgx.Tx, desk base.Address, event Stored, seenAt evm.Header) error
	Dropped(ctx context.Context, tx pgx.Tx, desk base.Address, event Stored, seenAt evm.Header) error
	// LastDeadline is the latest deadline of the moves behind these events, or zero.
	LastDeadline(ctx context.Context, events []Stored) (base.Time, error)
}

// A Reader reads Desks' events into the database. It is safe for concurrent use, also by several processes.
type Reader struct {
	*env.Env
	Actions Actions
}

// A Position is a Desk's seq() and head().
type Position struct {
	Seq  uint64
	Head base.Hash
}

// Quoted is the position in which a record found its Desk.
func Quoted(rec *record.Record) Position { return Position{uint64(rec.SeqBefore), rec.HeadBefore} }

// A State is what a Desk answered at one block.
type State struct {
	Block evm.Header
	Seq   uint64
	Head  base.Hash
	Owner base.Address
}

// ReadLatest reads a Desk at the newest block.
func (r *Reader) ReadLatest(ctx context.Context, address base.Address) (State, error) {
	block, err := r.RPC.Header(ctx, evm.Latest)
	if err != nil {
		return State{}, err
	}
	return r.ReadState(ctx, address, block)
}

// ReadState reads a Desk at a block.
func (r *Reader) ReadState(ctx context.Context, address base.Address, block evm.Header) (State, error) {
	contract := desk.At(address)
	replies, err := r.Views(ctx, block.Number, contract.Seq(), contract.Head(), contract.Owner())
	if err != nil {
		return State{}, err
	}
	return State{Block: block, Seq: replies[0].Uint(0).Uint64(), Head: replies[1].Word(0), Owner: replies[2].Address(0)}, nil
}

// CatchUp makes the stored events end at state, and reports whether that changed
// them. sent are transactions, oldest first, whose receipts may hold the new events.
func (r *Reader) CatchUp(ctx context.Context, address base.Address, state State, sent []base.Hash) (changed bool, err error) {
	if changed, err = r.catchUp(ctx, address, state, sent); err != nil {
		return changed, err
	}
	if err := r.keepHeaders(ctx, address); err != nil {
		r.Log.Debug("block headers will be read later", "desk", address, "error", err)
	}
	return changed, nil
}

func (r *Reader) catchUp(ctx context.Context, address base.Address, state State, sent []base.Hash) (changed bool, err error) {
	for range 3 {
		var tail Tail
		if tail, err = r.Tail(ctx, address); err != nil {
			return changed, err
		}
		var wrote bool
		wrote, err = r.reconcile(ctx, address, state, tail, sent)
		if !errors.Is(err, ErrChanged) {
			return changed || wrote && err == nil, err
		}
		changed = true
	}
	return changed, err
}

func (r *Reader) reconcile(ctx context.Context, address base.Address, state State, tail Tail, sent []base.Hash) (bool, error) {
	at := Position{state.Seq, state.Head}
	if state.Seq < tail.Position.Seq {
		earlier, err := r.Includes(ctx, address, at)
		if err != nil {
			return false, err
		}
		if earlier {
			return true, r.markDropped(ctx, address, state, tail)
		}
	}
	from, err := r.firstToRead(ctx, address, state, tail)
	if err != nil || at == tail.Position && from > state.Seq {
		return false, err
	}
	run, err := r.findEvents(ctx, address, state, tail, from, sent)
	if err != nil {
		return false, err
	}
	if err := r.findFaults(ctx, address, state, run); err != nil {
		return false, err
	}
	return true, r.IfUnchanged(ctx, address, tail, func(tx pgx.Tx) error { return r.replace(ctx, tx, address, state, run) })
}

// firstToRead is the first action that must be read from the chain. A
// reorganisation can move an action to another block, and change what it
// received, without changing the head. The hash of the last event's block shows that.
func (r *Reader) firstToRead(ctx context.Context, address base.Address, state State, tail Tail) (uint64, error) {
	last, next := tail.Last, tail.Position.Seq+1
	if last == nil || last.standing == final || last.BlockHash == state.Block.Hash {
		return next, nil
	}
	if last.BlockNumber < state.Block.Number {
		block, err := r.RPC.Header(ctx, evm.At(last.BlockNumber))
		if err != nil {
			return 0, err
		}
		if block.Hash == last.BlockHash {
			_, err := r.Pool.Exec(ctx, `
				UPDATE events SET standing = 'final' WHERE desk = $1 AND standing = 'fresh' AND chain_seq <= $2 AND block_time < $3
				AND EXISTS (SELECT FROM events WHERE desk = $1 AND chain_seq = $2 AND block_hash = $4)`,
				address[:], last.Seq, int64(state.Block.Time-evm.FinalAfter), last.BlockHash[:])
			return next, err
		}
	}
	first := last.Seq
	err := r.Pool.QueryRow(ctx, `SELECT coalesce(min(chain_seq), $2) FROM events WHERE desk = $1 AND standing = 'fresh'`,
		address[:], first).Scan(&first)
	return first, err
}
