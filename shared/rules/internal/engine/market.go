package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/calendar"
	"github.com/sealbook/sealbook/shared/record"
)

// A Market is everything that the rules read from the chain, at one block.
type Market struct {
	// Seq and Head are what the Desk answered; zero for a paper agent without one.
	Seq  uint64
	Head base.Hash

	mandate *record.Mandate
	block   evm.Header
	hasDesk bool
	paused  bool
	funds   *funds // nil on paper
	assets  []*asset
	// unlisted are the tokens that the book values although the mandate does not list them.
	unlisted []*asset
	ethUsd   *big.Int // nil if it cannot be had
}

// funds are a real Desk's cash and caps.
type funds struct {
	cash, shares, sharePrice      *big.Int
	perActionCap, dailyCap, spent *big.Int
}

// A share's price has twelve decimals, so that rounding it costs a large vault nothing.
const sharePriceDecimals = 12

var shareScale = mul(num(1e12), num(1e12))

type asset struct {
	record.Asset
	pool                      evm.Pool
	balance                   *big.Int // nil on paper
	allowed                   bool
	tokenPaused, oraclePaused canon.Value // null if the token does not say
	sqrtPrice, liquidity      *big.Int
	feedPrice                 *big.Int // nil unless positive
	feedAt                    base.Time
	sharePrice                *big.Int // of an unlisted vault only
	// Each is nil if it cannot be had.
	latest, halfHour, atClose *average
	past                      [len(horizons)]*average
}

// An average is a pool's mean tick. storedAt is zero if the oracle gave it.
type average struct {
	tick     int32
	storedAt base.Time
}

const (
	averageSpan  = 5 * base.Minute
	storedWithin = 15 * base.Minute
)

var horizons = [...]struct {
	name string
	ago  base.Time
}{{"h1", base.Hour}, {"h6", 6 * base.Hour}, {"d1", base.Day}, {"d3", 3 * base.Day}}

// NewMarket is a market that has yet to be read. It covers what the mandate lists, and the unlisted tokens.
func NewMarket(mandate *record.Mandate, block evm.Header, unlisted []record.Asset) *Market {
	k := &Market{mandate: mandate, block: block}
	if mandate.Mode != modePaper {
		k.funds = &funds{zero, zero, zero, zero, zero, zero}
	}
	for _, listed := range mandate.Assets {
		k.assets = append(k.assets, &asset{Asset: listed, pool: evm.Pool{Token: listed.Token, USDG: mandate.USDG}, allowed: k.funds == nil})
	}
	for _, held := range unlisted {
		k.unlisted = append(k.unlisted, &asset{Asset: held, pool: evm.Pool{Token: held.Token, USDG: mandate.USDG}})
	}
	return k
}

// HasDesk reports whether a Desk stands at the mandate's address. Only a paper agent may lack one.
func (k *Market) HasDesk() bool { return k.hasDesk }

// An Average is a pool's mean tick over the five minutes that end at a time.
// The agent stores them, to stand in where a pool's oracle is too short.
type Average struct {
	Pool base.Address
	At   base.Time
	Tick int32
}

// Averages are those that end at the market's block, for the agent to store.
func (k *Market) Averages() []Average {
	var averages []Average
	for _, a := range k.assets {
		if a.latest != nil {
			averages = append(averages, Average{a.Pool, k.block.Time, a.latest.tick})
		}
	}
	return averages
}

// Missing lists, by pool and time, the averages that the oracles could not give.
func (k *Market) Missing() []Average {
	var missing []Average
	k.eachMissing(func(want Average, _ **average) { missing = append(missing, want) })
	return missing
}

// Recall fills in what is [Market.Missing] from averages stored earlier. It
// takes the nearest in time, if one is within 15 minutes.
func (k *Market) Recall(stored []Average) {
	k.eachMissing(func(want Average, slot **average) {
		nearest := int64(storedWithin) + 1
		for _, s := range stored {
			if off := abs(int64(s.At - want.At)); s.Pool == want.Pool && off < nearest && s.At <= k.block.Time {
				*slot, nearest = &average{s.Tick, s.At}, off
			}
		}
	})
}

func (k *Market) eachMissing(visit func(want Average, slot **average)) {
	now := k.block.Time
	for _, a := range k.assets {
		for i, h := range horizons {
			if a.past[i] == nil {
				visit(Average{Pool: a.Pool, At: now - h.ago}, &a.past[i])
			}
		}
		if a.atClose == nil && !calendar.IsOpen(now) {
			visit(Average{Pool: a.Pool, At: calendar.LastClose(now)}, &a.atClose)
		}
	}
}

func (a *asset) spot() ratio              { return exact(a.pool.Spot(a.sqrtPrice)) }
func (a *asset) priceAt(m *average) ratio { return exact(a.pool.AtTick(m.tick)) }
func (a *asset) depth() *big.Int          { return a.pool.Depth(a.sqrtPrice, a.liquidity) }

// poolPrice is the 30-minute average, which one trade cannot move far. Without
// it the spot price stands in, and the asset is not traded.
func (a *asset) poolPrice() *big.Int {
	if a.halfHour == nil {
		return a.spot().units()
	}
	return a.priceAt(a.halfHour).units()
}

// reference is what the gap is measured against. While the market is shut the
// feed stands still, so the pool's own closing price serves if it is known.
func (a *asset) reference(now base.Time) (name string, units *big.Int, at base.Time) {
	switch {
	case a.atClose != nil:
		return "last_regular_close", a.priceAt(a.atClose).units(), calendar.LastClose(now)
	case a.feedPrice != nil:
		return "last_official_update", a.feedPrice, a.feedAt
	}
	return "last_official_update", zero, a.feedAt
}

func (a *asset) gapBps(now base.Time) int64 {
	_, reference, _ := a.reference(now)
	return changeBps(a.spot().units(), reference)
}

// impactRoom is the most USDG that can be traded while moving the pool by no more than bps.
func (a *asset) impactRoom(bps int64) *big.Int {
	return mulDiv(a.depth(), num(bps), num(2*wholeBps+bps))
}

// value writes the market as a record's inputs. What only the snapshot shows
// is left out when no advisor was asked.
func (k *Market) value(shown bool) canon.Value {
	var desk canon.Value
	if f := k.funds; f != nil {
		desk = canon.Object("cashUsdg", usdg(f.cash), "vaultShares", tokens(f.shares), "sharePriceUsdg", dec(f.sharePrice, sharePriceDecimals),
			"perActionCapUsdg", usdg(f.perActionCap), "dailyCapUsdg", usdg(f.dailyCap), "spentTodayUsdg", usdg(f.spent))
	}
	var assets []canon.Value
	for _, a := range k.assets {
		past := canon.Object()
		for i, h := range horizons {
			past = past.With(h.name, a.past[i].value())
		}
		assets = append(assets, canon.Object("symbol", a.Symbol, "balance", tokens(a.balance), "allowed", a.allowed,
			"tokenPaused", a.tokenPaused, "oraclePaused", a.oraclePaused, "sqrtPriceX96", dec(a.sqrtPrice, 0), "liquidity", dec(a.liquidity, 0),
			"feedPrice", price(a.feedPrice), "feedUpdatedAt", a.feedAt,
			"average30m", a.halfHour.value(), "atClose", a.atClose.value(), "past", when(shown, past)))
	}
	return k.withUnlisted(canon.Object("deskPaused", k.paused, "desk", desk, "assets", assets, "ethUsd", when(shown, price(k.ethUsd))))
}

func (m *average) value() canon.Value {
	if m == nil {
		return canon.Value{}
	}
	return canon.Object("tick", int64(m.tick), "storedAt", when(m.storedAt != 0, m.storedAt))
}

// load is the reverse of value. Stored averages go through Recall again, which
// keeps only those near their horizons; it returns them.
func (k *Market) load(v canon.Value) []Average {
	k.paused = v.Get("deskPaused").Bool()
	if desk := v.Get("desk"); k.funds != nil {
		k.funds = &funds{readUSDG(desk.Get("cashUsdg")), readTokens(desk.Get("vaultShares")), readDec(desk.Get("sharePriceUsdg"), sharePriceDecimals),
			readUSDG(desk.Get("perActionCapUsdg")), readUSDG(desk.Get("dailyCapUsdg")), readUSDG(desk.Get("spentTodayUsdg"))}
		if k.mandate.Vault.IsZero() {
			k.funds.shares, k.funds.sharePrice = zero, zero
		}
	}
	k.ethUsd = positive(readPrice(v.Get("ethUsd")))
	var stored []Average
	items := v.Get("assets").Items()
	for i, a := range k.assets {
		var item canon.Value
		if i < len(items) {
			item = items[i]
		}
		observed := func(m canon.Value) *average {
			tick := readTick(m)
			switch at := m.Get("storedAt"); {
			case m.IsNull():
				return nil
			case !at.IsNull():
				stored = append(stored, Average{a.Pool, ReadTime(at), tick})
				return nil
			}
			return &average{tick: tick}
		}
		if k.funds != nil {
			a.balance, a.allowed = readTokens(item.Get("balance")), item.Get("allowed").Bool()
		}
		a.tokenPaused, a.oraclePaused = flag(item.Get("tokenPaused")), flag(item.Get("oraclePaused"))
		a.sqrtPrice, a.liquidity = readDec(item.Get("sqrtPriceX96"), 0), readDec(item.Get("liquidity"), 0)
		a.feedPrice, a.feedAt = positive(readPrice(item.Get("feedPrice"))), ReadTime(item.Get("feedUpdatedAt"))
		a.halfHour = observed(item.Get("average30m"))
		if !calendar.IsOpen(k.block.Time) {
			a.atClose = observed(item.Get("atClose"))
		}
		for j, h := range horizons {
			a.past[j] = observed(item.Get("past").Get(h.name))
		}
	}
	k.loadUnlisted(v)
	k.Recall(stored)
	return stored
}

func readTick(average canon.Value) int32 {
	return int32(max(min(ReadInt(average.Get("tick")), maxTick), -maxTick))
}

func positive(n *big.Int) *big.Int {
	if n.Sign() <= 0 {
		return nil
	}
	return n
}

func flag(v canon.Value) canon.Value { return when(!v.IsNull(), v.Bool()) }
