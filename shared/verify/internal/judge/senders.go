package judge

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

// Unrecorded is a due action whose hash is no record's.
type Unrecorded struct {
	Event  *evm.Event
	Role   desk.Role
	Sender base.Address // zero unless the transaction went straight to the desk
	// OwnerIsOperator says that one address has both roles.
	OwnerIsOperator bool
}

// AddUnrecorded judges a due action whose hash is no record's, by who sent it.
func (h *History) AddUnrecorded(e *evm.Event, role desk.Role, tx desk.Parties) {
	k := h.Actions
	cause := &Unrecorded{Event: e, Role: role, OwnerIsOperator: k.Owner == k.Operator}
	if tx.To == k.Address {
		cause.Sender = tx.From
	}
	switch {
	case role == desk.Operator:
		h.Note(Complete, 0, Failed.With(cause))
	case role != desk.Owner || cause.OwnerIsOperator || e.Kind == evm.Checkpoint:
		h.Note(Complete, 0, Inconclusive.With(cause))
	default:
		if h.Unrecorded++; !desk.IsHandHash(e.DecisionHash) {
			h.PossibleTwins++
		}
	}
}

// RecordedNear gives up to limit actions that carry a record's fingerprint, the nearest to one index first.
func (h *History) RecordedNear(near, limit int) (events []evm.Event) {
	for distance := 1; distance < len(h.carried) && len(events) < limit; distance++ {
		for _, i := range [...]int{near - distance, near + distance} {
			if i >= 0 && i < len(h.carried) && h.carried[i] != 0 {
				events = append(events, h.Actions.Events[i])
			}
		}
	}
	return events
}
