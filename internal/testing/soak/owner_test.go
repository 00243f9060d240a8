//go:build unix

package soak

import (
	"math/big"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

// unbalance gives a live desk a reason to trade, so that the fault has something
// to strike: the owner swaps a part of one holding for cash, or the reverse.
func (w *world) unbalance() {
	desk := []base.Address{w.Rebalance, w.Rebalance, w.Thesis}[w.dice.IntN(3)]
	asset := w.Chain.Assets[w.dice.IntN(len(w.Chain.Assets))]
	part := new(big.Int).Div(w.Chain.Balance(asset.Token, desk), big.NewInt(4))
	whole, _ := new(big.Rat).SetFrac(part, big.NewInt(1e18)).Float64()
	cash := big.NewInt(int64(whole * w.Chain.Price(asset.Symbol) * 1e6))
	switch {
	case cash.Sign() == 0:
	case w.dice.IntN(2) == 0 && w.Chain.Balance(w.Chain.USDG, desk).Cmp(cash) >= 0:
		w.asOwner(desk, "withdraw", w.Chain.USDG, cash)
		w.Chain.Mint(asset.Token, desk, part)
	default:
		w.asOwner(desk, "withdraw", asset.Token, part)
		w.Chain.Mint(w.Chain.USDG, desk, cash)
	}
}

// ownerTrades holds back while a reorganisation awaits repair: taking a dropped action's place is past mending.
func (w *world) ownerTrades() {
	seal, err := ledger.New(w.pool).LastSeal(w.t.Context(), w.Rebalance)
	must(w.t, err)
	actions, err := w.direct().Calls(w.t.Context(), evm.Latest, desk.At(w.Rebalance).Seq())
	must(w.t, err)
	if actions[0].Uint(0).Int64() < seal.ChainSeq {
		return
	}
	hash := desk.HandHash(w.dice.Uint64())
	w.Chain.Mint(w.Chain.USDG, w.Rebalance, devnet.Dollars(3))
	w.asOwner(w.Rebalance, "buy", w.Chain.Assets[0].Token, devnet.Dollars(3), big.NewInt(1), big.NewInt(w.Chain.Now().Unix()+60), hash)
}

func (w *world) asOwner(desk base.Address, function string, args ...any) {
	if _, err := w.Chain.Send(w.Owner, desk, contracts.Pack(function, args...)); err != nil {
		w.t.Errorf("the owner's %s: %v", function, err)
	}
}
