// Package explain has every sentence of a statement.
package explain

import (
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/internal/recognise"
	"github.com/sealbook/sealbook/shared/statement/internal/evidence"
	"github.com/sealbook/sealbook/shared/statement/internal/judge"
)

// A Caveat is a stable id and its words.
type Caveat struct{ ID, Text string }

func gain(f *judge.Figures) string {
	units, word := judge.USDG(f.Gain), "gain"
	if units.Sign() < 0 {
		units, word = units.Neg(units), "loss"
	}
	return "a " + word + " of " + base.FormatUSDG(units) + " on an average value of " + base.FormatUSDG(judge.USDG(f.Average))
}

// Summary says what a desk is worth and what it has returned.
func Summary(e *evidence.Evidence, f *judge.Figures) string {
	switch {
	case e.USDG.IsZero():
		return "This desk only seals records. It cannot trade, so the chain shows no return for it."
	case f.Since == 0:
		return "This desk has never held anything, so it has no return."
	}
	by := "By the chain alone"
	if len(ownerPriced(e)) > 0 {
		by = "At prices that its owner chose"
	}
	return by + ", this desk is worth " + base.FormatUSDG(judge.USDG(f.Value)) + " and has returned " + base.FormatPercent(f.ReturnBps) +
		" since " + base.FormatDate(f.Since) + ": " + gain(f) + "."
}

// NoStatement says why evidence gives no statement, or is "".
func NoStatement(e *evidence.Evidence, address base.Address, chainID uint64) string {
	switch {
	case e.NoContract:
		return "There is no contract at " + address.String() + " on chain " + strconv.FormatUint(chainID, 10) + ". An agent that trades on paper has no return that the chain can show."
	case e.Unrecognised != nil && e.Unrecognised.Shijima:
		return "This is one of Shijima's desks. A statement needs the events of Sealbook's own Desk to tell trades from deposits."
	case e.Unrecognised != nil:
		return e.Unrecognised.String() + " Without a recognised Desk, trades cannot be told from deposits."
	case e.Fault == nil:
		return ""
	}
	token, tx := e.Fault.Token.String(), e.Fault.TxHash.String()
	const either = " Either the RPC left a log out, or the desk's constructor was not the genuine one."
	switch e.Fault.Cause {
	case judge.HeadDiffers:
		return "The desk's actions do not rebuild its head()." + either
	case judge.ListingsDiffer:
		return "The desk's Listed events do not match its tokens(), at the token " + token + "." + either
	case judge.TradeNotListed:
		return "In transaction " + tx + " the desk traded the token " + token + ", which it had not listed." + either
	case judge.TransferMissing:
		return "In transaction " + tx + " the Transfer logs do not show what the desk's own event says that it moved, for the token " + token + "."
	case judge.NoPrice:
	}
	return "The desk has held the token " + token + ", and its feed or vault gives no price."
}

// OtherDesk says that a site's head.json is not that of the desk that its address names.
func OtherDesk(named, found base.Address) string {
	return "The location names the desk " + named.String() + ", but its head.json is of " + found.String() + ". Give the desk's address instead."
}

func ownerPriced(e *evidence.Evidence) (symbols []string) {
	for _, asset := range e.History.Assets {
		if !asset.BuiltIn {
			symbols = append(symbols, asset.Symbol)
		}
	}
	return symbols
}

// OwnerPrices names the caveat for prices that are not a known chain's own.
const OwnerPrices = "owner_prices"

// Caveats lists what must stand beside a statement, gravest first. known says that the chain is built in.
func Caveats(e *evidence.Evidence, f *judge.Figures, known bool) (all []Caveat) {
	if e.Approval != nil {
		all = append(all, Caveat{recognise.ApprovalCaveat, e.Approval.String()})
	}
	if symbols := ownerPriced(e); len(symbols) > 0 && known {
		all = append(all, Caveat{OwnerPrices, "The desk's owner chose the feed for " + strings.Join(symbols, ", ") + ". Anyone can make a feed say anything, so these figures are only as good as that feed."})
	} else if len(symbols) > 0 {
		all = append(all, Caveat{OwnerPrices, "This chain is not built in, so the desk's owner chose its USDG, its tokens and their feeds. These figures are only as good as those contracts."})
	}
	if f.SmallBase {
		all = append(all, Caveat{"small_base", "The return of " + base.FormatPercent(f.ReturnBps) + " was made mostly while the desk held little. In money it is " + gain(f) + ", or " + base.FormatPercent(f.OnAverageBps) + "."})
	}
	if f.FillGains {
		all = append(all, Caveat{"fill_gains", "Fills at better prices than the feeds' next answers added " + base.FormatPercent(f.FillGainBps)[1:] + " to the desk's value. That may be honest, as when a pool is cheap at a weekend, but an owner can also push a pool."})
	}
	if f.PricesAt != 0 && e.Block.Time-f.PricesAt > desk.FeedLife {
		all = append(all, Caveat{"stale_prices", "A feed behind today's value has given no answer since " + base.FormatDate(f.PricesAt) + ", so the value may be out of date."})
	}
	return all
}
