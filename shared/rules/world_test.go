package rules_test

import (
	"bytes"
	"fmt"
	"math/big"
	"testing"

	"github.com/sealbook/sealbook/agent/loop"
	"github.com/sealbook/sealbook/internal/testing/looptest"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/shapes"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

// A world feeds the rules figures of a test's choosing, in integers only, so
// that a run is the same on every machine. The agent's tests use a real chain.
type world struct {
	t       testing.TB
	version int64 // of the rules
	mandate *record.Mandate
	now     base.Time
	block   uint64

	stocks           map[string]*stock
	balances         map[base.Address]*big.Int
	perAction, daily *big.Int
	paused           bool
	actions          []evm.Event
	actionTimes      []base.Time
	head             base.Hash
	advise           func(q *rules.Question) *rules.Answer
	thinking         base.Time
	approvals        []rules.Approval
	stored           []rules.Average
	lift             bool
	pausedSince      base.Time
	last             *rules.Decision
	replayed         *rules.Decision
	questions        []*rules.Question
	lastRecord       *record.Record
	lastShown        []byte
}

type stock struct {
	record.Asset
	spot, average, feed int32 // as ticks of a pool in which the token comes first
	feedAge, oracleSpan base.Time
	costBps             int64
	liquidity           *big.Int
	unlisted, paused    bool
	silent              bool // its token, pool and feed all revert
}

// At this tick a token costs about $100. A tick is a basis point.
const tick100 = -230270

var (
	usdgToken, vaultToken = base.Address{0x80}, base.Address{0x70}
	// A Tuesday, at 11:00 in New York.
	tuesday = base.Date(2026, 10, 13) + 15*base.Hour
)

func dollars(n int64) *big.Int { return big.NewInt(n * 1e6) }
func pow10(n int64) *big.Int   { return new(big.Int).Exp(big.NewInt(10), big.NewInt(n), nil) }
func scale(a, b, c *big.Int) *big.Int {
	n := new(big.Int).Mul(a, b)
	return n.Quo(n, c)
}

// newWorld has 1,000 USDG in cash and stocks named A, B, … with these targets.
func newWorld(t testing.TB, mode string, targets ...int64) *world {
	w := &world{
		t: t, version: rules.Newest(), now: tuesday, stocks: map[string]*stock{}, balances: map[base.Address]*big.Int{usdgToken: dollars(1000)},
		perAction: dollars(500), daily: dollars(2000), advise: says("ACT_NOW"),
		mandate: &record.Mandate{Version: 1, ChainID: 31337, Desk: base.Address{0xde}, Name: "test", Strategy: "rebalance",
			USDG: usdgToken, Quoter: base.Address{0x01}, Limits: record.DefaultLimits()},
	}
	w.setMode(mode)
	for i, target := range targets {
		n := byte(i)
		// Tokens fall on both sides of USDG.
		a := record.Asset{Symbol: string(rune('A' + i)), Token: base.Address{0x10 + n%2*0x80, n}, Pool: base.Address{0x20, n}, Feed: base.Address{0x30, n}, FeeTier: 500, TargetBps: target}
		w.mandate.Assets = append(w.mandate.Assets, a)
		w.stocks[a.Symbol] = &stock{Asset: a, spot: tick100, average: tick100, feed: tick100, oracleSpan: 10 * base.Day, costBps: 6, liquidity: pow10(20)}
	}
	return w
}

func (w *world) setMode(mode string) {
	w.mandate.Mode, w.mandate.Paper = mode, nil
	if mode == "paper" {
		w.mandate.Paper = &record.Paper{Start: dollars(1000), PerActionCap: w.perAction, DailyCap: w.daily}
	}
}

// amend makes the next version of the mandate.
func (w *world) amend(change func()) {
	next := *w.mandate
	next.Version++
	w.mandate = &next
	change()
}

func (w *world) shift(symbol string, bps int32) {
	s := w.stocks[symbol]
	s.spot, s.average, s.feed = s.spot+bps, s.average+bps, s.feed+bps
}

func (w *world) balance(token base.Address) *big.Int {
	if w.balances[token] == nil {
		return new(big.Int)
	}
	return w.balances[token]
}

func (w *world) credit(token base.Address, amount *big.Int) {
	w.balances[token] = new(big.Int).Add(w.balance(token), amount)
}

// give hands the desk whole tokens.
func (w *world) give(symbol string, n int64) {
	w.credit(w.stocks[symbol].Token, new(big.Int).Mul(big.NewInt(n), pow10(18)))
}

func says(option string) func(*rules.Question) *rules.Answer {
	part := "null"
	if option == "ACT_PART" {
		part = "50"
	}
	return raw(fmt.Sprintf(`{"option":%q,"partPercent":%s,"headline":"h","confidencePercent":70,
		"reasons":[{"text":"r","evidenceIds":["price"]}],"rejected":[],"warnings":[]}`, option, part))
}

func raw(text string) func(*rules.Question) *rules.Answer {
	return func(*rules.Question) *rules.Answer {
		return &rules.Answer{Model: "m", Mode: "raw", Raw: text, FinishReason: "stop"}
	}
}

func (s *stock) priceAt(tick int32) (num, den *big.Int) {
	return evm.Pool{USDG: base.Address{1}}.AtTick(tick)
}

func (s *stock) ordered(tick int32) int32 {
	if s.Token[0] > usdgToken[0] {
		return -tick
	}
	return tick
}

func (s *stock) quote(buy bool, in *big.Int) *big.Int {
	num, den := s.priceAt(s.spot)
	den.Mul(den, pow10(12))
	if buy {
		num, den = den, num
	}
	return scale(scale(in, num, den), big.NewInt(10000-s.costBps), big.NewInt(10000))
}

func reply(values ...any) evm.Reply {
	r := evm.Reply{OK: true}
	for _, value := range values {
		var word base.Hash
		switch v := value.(type) {
		case *big.Int:
			new(big.Int).Mod(v, new(big.Int).Lsh(big.NewInt(1), 256)).FillBytes(word[:])
		case int64:
			word = base.Hash(reply(big.NewInt(v)).Data)
		case bool:
			if v {
				word[31] = 1
			}
		case base.Address:
			word = evm.AddressWord(v)
		case base.Hash:
			word = v
		}
		r.Data = append(r.Data, word[:]...)
	}
	return r
}

func (w *world) send(calls []evm.Call) (replies []evm.Reply) {
	for _, c := range calls {
		replies = append(replies, w.answer(c))
	}
	return replies
}

func (w *world) spentToday() *big.Int {
	spent := new(big.Int)
	for i, a := range w.actions {
		if a.Counted != nil && w.actionTimes[i]+base.Day > w.now {
			spent.Add(spent, a.Counted)
		}
	}
	return spent
}

var selectors = map[string][]byte{}

func (w *world) answer(c evm.Call) evm.Reply {
	is := func(signature string) bool {
		if selectors[signature] == nil {
			selectors[signature] = evm.NewCall(c.To, signature).Data
		}
		return bytes.HasPrefix(c.Data, selectors[signature])
	}
	args := evm.Reply{OK: true, Data: c.Data[4:]}
	var s *stock
	for _, candidate := range w.stocks {
		for _, a := range []base.Address{c.To, args.Address(0), args.Address(1)} {
			if a == candidate.Token || a == candidate.Pool || a == candidate.Feed {
				s = candidate
			}
		}
	}
	switch {
	case s != nil && s.silent:
	case is("seq()"):
		return reply(int64(len(w.actions)))
	case is("head()"):
		return reply(w.head)
	case is("paused()"):
		return reply(s == nil && w.paused || s != nil && s.paused)
	case is("usdg()"):
		return reply(usdgToken)
	case is("vault()"):
		return reply(vaultToken)
	case is("perActionCap()"):
		return reply(w.perAction)
	case is("dailyCap()"):
		return reply(w.daily)
	case is("spentToday()"):
		return reply(w.spentToday())
	case is("balanceOf(address)"):
		return reply(w.balance(c.To))
	case is("convertToAssets(uint256)"), is("previewRedeem(uint256)"):
		return reply(scale(args.Uint(0), big.NewInt(1), pow10(12)))
	case is("previewDeposit(uint256)"):
		return reply(scale(args.Uint(0), pow10(12), big.NewInt(1)))
	case is("listing(address)"):
		return reply(s.Pool, s.Feed, s.FeeTier, !s.unlisted)
	case is("latestRoundData()"):
		num, den := s.priceAt(s.feed)
		return reply(false, scale(num, pow10(8), den), false, (w.now - s.feedAge).Unix(), false)
	case is("liquidity()"):
		return reply(s.liquidity)
	case is("slot0()"):
		num, den := s.priceAt(s.ordered(s.spot))
		return reply(new(big.Int).Sqrt(scale(num, new(big.Int).Lsh(big.NewInt(1), 192), den.Mul(den, pow10(12)))))
	case is("observe(uint32[])") && base.Time(args.Uint(2).Int64())*base.Second <= s.oracleSpan:
		span := args.Uint(2).Int64() - args.Uint(3).Int64()
		return reply(false, false, false, false, span*int64(s.ordered(s.average)), false, false, false)
	case c.To == w.mandate.Quoter:
		return reply(s.quote(args.Address(0) == usdgToken, args.Uint(2)))
	}
	return evm.Reply{}
}

// actionsAfter is no more of the Desk's events than a decision says that the next will need.
func (w *world) actionsAfter(d *rules.Decision) []evm.Event {
	if d == nil {
		return nil
	}
	return w.actions[min(d.ActionsAfter(), uint64(len(w.actions))):]
}

// look runs one look, five minutes on, and checks each record as a reader would.
func (w *world) look() (made []canon.Value) {
	w.t.Helper()
	w.now += 5 * base.Minute
	slot := w.now
	for range 40 {
		w.block++
		decided, shown := w.now, []byte(nil)
		seen := looptest.World{
			Block: evm.Header{Number: w.block, Hash: evm.UintWord(w.block), Time: w.now},
			Call:  w.send, Averages: w.stored, Events: w.actions, Owner: loop.Instructions{Approvals: w.approvals},
			Advise: func(q *rules.Question) *rules.Answer {
				w.must(shapes.Snapshot.Err(parse(w.t, q.Snapshot)))
				w.questions, shown, decided = append(w.questions, q), q.Snapshot, w.now+w.thinking
				return w.advise(q)
			},
		}
		if w.lift {
			seen.Owner.LiftedAt = w.now
		}
		look := loop.Look{Rules: w.version, Mandate: w.mandate, Slot: slot, Trigger: "tick", PausedSince: w.pausedSince, Now: func() base.Time { return decided }}
		if w.last != nil {
			look.Tip = loop.Tip{Seq: w.last.Seq, Fingerprint: w.last.Fingerprint, Decision: w.last}
		}
		decision := seen.Step(w.t, look)
		if decision == nil {
			w.pausedSince, w.lift = 0, false
			return made
		}
		w.last, w.lastShown = decision, shown
		made = append(made, w.check())
		w.now = decided
		if order := w.last.Order; order != nil {
			w.trade(order.Side, order.Token, order.AmountIn, w.last.Fingerprint)
		}
	}
	w.t.Fatal("the look does not end")
	return nil
}

func (w *world) check() canon.Value {
	w.t.Helper()
	r, err := record.Parse(w.last.Record)
	w.must(err)
	d, found, err := rules.Replay(r, w.mandate.Bytes(), w.lastShown)
	w.must(err)
	facts, err := d.CompareFacts(w.send(d.FactCalls()))
	w.must(err)
	actions, err := d.CompareActions(w.actionsAfter(w.replayed))
	w.must(err)
	if found = append(append(append(found, facts...), actions...), d.Follows(w.replayed)...); len(found) > 0 {
		w.t.Fatalf("an honest record differs: %v\n%s", found, r.Bytes)
	}
	w.replayed, w.lastRecord = d, r
	return r.Value()
}

func (w *world) trade(side string, token base.Address, in *big.Int, hash base.Hash) {
	e := evm.Event{Seq: uint64(len(w.actions) + 1), DecisionHash: hash, In: in}
	from, to := usdgToken, token
	switch side {
	case "sweep":
		e.Kind, e.Out = evm.Swept, scale(in, pow10(12), big.NewInt(1))
	case "redeem":
		e.Kind, e.Out, from, to = evm.Redeemed, scale(in, big.NewInt(1), pow10(12)), to, from
	default:
		s := w.stocks[string(rune('A'+token[1]))]
		e.Kind, e.Token, e.Out, e.Counted = evm.Bought, token, s.quote(side == "buy", in), in
		if side == "sell" {
			e.Kind, e.Counted, from, to = evm.Sold, e.Out, to, from
		}
	}
	w.credit(from, new(big.Int).Neg(in))
	w.credit(to, e.Out)
	if w.balance(from).Sign() < 0 {
		w.t.Fatalf("a %s spent more than the desk held", side)
	}
	w.actions, w.actionTimes, w.head = append(w.actions, e), append(w.actionTimes, w.now), evm.NextHead(w.head, e.Seq, hash)
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// expect runs a look and holds its records to these summaries.
func (w *world) expect(want ...string) []canon.Value {
	w.t.Helper()
	made := w.look()
	var got []string
	for _, r := range made {
		got = append(got, summary(r))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		w.t.Fatalf("got  %q\nwant %q", got, want)
	}
	return made
}

// summary is a record's outcome, its move and its codes.
func summary(r canon.Value) string {
	text := r.Get("outcome").Str()
	if c := r.Get("candidate"); !c.IsNull() {
		text += " " + c.Get("side").Str() + " " + c.Get("symbol").Str()
	}
	for _, b := range r.Get("blockers").Items() {
		text += " " + b.Get("rule").Str()
	}
	for _, reason := range r.Get("gate").Get("reasons").Items() {
		text += " gate:" + reason.Get("code").Str()
	}
	for _, code := range r.Get("serv").Get("rejectedByOurChecks").Items() {
		text += " " + code.Str()
	}
	return text
}

// want holds a member, found by its keys, to its JSON.
func want(t *testing.T, v canon.Value, json string, keys ...string) {
	t.Helper()
	for _, key := range keys {
		v = v.Get(key)
	}
	if got := string(v.Bytes()); got != json {
		t.Errorf("%v is %s, want %s", keys, got, json)
	}
}
