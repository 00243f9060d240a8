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
	BuiltIn bool         // whether the token and its price are a known chain's
	// From is where it starts to count. What the desk holds of it there is a deposit.
	From      history.Position
	FromTx    base.Hash
	Transfers []history.Transfer
	Prices    Prices
	// Fees has the built-in pool's fee, or else that of each pool that the desk has listed.
	Fees []Fee
}

// A Fee is what a pool charges from a position on, in millionths.
type Fee struct {
	From history.Position
	Tier int64
}

// lessFee is what is left of a value that goes through the token's pool at a position.
func (a *Asset) lessFee(value *big.Int, at history.Position) *big.Int {
	const whole = 1_000_000
	var tier int64
	for i, fee := range a.Fees {
		if i == 0 || fee.From.Compare(at) < 0 {
			tier = min(max(fee.Tier, 0), whole)
		}
	}
	return quo(mul(value, big.NewInt(whole-tier)), big.NewInt(whole))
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
		feed, fee := change.Listing.Feed, Fee{changePosition(change), change.Listing.FeeTier}
		at := indexOf(assets, change.Token)
		if at >= 0 && assets[at].Kind == Token && assets[at].Feed == feed {
			if !assets[at].BuiltIn {
				assets[at].Fees = append(assets[at].Fees, fee)
			}
			continue
		}
		isNext := listed < len(d.Tokens) && d.Tokens[listed] == change.Token && d.Feeds[listed] == feed
		if at >= 0 || d.USDG.IsZero() || !isNext {
			return nil, &Fault{Cause: ListingsDiffer, Token: change.Token}
		}
		asset := Asset{Kind: Token, Token: change.Token, Feed: feed, From: fee.From, FromTx: change.TxHash}
		if chain != nil && chain.Asset(asset.Token) != nil {
			known := chain.Asset(asset.Token)
			asset.Symbol, asset.Feed, asset.BuiltIn = known.Symbol, known.Feed, true
			fee.Tier = known.FeeTier
		}
		asset.Fees = []Fee{fee}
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
