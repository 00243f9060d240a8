package judge

import (
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/history"
)

// A Kind is what a step or an entry is.
type Kind uint8

// The kinds. Only an entry can be Dust.
const (
	Deposit Kind = iota
	Withdrawal
	Loss // left the desk with no Withdrawn event
	Buy
	Sell
	Sweep
	Redeem
	Dust
)

// An Amount is so many of an asset's smallest units. Units is nil where there is none.
type Amount struct {
	Asset int
	Units *big.Int
}

// A Step is one change to what a desk holds.
type Step struct {
	history.Position
	Kind           Kind
	TxHash         base.Hash
	Sent, Received Amount
	Action         *evm.Event // of a trade or a vault move
	By             desk.Role
	// ToOwner marks a loss that went where a withdrawal would.
	ToOwner bool
}

// A desk's assets start with USDG, and then the vault's shares if they count.
const cash, vault = 0, 1

// Steps sorts every transfer into the legs of the desk's own actions, its
// withdrawals, deposits and losses, and gives them in the chain's order.
func Steps(d *Desk, assets []Asset) ([]Step, *Fault) {
	m := matcher{assets: assets, taken: map[history.Position]bool{}}
	var steps []Step
	for i := range d.Actions {
		if d.Actions[i].Kind == evm.Checkpoint {
			continue
		}
		step, fault := m.action(d, &d.Actions[i])
		if fault != nil {
			return nil, fault
		}
		steps = append(steps, step)
	}
	for _, change := range d.Changes {
		asset, at := indexOf(assets, change.Token), changePosition(change)
		if change.Kind != desk.Withdrawn || asset < 0 || change.Amount.Sign() == 0 || at.Compare(assets[asset].From) <= 0 {
			continue
		}
		leg := m.take(asset, at, change.TxHash, neg(change.Amount))
		if leg == nil {
			return nil, &Fault{TransferMissing, change.Token, change.TxHash}
		}
		steps = append(steps, Step{Position: leg.Position, Kind: Withdrawal, TxHash: leg.TxHash, Sent: Amount{asset, change.Amount}, By: desk.Owner})
	}
	for i, asset := range assets {
		opening := zero
		for _, t := range asset.Transfers {
			step := Step{Position: t.Position, TxHash: t.TxHash}
			switch {
			case t.Compare(asset.From) < 0:
				opening = t.Balance
				continue
			case m.taken[t.Position]:
				continue
			case t.Amount.Sign() < 0:
				step.Kind, step.Sent, step.ToOwner = Loss, Amount{i, neg(t.Amount)}, t.Party == d.Owner
			case t.Party == d.Owner:
				step.Received, step.By = Amount{i, t.Amount}, desk.Owner
			default:
				step.Received = Amount{i, t.Amount}
			}
			steps = append(steps, step)
		}
		if opening.Sign() > 0 {
			steps = append(steps, Step{Position: asset.From, Kind: Deposit, TxHash: asset.FromTx, Received: Amount{i, opening}})
		}
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return a.Compare(b.Position) })
	return steps, nil
}

// A matcher finds the transfers that the desk's own events account for.
type matcher struct {
	assets []Asset
	taken  map[history.Position]bool
}

// take finds the last transfer of an amount before an event in its transaction. The
// Desk emits each event straight after its transfers, so an earlier one is a flow.
func (m *matcher) take(asset int, event history.Position, tx base.Hash, amount *big.Int) *history.Transfer {
	transfers := m.assets[asset].Transfers
	at, _ := slices.BinarySearchFunc(transfers, event, func(t history.Transfer, p history.Position) int { return t.Compare(p) })
	for at--; at >= 0 && transfers[at].TxHash == tx && transfers[at].Compare(m.assets[asset].From) >= 0; at-- {
		if t := &transfers[at]; !m.taken[t.Position] && t.Amount.Cmp(amount) == 0 {
			m.taken[t.Position] = true
			return t
		}
	}
	return nil
}

var actionKinds = [...]Kind{evm.Bought: Buy, evm.Sold: Sell, evm.Swept: Sweep, evm.Redeemed: Redeem}

func (m *matcher) action(d *Desk, e *evm.Event) (Step, *Fault) {
	step := Step{Position: actionPosition(e), Kind: actionKinds[e.Kind], TxHash: e.TxHash, Action: e}
	token, kind := e.Token, Token
	if step.Kind == Sweep || step.Kind == Redeem {
		token, kind = d.Vault, Vault
	}
	other := indexOf(m.assets, token)
	if other < 0 || m.assets[other].Kind != kind || step.Compare(m.assets[other].From) < 0 {
		return step, &Fault{TradeNotListed, token, e.TxHash}
	}
	step.Sent, step.Received = Amount{cash, e.In}, Amount{other, e.Out}
	if step.Kind == Sell || step.Kind == Redeem {
		step.Sent.Asset, step.Received.Asset = other, cash
	}
	sent := m.take(step.Sent.Asset, step.Position, e.TxHash, neg(e.In))
	received := m.take(step.Received.Asset, step.Position, e.TxHash, e.Out)
	if sent == nil {
		return step, &Fault{TransferMissing, m.assets[step.Sent.Asset].Token, e.TxHash}
	} else if received == nil {
		return step, &Fault{TransferMissing, m.assets[step.Received.Asset].Token, e.TxHash}
	}
	return step, nil
}

func (s *Step) isFlow() bool      { return s.Kind == Deposit || s.Kind == Withdrawal }
func (s *Step) isOwnersBuy() bool { return s.Kind == Buy && s.By == desk.Owner }

// moved is the one amount of a flow or a loss.
func (s *Step) moved() Amount {
	if s.Received.Units != nil {
		return s.Received
	}
	return s.Sent
}
