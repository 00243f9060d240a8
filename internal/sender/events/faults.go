package events

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

// The values of the column fault: why an event stops its desk.
const (
	unrecorded   = "unrecorded"   // the operator sent it, and its hash is no record's
	unattributed = "unattributed" // its hash is no record's, and the chain does not show who sent it
	undescribed  = "undescribed"  // it is a move, and its record says something else
	forked       = "forked"       // the records quote another action in its place
)

// findFaults marks the events that are neither a record's nor the owner's own.
func (r *Reader) findFaults(ctx context.Context, address base.Address, state State, run []Stored) error {
	var unexplained []*Stored
	for i := range run {
		switch rec, err := env.OrNil(r.Ledger.Find(ctx, address, run[i].DecisionHash)); {
		case err != nil:
			return err
		case rec == nil:
			unexplained = append(unexplained, &run[i])
		case !verify.Describes(rec, run[i].Event):
			run[i].fault = undescribed
		}
	}
	if unexplained == nil {
		return nil
	}
	roles, err := r.readRoles(ctx, address, state.Owner)
	if err != nil {
		return err
	}
	for _, e := range unexplained {
		switch role, err := r.sentBy(ctx, roles, e.Event); {
		case err != nil:
			return err
		case role == desk.Operator:
			e.fault = unrecorded
		case role == desk.UnknownRole:
			e.fault = unattributed
		}
	}
	return nil
}

// readRoles reads at the newest block, because a long search may outlast the state of an older one.
func (r *Reader) readRoles(ctx context.Context, address, owner base.Address) (desk.Roles, error) {
	results, err := r.RPC.Batch(ctx, evm.CodeRequest(address, evm.Latest), evm.CallRequest(desk.At(address).Operator(), evm.Latest))
	if err != nil {
		return desk.Roles{}, err
	}
	code, err := results[0].Bytes()
	if err != nil {
		return desk.Roles{}, err
	}
	if len(code) == 0 {
		return desk.Roles{}, ErrBehind
	}
	operator, err := results[1].Reply()
	return desk.Roles{Contract: desk.Identify(address, code, evm.KnownChain(r.ChainID)), Owner: owner, Operator: operator.Address(0)}, err
}

func (r *Reader) sentBy(ctx context.Context, roles desk.Roles, event evm.Event) (desk.Role, error) {
	if !roles.NeedsParties(&event) {
		return roles.SentBy(&event, desk.Parties{}), nil
	}
	parties, err := desk.ReadParties(ctx, r.RPC, []evm.Event{event})
	if err != nil {
		return desk.UnknownRole, err
	}
	if parties[0].From.IsZero() {
		return desk.UnknownRole, fmt.Errorf("the RPC does not say who sent transaction %s: %w", event.TxHash, env.ErrNotNow)
	}
	return roles.SentBy(&event, parties[0]), nil
}

// markFork marks the event at which the chain leaves the history that the newest
// record quotes. It keeps any other fault, since the owner can lift this one.
func (r *Reader) markFork(ctx context.Context, tx pgx.Tx, address base.Address, old, run []Stored) error {
	newest, err := env.OrNil(r.Ledger.In(tx).Last(ctx, address))
	if err != nil || newest == nil {
		return err
	}
	quote, first := Quoted(newest), run[0].Seq
	if quote.Seq < first {
		return nil
	}
	at := int(quote.Seq - first)
	if at < len(run) && run[at].head == quote.Head {
		return nil
	}
	for i := range min(at+1, len(run)) {
		if i == at || i < len(old) && old[i].head != run[i].head {
			if run[i].fault == "" {
				run[i].fault = forked
			}
			break
		}
	}
	return nil
}
