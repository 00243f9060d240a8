// Package judge works out a desk's value and return from what was read of the
// chain. Its functions are pure, and its arithmetic is in integers.
package judge

import (
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/history"
)

// An AssetKind says how an asset is priced.
type AssetKind uint8

// The kinds of asset.
const (
	Cash AssetKind = iota
	Vault
	Token
)

// An Asset is something that counts toward a desk's value.
type Asset struct {
	Kind    AssetKind
	Token   base.Address
	Symbol  string
	Feed    base.Address // of a Token
	Pool    base.Address // the built-in one, or zero
	BuiltIn bool         // whether the token and its price are a known chain's
	// From is where it starts to count. What the desk holds of it there is a deposit.
	From      history.Position
	FromTx    base.Hash
	Transfers []history.Transfer
	Prices    Prices
}

// A Desk is what a contract says of itself at one block, and what it has logged.
type Desk struct {
	Seq         uint64
	Head        base.Hash
	Owner       base.Address
	USDG, Vault base.Address
	Tokens      []base.Address
	Feeds       []base.Address // of each token

	Actions []evm.Event
	Changes []desk.Change
}

// A Fault is why a desk's logs give no statement.
type Fault struct {
	Cause  Cause
	Token  base.Address
	TxHash base.Hash
}

// A Cause is a kind of Fault.
type Cause uint8

// The causes.
const (
	HeadDiffers     Cause = iota // the actions do not rebuild head()
	ListingsDiffer               // the Listed events do not match tokens()
	TradeNotListed               // an action moves something that does not count
	TransferMissing              // an action or a withdrawal lacks a Transfer of its amount
	NoPrice                      // a token that was held has no answer from its feed
)

// Assets checks that a desk's logs account for its state, and lists what counts
// toward its value. chain is nil unless it is built in.
func Assets(d *Desk, chain *evm.Chain) ([]Asset, *Fault) {
	var head base.Hash
	for i, action := range d.Actions {
		if head = evm.NextHead(head, action.Seq, action.DecisionHash); action.Seq != uint64(i+1) {
			return nil, &Fault{Cause: HeadDiffers}
		}
	}
	if head != d.Head || uint64(len(d.Actions)) != d.Seq {
		return nil, &Fault{Cause: HeadDiffers}
	}
	var assets []Asset
	from, tx := d.FirstLog()
	if !d.USDG.IsZero() {
		assets = append(assets, Asset{Kind: Cash, Token: d.USDG, Symbol: "USDG", BuiltIn: chain != nil, From: from, FromTx: tx})
		if !d.Vault.IsZero() && d.Vault != d.USDG && (chain == nil || d.Vault == chain.Vault) {
			assets = append(assets, Asset{Kind: Vault, Token: d.Vault, BuiltIn: chain != nil, From: from, FromTx: tx})
		}
	}
	listed := 0
	for _, change := range d.Changes {
		if change.Kind != desk.Listed {
			continue
		}
		if at := indexOf(assets, change.Token); at >= 0 && assets[at].Kind == Token && assets[at].Feed == change.Listing.Feed {
			continue
		} else if at >= 0 || d.USDG.IsZero() || listed == len(d.Tokens) || d.Tokens[listed] != change.Token || d.Feeds[listed] != change.Listing.Feed {
			return nil, &Fault{Cause: ListingsDiffer, Token: change.Token}
		}
		asset := Asset{Kind: Token, Token: change.Token, Feed: change.Listing.Feed, From: changePosition(change), FromTx: change.TxHash}
		if chain != nil && chain.Asset(asset.Token) != nil {
			known := chain.Asset(asset.Token)
			asset.Symbol, asset.Feed, asset.Pool, asset.BuiltIn = known.Symbol, known.Feed, known.Pool, true
		}
		assets, listed = append(assets, asset), listed+1
	}
	if listed < len(d.Tokens) {
		return nil, &Fault{Cause: ListingsDiffer, Token: d.Tokens[listed]}
	}
	return assets, nil
}

// FirstLog is the position and the transaction of the desk's first log, which a
// genuine constructor emits. Both are zero if there is none.
func (d *Desk) FirstLog() (at history.Position, tx base.Hash) {
	if len(d.Changes) > 0 {
		at, tx = changePosition(d.Changes[0]), d.Changes[0].TxHash
	}
	if len(d.Actions) > 0 && (tx.IsZero() || actionPosition(&d.Actions[0]).Compare(at) < 0) {
		at, tx = actionPosition(&d.Actions[0]), d.Actions[0].TxHash
	}
	return at, tx
}

func changePosition(c desk.Change) history.Position {
	return history.Position{Block: c.BlockNumber, Index: c.LogIndex}
}

func actionPosition(e *evm.Event) history.Position {
	return history.Position{Block: e.BlockNumber, Index: e.LogIndex}
}

func indexOf(assets []Asset, token base.Address) int {
	return slices.IndexFunc(assets, func(a Asset) bool { return a.Token == token })
}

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
	// ForeignPool marks a fill in another pool than its token's built-in one.
	ForeignPool bool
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
	pool := m.assets[other].Pool
	step.ForeignPool = !pool.IsZero() && (sent.Party != pool || received.Party != pool)
	return step, nil
}
