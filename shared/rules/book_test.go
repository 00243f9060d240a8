package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rules"
)

// invested has bought 350 USDG each of A and B, at no cost, and asks for no more trades.
func invested(t *testing.T, mode string) *world {
	w := newWorld(t, mode, 3500, 3500)
	w.stocks["A"].costBps, w.stocks["B"].costBps = 1, 1
	w.look()
	w.look()
	w.advise = says("DECLINE")
	return w
}

// halve is the shift that halves a price.
const halve = -6932

func (w *world) delistB() { w.amend(func() { w.mandate.Assets = w.mandate.Assets[:1:1] }) }

func wantBook(t *testing.T, r canon.Value, returnBps int, deposited, withdrawn string) {
	t.Helper()
	want(t, r, fmt.Sprint(returnBps), "performance", "returnBps")
	want(t, r, `"`+deposited+`"`, "performance", "depositedUsdg")
	want(t, r, `"`+withdrawn+`"`, "performance", "withdrawnUsdg")
}

func TestAnAssetOffTheListStaysValued(t *testing.T) {
	for _, mode := range []string{"on_its_own", "paper"} {
		w := invested(t, mode)
		w.delistB()
		wantBook(t, w.look()[0], -1, "0", "0")
		w.shift("B", halve)
		wantBook(t, w.look()[0], -1750, "0", "0")
		if !w.last.LossStopped {
			t.Errorf("%s: the loss stop did not trip", mode)
		}
		w.amend(func() { w.mandate.Assets = append(w.mandate.Assets, w.stocks["B"].Asset) })
		wantBook(t, w.look()[0], -1750, "0", "0")
	}
}

func TestDelistingHidesNoLossThatWasNotYetRecorded(t *testing.T) {
	w := invested(t, "on_its_own")
	w.shift("B", halve)
	w.delistB()
	wantBook(t, w.look()[0], -1750, "0", "0")
}

func TestAnAssetOffTheListIsForgottenOnceSold(t *testing.T) {
	w := invested(t, "on_its_own")
	w.delistB()
	w.look()
	w.trade("sell", w.stocks["B"].Token, w.balance(w.stocks["B"].Token), base.Hash{1})
	w.now += base.Day
	wantBook(t, w.look()[0], -1, "0", "0")
	w.now += base.Day
	want(t, w.look()[0], `[]`, "rules", "inputs", "unlisted")
}

func TestAnAssetOffTheListThatNoLongerAnswersKeepsItsValue(t *testing.T) {
	w := invested(t, "on_its_own")
	w.stocks["B"].silent = true
	w.delistB()
	wantBook(t, w.look()[0], -1, "0", "0")
}

func TestAVaultThatIsTurnedOffStaysValued(t *testing.T) {
	w := newWorld(t, "on_its_own", 0)
	w.mandate.Vault, w.perAction = vaultToken, dollars(50)
	w.expect("ACTED sweep VAULT")
	w.amend(func() { w.mandate.Vault = base.Address{} })
	r := w.look()[0]
	wantBook(t, r, 0, "0", "0")
	want(t, r, `"1000"`, "valuation", "totalUsdg")
}

func TestTheRealBookOutlivesASpellOnPaper(t *testing.T) {
	w := invested(t, "on_its_own")
	w.amend(func() { w.setMode("paper") })
	want(t, w.look()[0], `0`, "performance", "returnBps")
	// Meanwhile B halves and is taken off the list, and the owner sells A and pays in more.
	w.shift("B", halve)
	w.delistB()
	w.look()
	w.trade("sell", w.stocks["A"].Token, w.balance(w.stocks["A"].Token), base.Hash{1})
	w.credit(usdgToken, dollars(500))
	w.now += base.Day
	w.look()
	w.amend(func() { w.setMode("on_its_own") })
	wantBook(t, w.expect("BLOCKED_BY_LIMIT buy A loss_stop")[0], -1751, "500", "0")

	// Nor does paper lift the stop.
	w.amend(func() { w.setMode("paper") })
	w.lift = true
	w.look()
	w.amend(func() { w.setMode("on_its_own") })
	w.expect("BLOCKED_BY_LIMIT buy A loss_stop")
}

func TestAPoolOutsideTheBandDoesNotSetTheValue(t *testing.T) {
	for _, c := range []struct {
		name            string
		pool, feed      int32
		feedAge         base.Time
		returnBps       int
		source, blocker string
	}{
		{"pushed down", halve, 0, 0, -1, "pool_twap_30m_or_feed", "band"},
		{"pushed up to hide a fall", 0, halve, 0, -1750, "pool_twap_30m_or_feed", "band"},
		{"just over 8% up", 770, 0, 0, -1, "pool_twap_30m_or_feed", "band"},
		{"just under 8% up", 769, 0, 0, 279, "pool_twap_30m", ""},
		{"with a dead feed", halve, 0, 7 * base.Day, -1750, "pool_twap_30m", ""},
		{"with a feed of the wrong scale", 0, 184216, 0, -1, "pool_twap_30m", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := invested(t, "on_its_own")
			b := w.stocks["B"]
			b.spot, b.average, b.feed, b.feedAge = b.spot+c.pool, b.average+c.pool, b.feed+c.feed, c.feedAge
			w.amend(func() { w.mandate.Assets[1].TargetBps = 0 })
			r := w.look()[0]
			wantBook(t, r, c.returnBps, "0", "0")
			want(t, r, `"`+c.source+`"`, "valuation", "priceSource")
			if !strings.HasSuffix(summary(r), c.blocker) {
				t.Errorf("the sale is %s", summary(r))
			}
		})
	}
}

func TestTheChainNeverGoesBack(t *testing.T) {
	for path, rewind := range map[string]func(*world){
		"block.number":    func(w *world) { w.block = w.last.Block().Number - 1 },
		"chain.seqBefore": func(w *world) { w.actions = w.actions[:1] },
	} {
		w := invested(t, "on_its_own")
		w.now += base.Day
		honest := w.look()[0]
		rewind(w)
		reading := rules.Reading{Mandate: w.mandate, Block: evm.Header{Number: w.block, Time: w.now}, Last: w.last}
		market, err := reading.Market(w.send(reading.Calls()))
		w.must(err)
		if _, err := rules.Begin(rules.Look{Market: market, Last: w.last}); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("a step begins with a lower %s: %v", path, err)
		}
		if _, found, _ := replay(t, w, set(honest, 1, strings.Split(path, ".")...)); !strings.Contains(found, path+" is 1 but should be no lower") {
			t.Errorf("a record with a lower %s: %s", path, found)
		}
	}
}

func TestAMarketCanBeReadAsInRelease1(t *testing.T) {
	w := invested(t, "on_its_own")
	block := evm.Header{Number: w.block, Time: w.now}
	reading := rules.Reading{Mandate: w.mandate, Block: block}
	market, err := reading.Market(w.send(reading.Calls()))
	w.must(err)
	if !market.HasDesk() || market.Seq != uint64(len(w.actions)) {
		t.Errorf("the Desk has %d actions, and its market says %d", len(w.actions), market.Seq)
	}
}

func TestALookThatIsHeldBackSaysSo(t *testing.T) {
	w := thesisWorld(t, `{"symbol":"A","weightPct":10}`)
	good := w.advise
	w.advise = raw("")
	w.expect("FAILED_NO_DECISION no_answer")
	failedAt := w.now
	w.expect("WAITED advisor_backoff")
	if s := w.last.Summary(); s.Asked || s.RetryAt != failedAt+10*base.Minute {
		t.Errorf("asked: %v; the next question is at %s", s.Asked, s.RetryAt)
	}
	w.expect("FAILED_NO_DECISION no_answer")
	w.expect("WAITED advisor_backoff")
	w.expect()
	w.expect()
	w.advise = good
	w.expect("TARGET_SET", "ACTED buy A")
	w.expect("NOTHING_TO_DO")
}

// crossed is a desk that had a loss, a target and an open request under rules 1, and its first record under rules 2.
func crossed(t *testing.T) (w *world, first, lastOfRules1 canon.Value) {
	w = thesisWorld(t, `{"symbol":"A","weightPct":10},{"symbol":"B","weightPct":30}`)
	w.version, w.mandate.Limits.LargeAction = 1, dollars(200)
	w.expect("TARGET_SET", "ASKED buy B", "ACTED buy A")
	w.shift("A", -1054)
	w.credit(usdgToken, dollars(1))
	lastOfRules1 = w.expect("WAITED buy B approval_pending")[0]
	w.version = 2
	return w, w.expect("WAITED buy B approval_pending")[0], lastOfRules1
}

func TestADeskCrossesWithItsBookTargetAndRequests(t *testing.T) {
	w, first, _ := crossed(t)
	want(t, first, `2`, "rules", "version")
	wantBook(t, first, -101, "0", "0")
	want(t, first, `1`, "target", "setBy", "seq")
	w.expect()

	// It never goes back, even if asked to.
	w.version, w.approvals = 1, []rules.Approval{{Seq: 2, Approved: true, At: w.now, Via: "cli"}}
	r := w.expect("ACTED buy B")[0]
	want(t, r, `2`, "approvalOf", "decisionSeq")
	want(t, r, `2`, "rules", "version")
	if len(w.questions) != 1 || w.balance(w.stocks["B"].Token).Sign() == 0 {
		t.Errorf("%d questions, and the request was not carried out", len(w.questions))
	}
}

func TestACrossingIsHeldToWhatRules1Left(t *testing.T) {
	w, first, before := crossed(t)
	last, _, _ := replay(t, w, before)
	carried := first.Get("rules").Get("carried")
	for path, lie := range map[string]canon.Value{
		"rules.carried is":                {},
		"rules.carried.book.baselineUsdg": set(carried, "1", "book", "baselineUsdg"),
		"rules.carried.target":            carried.With("target", nil),
		"rules.carried.holds":             carried.With("holds", []canon.Value{}),
		"rules.carried.blockNumber":       carried.With("blockNumber", 0),
		"rules.carried.realBook":          carried.With("realBook", carried),
		"rules.carried.unlisted":          carried.With("unlisted", []canon.Value{canon.Object("token", base.Address{9})}),
	} {
		d, _, _ := replay(t, w, set(first, lie, "rules", "carried"))
		if found := fmt.Sprint(d.Follows(last)); !strings.Contains(found, path) {
			t.Errorf("want a difference at %s, got %s", path, found)
		}
	}
	if found := fmt.Sprint(last.Follows(w.replayed)); !strings.Contains(found, "rules.version") {
		t.Errorf("rules 1 after rules 2: %s", found)
	}
}
