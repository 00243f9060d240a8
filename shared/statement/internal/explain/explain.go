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

// Follower explains the follower.
const Follower = "The follower is an imagined stranger who copies the desk's holdings at the price feeds' own prices " +
	"and cannot be given anything, so the return shown is never more than one percent above what it earned."

func days(t base.Time) string {
	if t < 2*base.Day {
		return "1 day"
	}
	return strconv.FormatInt(int64(t/base.Day), 10) + " days"
}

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
	empty := ""
	if f.Empty > base.Day {
		empty = " It stood empty, or nearly so, for " + days(f.Empty) + " of that time."
	}
	return by + ", this desk is worth " + base.FormatUSDG(judge.USDG(f.Value)) + " and has returned " + base.FormatPercent(f.ReturnBps) +
		" since " + base.FormatDate(f.Since) + ": " + gain(f) + "." + empty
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
	case e.Fault == nil && len(e.Untrusted) > 0:
		return untrusted(e.Untrusted)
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

func untrusted(assets []judge.Asset) string {
	var tokens, flags []string
	for _, asset := range assets {
		tokens = append(tokens, asset.Token.String())
		flags = append(flags, "--trust-feed "+asset.Feed.String())
	}
	return "The desk has held a token with no built-in price feed: " + strings.Join(tokens, ", ") +
		". Only its owner vouches for the feed that it lists, and anyone can make a feed say anything. " +
		"If you know the token and its feed to be genuine, give " + strings.Join(flags, " ") + "."
}

// OtherDesk says that a site's head.json is not that of the desk that its address names.
func OtherDesk(named, found base.Address) string {
	return "The location names the desk " + named.String() + ", but its head.json is of " + found.String() + ". Give the desk's address instead."
}

func ownerPriced(e *evidence.Evidence) (symbols []string) {
	for i, asset := range e.History.Assets {
		if !asset.BuiltIn && (asset.Kind == judge.Cash || e.History.Held(i)) {
			symbols = append(symbols, asset.Symbol)
		}
	}
	return symbols
}

// OwnerPrices names the caveat for prices that are not a known chain's own.
const OwnerPrices = "owner_prices"

// Caveats lists what must stand beside a statement, gravest first. known says that the chain is built in.
func Caveats(e *evidence.Evidence, f *judge.Figures, known bool) (all []Caveat) {
	add := func(id, text string) { all = append(all, Caveat{id, text}) }
	if e.Approval != nil {
		add(recognise.ApprovalCaveat, e.Approval.String())
	}
	if symbols := ownerPriced(e); len(symbols) > 0 && known {
		add(OwnerPrices, "The desk's owner chose the feed for "+strings.Join(symbols, ", ")+
			", and you chose to trust it. These figures are only as good as that feed.")
	} else if len(symbols) > 0 {
		add(OwnerPrices, "This chain is not built in, so the desk's owner chose its USDG, its tokens and their feeds. "+
			"These figures are only as good as those contracts.")
	}
	if f.FillGains {
		add("fill_gains", "The desk's own return is "+base.FormatPercent(f.OwnBps)+
			", but a follower who copied it at the feeds' prices would have made "+base.FormatPercent(f.FollowerBps)+
			", so that is the return shown. Luck or a weekend's bargains can open such a gap, and so can an owner's moves.")
	}
	if f.SmallBase {
		add("small_base", "The return of "+base.FormatPercent(f.ReturnBps)+" was made mostly while the desk held little. "+
			"In money it is "+gain(f)+", or "+base.FormatPercent(f.OnAverageBps)+".")
	}
	if f.ManagedByOwner {
		add("owner_moves", "The owner's own buys, and tokens that were paid in, add up to "+
			base.FormatUSDG(judge.USDG(f.OwnerMoves))+", so the result is not the agent's alone.")
	}
	if f.OldestAnswer != 0 && e.Block.Time-f.OldestAnswer > desk.FeedLife {
		add("stale_prices", "The desk or its follower holds a token whose feed has given no answer since "+
			base.FormatDate(f.OldestAnswer)+", so the figures may be out of date.")
	}
	return all
}

// UntiedSite is the caveat for a site that has not shown the desk to be its own.
var UntiedSite = Caveat{"untied_site", "None of this site's records was found sealed on this desk. " +
	"Anyone can put another's desk on a site, so these figures may not be this agent's."}

// OthersLimit says what a list of other desks cannot show.
const OthersLimit = "A desk that was deployed with a fresh key, or through a factory, escapes this search, " +
	"so it does not show that there are no more."

// Others sums up a search for other desks.
func Others(o *evidence.Others) string {
	text := "Addresses that have signed for this desk have deployed "
	switch n := len(o.Desks); n {
	case 0:
		text += "no other recognised Desk"
	case 1:
		text += "1 other recognised Desk"
	default:
		text += strconv.Itoa(n) + " other recognised Desks"
	}
	return text + " in their first 1,000 transactions."
}
