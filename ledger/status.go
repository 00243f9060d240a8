package ledger

import (
	"context"
	"encoding/json"

	"github.com/sealbook/sealbook/shared/base"
)

// A Status is what a desk's contract showed at one block. It is published as the
// operator's word, so that the pages are true between records.
type Status struct {
	State    string    // live, paused, no_operator, seal_only or closed; "" if it was never read
	At       base.Time // the block's time
	Balances *Balances // nil if they were not read
}

// Balances are what a contract holds, as decimals in whole units.
type Balances struct {
	CashUsdg, VaultUsdg string
	Tokens              map[base.Address]string
}

// A StoredStatus is what [Ledger.SetStatus] and [Ledger.SetStopped] have left.
type StoredStatus struct {
	Status        // its At is when that state was first seen
	BalancesAt    base.Time
	BalancesAfter int64 // the newest record when the balances were stored
	Stopped       string
}

// Status gives the desk's status.
func (v *View) Status(ctx context.Context) (s StoredStatus, err error) {
	var balances, stopped []byte
	err = v.Ledger.tx.QueryRow(ctx, "SELECT state, state_at, balances, balances_at, balances_after, stopped FROM desks WHERE desk = $1", v.Desk.Address[:]).
		Scan(&s.State, (*int64)(&s.At), &balances, (*int64)(&s.BalancesAt), &s.BalancesAfter, &stopped)
	if s.Stopped = string(stopped); err == nil && balances != nil {
		err = json.Unmarshal(balances, &s.Balances)
	}
	return s, err
}

// SetStatus stores a desk's status. It writes nothing unless that is news, so it
// may be called on every reading.
func (l *Ledger) SetStatus(ctx context.Context, desk base.Address, s Status) (err error) {
	var balances []byte
	if s.Balances != nil {
		if balances, err = json.Marshal(s.Balances); err != nil {
			return err
		}
	}
	const newest = "(SELECT coalesce(max(seq), 0) FROM records WHERE desk = $1)"
	return l.setUnless(ctx, desk,
		"state = $2 AND ($3::bytea IS NULL OR balances = $3 AND balances_after = "+newest+")",
		`state = $2, state_at = CASE WHEN state = $2 THEN state_at ELSE $4 END, balances = coalesce($3, balances),
			balances_at = CASE WHEN $3::bytea IS NULL THEN balances_at ELSE $4 END,
			balances_after = CASE WHEN $3::bytea IS NULL THEN balances_after ELSE `+newest+" END",
		[]any{desk[:], s.State, balances}, int64(s.At))
}

// SetStopped stores why a desk's agent has stopped, or "" while it runs. The reason
// is published. It writes nothing unless that is news.
func (l *Ledger) SetStopped(ctx context.Context, desk base.Address, reason string) error {
	return l.setUnless(ctx, desk, "stopped = $2", "stopped = $2", []any{desk[:], append([]byte{}, reason...)})
}

// setUnless spares a desk whose row meets the condition a new revision, which
// would have its files made and uploaded again.
func (l *Ledger) setUnless(ctx context.Context, desk base.Address, condition, assignments string, args []any, more ...any) error {
	var met bool
	if err := l.reader().QueryRow(ctx, "SELECT EXISTS (SELECT FROM desks WHERE desk = $1 AND "+condition+")", args...).Scan(&met); err != nil || met {
		return err
	}
	return l.revise(ctx, desk, func(q querier, _ int64) error {
		_, err := q.Exec(ctx, "UPDATE desks SET "+assignments+" WHERE desk = $1", append(args, more...)...)
		return err
	})
}
