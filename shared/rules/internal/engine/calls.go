package engine

import (
	"errors"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/calendar"
)

const (
	maxTick = 887272
	// The last second that a record's time can state.
	maxUnix = 253402300799
)

// A read is one view call and the place for its answer. Keeping the two
// together means that the agent and the checker cannot ask different things.
type read struct {
	call  evm.Call
	words int    // that a good answer has
	vital string // names the read, if no look can do without it
	take  func(w evm.Reply)
}

// amountWord is an amount as an argument. One that is too wide, as only a
// forged one is, gives a call with another answer.
func amountWord(n *big.Int) base.Hash {
	digits := append(make([]byte, len(base.Hash{})), n.Bytes()...)
	return base.Hash(digits[len(digits)-len(base.Hash{}):])
}

func isSet(r evm.Reply, word int) bool { return !r.Word(word).IsZero() }

// Calls lists the view calls that make up the market.
func (k *Market) Calls() []evm.Call {
	var calls []evm.Call
	for _, r := range k.reads(new(error)) {
		calls = append(calls, r.call)
	}
	return calls
}

// Read fills in a new market from the replies to [Market.Calls], in their order.
func (k *Market) Read(replies []evm.Reply) error {
	var mismatch error
	reads := k.reads(&mismatch)
	if len(replies) != len(reads) {
		return errors.New("the market was asked " + itoa(int64(len(reads))) + " questions and gave " + itoa(int64(len(replies))) + " answers")
	}
	for i, r := range reads {
		if reply := replies[i]; reply.Has(r.words) {
			r.take(reply)
		} else if r.vital != "" {
			return errors.New(r.vital + " at " + r.call.To.String() + " does not answer")
		}
	}
	return mismatch
}

func (k *Market) reads(mismatch *error) []read {
	var reads []read
	for _, a := range k.unlisted {
		reads = append(reads, k.unlistedReads(a)...)
	}
	reads = append(reads, k.deskReads(mismatch)...)
	if feed := k.mandate.EthUsdFeed; !feed.IsZero() {
		reads = append(reads, read{evm.NewCall(feed, "latestRoundData()"), 5, "", func(w evm.Reply) { k.ethUsd = positive(w.Int(1)) }})
	}
	for _, a := range k.assets {
		reads = append(reads, k.assetReads(a, mismatch)...)
	}
	return reads
}

func (k *Market) deskReads(mismatch *error) []read {
	m, f, contract := k.mandate, k.funds, desk.At(k.mandate.Desk)
	vital := "the Desk"
	if f == nil {
		vital = ""
	}
	reads := []read{
		{contract.Seq(), 1, vital, func(w evm.Reply) { k.Seq, k.hasDesk = uint64(small(w.Uint(0))), true }},
		{contract.Head(), 1, vital, func(w evm.Reply) { k.Head = w.Word(0) }},
		{contract.Paused(), 1, vital, func(w evm.Reply) { k.paused = isSet(w, 0) }},
	}
	if f == nil {
		return reads
	}
	same := func(what string, want base.Address) func(evm.Reply) {
		return func(w evm.Reply) {
			if got := w.Address(0); got != want {
				*mismatch = errors.New("the Desk's " + what + " is " + got.String() + ", but the mandate's is " + want.String())
			}
		}
	}
	reads = append(reads,
		read{contract.USDG(), 1, vital, same("USDG", m.USDG)},
		read{contract.PerActionCap(), 1, vital, func(w evm.Reply) { f.perActionCap = w.Uint(0) }},
		read{contract.DailyCap(), 1, vital, func(w evm.Reply) { f.dailyCap = w.Uint(0) }},
		read{contract.SpentToday(), 1, vital, func(w evm.Reply) { f.spent = w.Uint(0) }},
		read{k.balanceCall(m.USDG), 1, "USDG", func(w evm.Reply) { f.cash = w.Uint(0) }})
	if m.Vault.IsZero() {
		return reads
	}
	return append(reads,
		read{contract.Vault(), 1, vital, same("vault", m.Vault)},
		read{k.balanceCall(m.Vault), 1, "the vault", func(w evm.Reply) { f.shares = w.Uint(0) }},
		read{sharePriceCall(m.Vault), 1, "the vault", func(w evm.Reply) { f.sharePrice = w.Uint(0) }})
}

func (k *Market) assetReads(a *asset, mismatch *error) []read {
	now := k.block.Time
	reads := []read{
		{evm.NewCall(a.Token, "paused()"), 1, "", func(w evm.Reply) { a.tokenPaused = canon.Of(isSet(w, 0)) }},
		{evm.NewCall(a.Token, "oraclePaused()"), 1, "", func(w evm.Reply) { a.oraclePaused = canon.Of(isSet(w, 0)) }},
		a.feedRead(),
		observe(a.Pool, 0, averageSpan, &a.latest),
		observe(a.Pool, 0, 30*base.Minute, &a.halfHour),
	}
	// Each horizon is a call of its own: one that is too old fails the whole of observe.
	for i, h := range horizons {
		reads = append(reads, observe(a.Pool, h.ago, averageSpan, &a.past[i]))
	}
	if !calendar.IsOpen(now) {
		reads = append(reads, observe(a.Pool, now-calendar.LastClose(now), averageSpan, &a.atClose))
	}
	if k.funds != nil {
		reads = append(reads,
			read{k.balanceCall(a.Token), 1, a.Symbol + "'s token", func(w evm.Reply) { a.balance = w.Uint(0) }},
			read{desk.At(k.mandate.Desk).Listing(a.Token), desk.ListingWords, "the Desk", func(w evm.Reply) {
				a.allowed = desk.ParseListing(w) == desk.Listing{Pool: a.Pool, Feed: a.Feed, FeeTier: a.FeeTier, Allowed: true}
			}})
	}
	// Vital reads come last, so that a batch that ran out of gas is not taken for a short oracle.
	pool := a.Symbol + "'s pool"
	return append(reads,
		read{evm.NewCall(a.Pool, "liquidity()"), 1, pool, func(w evm.Reply) { a.liquidity = w.Uint(0) }},
		read{evm.NewCall(a.Pool, "slot0()"), 1, pool, func(w evm.Reply) {
			if a.sqrtPrice = w.Uint(0); a.sqrtPrice.Sign() == 0 {
				*mismatch = errors.New(pool + " at " + a.Pool.String() + " has no price yet")
			}
		}})
}

func (k *Market) balanceCall(token base.Address) evm.Call {
	return evm.NewCall(token, "balanceOf(address)", evm.AddressWord(k.mandate.Desk))
}

func sharePriceCall(vault base.Address) evm.Call {
	return evm.NewCall(vault, "convertToAssets(uint256)", amountWord(shareScale))
}

func (a *asset) feedRead() read {
	return read{evm.NewCall(a.Feed, "latestRoundData()"), 5, "", func(w evm.Reply) {
		a.feedPrice, a.feedAt = positive(w.Int(1)), base.Time(min(small(w.Uint(3)), maxUnix))*base.Second
	}}
}

// observe asks for the mean tick over a span that ended some time ago.
func observe(pool base.Address, ago, span base.Time, into **average) read {
	ask := evm.NewCall(pool, "observe(uint32[])", evm.UintWord(32), evm.UintWord(2), evm.UintWord(uint64((ago + span).Unix())), evm.UintWord(uint64(ago.Unix())))
	// The answer is two offsets, then each list's length and two items.
	return read{ask, 8, "", func(w evm.Reply) {
		// Div rounds toward minus infinity, as Uniswap's own library does.
		tick := small(new(big.Int).Div(sub(w.Int(4), w.Int(3)), num(span.Unix())))
		if abs(tick) <= maxTick {
			*into = &average{tick: int32(tick)}
		}
	}}
}
