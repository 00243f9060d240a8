package judge

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
)

// A VaultMove is one whose record, Seq, must name the vault or the cash as its Token.
type VaultMove struct {
	Seq   int64
	Token base.Address
	Event *evm.Event
}

// VaultMoveOf gives the vault move that a version 4 record describes. ok is false for any
// other action, and for a decision, whose candidate's token means nothing in a vault move.
func VaultMoveOf(r *record.Record, e *evm.Event) (move VaultMove, ok bool) {
	isVaultMove := e.Kind == evm.Swept || e.Kind == evm.Redeemed
	return VaultMove{r.Seq, r.Token, e}, isVaultMove && r.HasFiles() && r.Acted()
}

// Compare judges the move's token. unread is why the desk's could not be read, or nil.
func (m VaultMove) Compare(tokens evidence.VaultTokens, unread error) Finding {
	switch {
	case unread != nil:
		return Inconclusive.With(unread)
	case !m.Token.IsZero() && (m.Token == tokens.Cash || m.Token == tokens.Vault):
		return Finding{}
	case tokens.Cash.IsZero() || tokens.Vault.IsZero():
		return Inconclusive.With(m)
	}
	return Failed.With(Traded{NotVaultOrCash, m.Token.String(), m.Seq, m.Event})
}
