package rules_test

import (
	"math/big"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/calendar"
	"github.com/sealbook/sealbook/shared/rules"
)

func TestSellsFirstThenLargerDriftThreeALook(t *testing.T) {
	w := newWorld(t, "on_its_own", 1000, 2000, 3000, 500, 1500)
	w.give("D", 3)
	w.expect("ACTED sell D", "ACTED buy C", "ACTED buy B")
	w.expect("ACTED buy E", "ACTED buy A")
	w.expect("NOTHING_TO_DO")
	w.expect()
}

func TestNoDayPassesWithoutARecord(t *testing.T) {
	w := newWorld(t, "on_its_own", 0)
	records := 0
	for range 3 * 288 {
		records += len(w.look())
	}
	if records != 4 {
		t.Errorf("%d records in three idle days, want the first and one at each midnight", records)
	}
	w.pausedSince, w.now = w.now, w.now+base.Hour
	if w.expect("NOTHING_TO_DO")[0].Get("wake").Get("pausedSince").IsNull() {
		t.Error("the record does not show the pause")
	}
}

func TestThresholdFollowsTheRoundTrip(t *testing.T) {
	w := newWorld(t, "on_its_own", 300, 450, 301)
	w.mandate.Assets[1].FeeTier, w.stocks["B"].FeeTier = 10000, 10000
	want(t, w.expect("ACTED buy C")[0], `300`, "need", "thresholdBps")
}

func TestSizing(t *testing.T) {
	t.Run("the caps", func(t *testing.T) {
		w := newWorld(t, "on_its_own", 3000, 3000, 3000)
		w.perAction, w.daily = dollars(100), dollars(150)
		made := w.expect("ACTED buy A", "ACTED buy B", "BLOCKED_BY_LIMIT buy C daily_cap")
		want(t, made[0], `true`, "need", "limitedByPerActionLimit")
		want(t, made[0], `"100"`, "preview", "amountIn")
		want(t, made[1], `"50"`, "preview", "amountIn")
	})
	t.Run("a sale stays 2% under the cap at the dearer price", func(t *testing.T) {
		w := newWorld(t, "on_its_own", 0)
		w.give("A", 50)
		w.stocks["A"].feed += 200
		want(t, w.expect("ACTED sell A")[0], `"489.999999"`, "gate", "countedUsdg")
	})
	t.Run("the cash floor", func(t *testing.T) {
		w := newWorld(t, "on_its_own", 3500, 3500)
		w.give("B", 60)
		w.stocks["B"].paused = true
		w.expect("BLOCKED_BY_LIMIT sell B token_paused", "ACTED buy A")
		if cash := w.balance(usdgToken); cash.Cmp(dollars(700)) < 0 || cash.Cmp(dollars(701)) > 0 {
			t.Errorf("cash is %v, want the floor of a tenth of 7,000", cash)
		}
	})
	t.Run("a part", func(t *testing.T) {
		w := newWorld(t, "on_its_own", 3000)
		w.advise = says("ACT_PART")
		want(t, w.expect("ACTED_IN_PART buy A")[0], `"150"`, "preview", "amountIn")
		w.expect()
		w.expect("ACTED_IN_PART buy A")
	})
}

func TestBlockersAskNobodyAndAreRecordedOnce(t *testing.T) {
	for code, arrange := range map[string]func(*world, *stock){
		"desk_paused":       func(w *world, _ *stock) { w.paused = true },
		"token_not_allowed": func(_ *world, s *stock) { s.unlisted = true },
		"token_paused":      func(_ *world, s *stock) { s.paused = true },
		"feed_dead":         func(_ *world, s *stock) { s.feedAge = 6*base.Day + base.Second },
		"band":              func(_ *world, s *stock) { s.feed -= 900 },
		"spot_off_average":  func(_ *world, s *stock) { s.spot += 101 },
		"no_average":        func(_ *world, s *stock) { s.oracleSpan = 0 },
		"no_quote":          func(_ *world, s *stock) { s.costBps = -1 },
	} {
		t.Run(code, func(t *testing.T) {
			w := newWorld(t, "on_its_own", 3000)
			arrange(w, w.stocks["A"])
			w.expect("BLOCKED_BY_LIMIT buy A " + code)
			w.expect()
			if len(w.questions) > 0 {
				t.Error("the advisor was asked")
			}
		})
	}
}

func TestBlockedTokensStarveNoOther(t *testing.T) {
	w := newWorld(t, "on_its_own", 2000, 2000, 2000, 1000)
	for _, symbol := range []string{"A", "B", "C"} {
		w.stocks[symbol].paused = true
	}
	w.look()
	w.expect("ACTED buy D")
}

func TestTheGateRefusesAndItsRefusalStands(t *testing.T) {
	for code, arrange := range map[string]func(*stock){
		"cost": func(s *stock) { s.costBps = 101 },
		"gap":  func(s *stock) { s.feed -= 310 },
	} {
		w := newWorld(t, "on_its_own", 3000)
		arrange(w.stocks["A"])
		want(t, w.expect("BLOCKED_BY_LIMIT buy A gate:" + code)[0], `null`, "preview")
		w.expect()
	}
}

func TestMinOutIsTheLargerFloor(t *testing.T) {
	w := newWorld(t, "on_its_own", 3000)
	w.mandate.Limits.MaxGapBps = 1000
	w.stocks["A"].feed, w.stocks["A"].costBps = tick100-765, 50
	r := w.expect("ACTED buy A")[0]
	want(t, r, string(r.Get("gate").Get("oracleFloor").Bytes()), "preview", "minOut")
	if w.last.Order.Deadline != w.now+120*base.Second {
		t.Errorf("the deadline is %v", w.last.Order.Deadline)
	}
}

func TestAWaitStands(t *testing.T) {
	for option, outcome := range map[string]string{"WAIT_REOPEN": "WAITED", "DECLINE": "DECLINED"} {
		w := newWorld(t, "on_its_own", 3000)
		w.advise = says(option)
		w.expect(outcome + " buy A")
		w.stocks["A"].feed -= 98
		w.expect()
		w.stocks["A"].feed -= 3
		want(t, w.expect(outcome + " buy A")[0], `"gap_moved"`, "deferral", "endedBecause")

		w.now = calendar.NextOpen(w.now) + 20*base.Minute
		want(t, w.expect(outcome + " buy A earlier_decision")[0], `true`, "deferral", "stillStanding")
		want(t, w.expect(outcome + " buy A")[0], `"market_reopened"`, "deferral", "endedBecause")
		if len(w.questions) != 3 {
			t.Errorf("%d questions, want 3", len(w.questions))
		}
	}
}

func TestShadowAsksOnce(t *testing.T) {
	w := newWorld(t, "shadow", 3000)
	w.expect("WOULD_HAVE_ACTED buy A")
	for range 12 {
		w.expect()
	}
}

func TestBadAnswersMoveNothing(t *testing.T) {
	good := says("ACT_NOW")(nil).Raw
	for _, c := range []struct {
		code   string
		answer rules.Answer
	}{
		{"no_answer", rules.Answer{Error: "timed out"}},
		{"refused", rules.Answer{Raw: good, Refusal: "no"}},
		{"cut_off", rules.Answer{Raw: good, FinishReason: "length"}},
		{"malformed", rules.Answer{Raw: good[:40] + "\x00\xff"}},
		{"too_long", rules.Answer{Raw: good + strings.Repeat("📈", 1<<19)}},
	} {
		w := newWorld(t, "on_its_own", 3000, 3000)
		c.answer.Mode = "raw"
		w.advise = func(*rules.Question) *rules.Answer { return &c.answer }
		w.expect("FAILED_NO_DECISION buy A " + c.code)
		for range 48 {
			w.look()
		}
		// After 10, 20, 40 and 80 minutes.
		if len(w.questions) != 5 || len(w.actions) > 0 {
			t.Errorf("%s: %d questions in four hours, and %d trades", c.code, len(w.questions), len(w.actions))
		}
	}
}

func TestAStaleDecisionIsNotExecuted(t *testing.T) {
	w := newWorld(t, "on_its_own", 3000)
	w.thinking = 5*base.Minute + base.Second
	w.expect("NOT_EXECUTED buy A stale_block")
	w.thinking = 5 * base.Minute
	w.expect("ACTED buy A")
}

func TestApprovals(t *testing.T) {
	ask := func(t *testing.T) *world {
		w := newWorld(t, "ask_first", 3000)
		w.expect("ASKED buy A")
		w.expect()
		if open := w.last.Requests(); len(open) != 1 || open[0].Seq != 1 {
			t.Fatalf("open requests: %v", open)
		}
		return w
	}
	answer := func(w *world, yes bool) {
		w.approvals = []rules.Approval{{Seq: 1, Approved: yes, At: w.now, Via: "cli"}}
	}
	t.Run("approved, once", func(t *testing.T) {
		w := ask(t)
		answer(w, true)
		want(t, w.expect("ACTED buy A")[0], `"execution"`, "kind")
		w.expect("NOTHING_TO_DO")
	})
	t.Run("rejected, and not asked again", func(t *testing.T) {
		w := ask(t)
		answer(w, false)
		w.expect("NOT_EXECUTED buy A owner_rejected")
		w.expect()
	})
	t.Run("approved too late", func(t *testing.T) {
		w := ask(t)
		w.now += base.Hour
		answer(w, true)
		want(t, w.expect("NOT_EXECUTED buy A approval_expired")[0], `"expired"`, "approvalOf", "answer")
	})
	t.Run("approved, then the agent slept", func(t *testing.T) {
		w := ask(t)
		answer(w, true)
		w.now += 2 * base.Hour
		w.expect("NOT_EXECUTED buy A approval_stale")
	})
	t.Run("the quote worsened", func(t *testing.T) {
		w := ask(t)
		answer(w, true)
		w.shift("A", 52)
		want(t, w.expect("NOT_EXECUTED buy A quote_moved")[0], `52`, "approvalOf", "movedBps")
	})
	t.Run("the gate runs again", func(t *testing.T) {
		w := ask(t)
		answer(w, true)
		w.perAction = dollars(10)
		w.expect("BLOCKED_BY_LIMIT buy A gate:per_action_cap")
	})
	t.Run("the mandate changed", func(t *testing.T) {
		w := ask(t)
		answer(w, true)
		w.amend(func() { w.setMode("paper") })
		w.expect("NOT_EXECUTED buy A mandate_changed")
	})
	t.Run("a large action", func(t *testing.T) {
		w := newWorld(t, "on_its_own", 3000, 2000)
		w.mandate.Limits.LargeAction = dollars(300)
		want(t, w.expect("ASKED buy A", "ACTED buy B")[0], `"large_action"`, "ask")
	})
}

func TestFlowsAreNeitherGainNorLoss(t *testing.T) {
	w := newWorld(t, "on_its_own", 3000, 0)
	w.stocks["A"].costBps = 1
	w.look()
	w.advise = says("DECLINE")
	w.shift("A", 953) // a tenth
	want(t, w.look()[0], `300`, "performance", "returnBps")

	w.credit(usdgToken, dollars(-650))
	r := w.look()[0]
	want(t, r, `300`, "performance", "returnBps")
	want(t, r, `"650"`, "performance", "withdrawnUsdg")
	want(t, r, `500`, "performance", "benchmarkReturnBps")

	w.give("B", 7)
	w.credit(usdgToken, dollars(5000))
	want(t, w.look()[0], `300`, "performance", "returnBps")

	// Nor does emptying the desk wipe its record.
	w.balances = map[base.Address]*big.Int{}
	want(t, w.look()[0], `300`, "performance", "returnBps")
	w.credit(usdgToken, dollars(10))
	want(t, w.look()[0], `300`, "performance", "returnBps")
}

func TestTheOwnersTradeIsNoFlow(t *testing.T) {
	w := newWorld(t, "on_its_own", 0)
	w.look()
	w.stocks["A"].costBps = 100
	w.credit(usdgToken, dollars(99_000))
	w.trade("buy", w.stocks["A"].Token, dollars(100_000), base.Hash{1})
	r := w.look()[0]
	want(t, r, `"99000"`, "performance", "depositedUsdg")
	want(t, r, `-100`, "performance", "returnBps")
}

func TestLossStop(t *testing.T) {
	w := newWorld(t, "on_its_own", 3500, 3500)
	w.look()
	w.look()
	w.shift("A", -3600)
	w.shift("B", -3600)
	w.expect("BLOCKED_BY_LIMIT buy B loss_stop", "BLOCKED_BY_LIMIT buy A loss_stop")
	w.shift("A", 3600)
	w.shift("B", 3600)
	w.expect("NOTHING_TO_DO loss_stop")
	w.shift("A", -3600)
	w.shift("B", -3600)
	w.lift = true
	// The loss stays on the record.
	want(t, w.expect("ACTED buy B", "ACTED buy A")[0], `-2119`, "performance", "returnBps")
	if w.last.LossStopped {
		t.Error("it stopped again at once")
	}
}

func TestVault(t *testing.T) {
	w := newWorld(t, "on_its_own", 2000)
	w.mandate.Vault, w.perAction = vaultToken, dollars(50)
	w.give("A", 2)
	want(t, w.expect("ACTED buy A", "ACTED sweep VAULT")[1], `null`, "serv")
	if w.balance(usdgToken).Cmp(dollars(150)) != 0 {
		t.Errorf("it kept %v, want three caps", w.balance(usdgToken))
	}
	w.expect("NOTHING_TO_DO")
	w.balances[usdgToken] = new(big.Int)
	w.shift("A", -5000)
	w.expect("ACTED redeem VAULT", "ACTED buy A")
}

func TestPaperAndLiveNeverJoin(t *testing.T) {
	w := newWorld(t, "paper", 3000)
	w.expect("WOULD_HAVE_ACTED buy A")
	w.shift("A", 953)
	r := w.expect("NOTHING_TO_DO")[0]
	want(t, r, `"700"`, "valuation", "cashUsdg")
	want(t, r, `298`, "performance", "returnBps")
	w.amend(func() { w.setMode("on_its_own") })
	want(t, w.expect("ACTED buy A")[0], `0`, "performance", "returnBps")
}

func TestPaperKeepsTheDailyCap(t *testing.T) {
	w := newWorld(t, "paper", 3000, 3000)
	w.mandate.Paper.DailyCap = dollars(300)
	w.expect("WOULD_HAVE_ACTED buy A", "BLOCKED_BY_LIMIT buy B daily_cap")
	w.now += 23 * base.Hour
	w.expect("BLOCKED_BY_LIMIT buy B daily_cap")
	w.now += 2 * base.Hour
	w.expect("WOULD_HAVE_ACTED buy B")
}

func thesisWorld(t *testing.T, targets string) *world {
	w := newWorld(t, "on_its_own", 0, 0, 0)
	w.mandate.Strategy, w.mandate.Thesis, w.mandate.Limits.DailyTurnoverBps = "thesis", "Chips.", 10000
	w.advise = raw(`{"why":"w","targets":[` + targets + `]}`)
	return w
}

func allowed(r canon.Value) (text string) {
	for _, item := range r.Get("target").Get("allowed").Items() {
		text += string(item.Get("weightBps").Bytes()) + " "
	}
	for _, cut := range r.Get("target").Get("cuts").Items() {
		text += cut.Get("code").Str() + " "
	}
	return strings.TrimSpace(text)
}

func TestRiskLimitsCutATarget(t *testing.T) {
	const all = `{"symbol":"A","weightPct":100},{"symbol":"B","weightPct":35},{"symbol":"C","weightPct":30.009}`
	for cut, arrange := range map[string]func(*world){
		"3150 3150 2700 max_weight min_cash":          func(*world) {},
		"1575 1575 1350 max_weight min_cash turnover": func(w *world) { w.mandate.Limits.DailyTurnoverBps = 4500 },
		"497 3150 2700 max_weight min_cash impact":    func(w *world) { w.stocks["A"].liquidity = pow10(15) },
	} {
		w := thesisWorld(t, all)
		arrange(w)
		made := w.look()
		if got := allowed(made[0]); got != cut {
			t.Errorf("got %q, want %q", got, cut)
		}
		want(t, made[1], `1`, "target", "setBy", "seq")
		if len(made) != 4 || len(w.questions) != 1 || len(w.actions) != 3 {
			t.Errorf("%d records, %d questions, %d trades", len(made), len(w.questions), len(w.actions))
		}
	}
}

func TestThesisQuestions(t *testing.T) {
	w := thesisWorld(t, `{"symbol":"A","weightPct":10}`)
	w.expect("TARGET_SET", "ACTED buy A")
	for range 47 {
		w.look()
	}
	w.expect("TARGET_SET")
	shown, _ := canon.Parse(w.lastShown)
	want(t, shown, `[{"at":"2026-10-13T15:05:00.000Z","target":{"A":10,"B":0,"C":0},"why":"w"}]`, "recentDecisions")
	want(t, shown, `null`, "question")
}

func TestSnapshotFigures(t *testing.T) {
	w := newWorld(t, "on_its_own", 3000, 0)
	b := w.stocks["B"]
	b.oracleSpan, b.spot, b.liquidity = 2*base.Hour, b.spot+50, pow10(16)
	at := w.now + 5*base.Minute
	w.stored = []rules.Average{
		{Pool: b.Pool, At: at - 6*base.Hour - 15*base.Minute, Tick: b.ordered(tick100 - 100)},
		{Pool: b.Pool, At: at - base.Day - 15*base.Minute - base.Second, Tick: b.ordered(tick100)},
	}
	w.look()
	shown, _ := canon.Parse(w.questions[0].Snapshot)
	want(t, shown, `295`, "minutesToCloseIfOpen")
	// 1.0001^-230220 × 10^12, and (1 + 999.5/100,251)² - 1.
	want(t, shown.Get("assets").Items()[1], `{"changePct":{"d1":null,"d3":null,"h1":0.5,"h6":1.51},"holdingUsd":0,`+
		`"impactPctPer1000Usd":2,"poolFeePct":0.05,"priceUsd":100.5014,"sym":"B","weightPct":0}`)
}

func TestTheGapIsAgainstTheCloseWhileShut(t *testing.T) {
	w := newWorld(t, "on_its_own", 3000)
	w.now += 10 * base.Hour
	w.stocks["A"].feed -= 400
	w.stocks["A"].spot += 40
	price := w.expect("ACTED buy A")[0].Get("evidence").Items()[1]
	want(t, price, `"last_regular_close"`, "reference")
	want(t, price, `40`, "gapBps")
}
