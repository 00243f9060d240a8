package rules_test

import (
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

// wander plays a seeded run of everything that can befall a desk. world.look replays each record.
// before is called ahead of each look.
func wander(t testing.TB, seed uint64, looks int, before func(w *world, look int), each func(*world, canon.Value)) {
	random := rand.NewPCG(seed, 1)
	// The generator's own output is stable across Go releases; IntN's need not be.
	pick := func(n int) int { return int(random.Uint64() % uint64(n)) }
	modes := []string{"on_its_own", "ask_first", "paper", "shadow"}
	w := newWorld(t, modes[seed%4], 3000, 2000, 1000, 500)
	w.perAction, w.daily = dollars(80), dollars(600)
	w.mandate.Limits.LargeAction = dollars(80)
	configure := func(mode string) {
		if w.setMode(mode); mode == "paper" {
			w.mandate.Vault = base.Address{}
		} else {
			w.mandate.Vault = vaultToken
		}
	}
	configure(w.mandate.Mode)
	options := []string{"ACT_NOW", "ACT_NOW", "ACT_NOW", "ACT_PART", "ACT_PART", "WAIT_REOPEN", "DECLINE", "nonsense"}
	w.advise = func(q *rules.Question) *rules.Answer { return says(options[pick(len(options))])(q) }
	if seed/4%2 == 1 {
		w.mandate.Strategy = "thesis"
		w.advise = func(q *rules.Question) *rules.Answer {
			return raw(fmt.Sprintf(`{"why":"w","targets":[{"symbol":"A","weightPct":%d},{"symbol":"B","weightPct":%d},{"symbol":"C","weightPct":%d}]}`,
				pick(70)-3, pick(50), pick(40)))(q)
		}
	}
	for look := range looks {
		s := w.stocks[string(rune('A'+pick(4)))]
		w.shift(s.Symbol, int32(pick(1601)-830))
		w.now += base.Time(pick(4)*pick(40)) * base.Minute
		w.thinking, w.paused = base.Time(pick(310))*base.Second, pick(40) == 0
		s.spot, s.feed, s.paused, s.feedAge, s.costBps = s.average, s.average, false, 0, 6
		switch pick(24) {
		case 0:
			w.credit(usdgToken, dollars(int64(pick(600))))
		case 1:
			w.balances[usdgToken] = new(big.Int).Rsh(w.balance(usdgToken), uint(pick(12)))
		case 2:
			w.trade("sell", s.Token, w.balance(s.Token), base.Hash{1})
		case 3:
			s.spot += int32(pick(300) - 150)
		case 4:
			s.feed += int32(pick(4000) - 2000)
		case 12, 13:
			s.feed += 400
		case 11:
			w.shift("A", int32(pick(3)*8000-9000))
		case 5:
			s.paused = true
		case 6:
			s.feedAge = 7 * base.Day
		case 7:
			s.costBps = 150
		case 8, 9:
			w.lift, w.pausedSince = true, w.now-base.Hour
		case 10:
			w.amend(func() {
				if pick(3) == 0 {
					configure(modes[pick(4)])
				}
				if d := w.stocks["D"].Asset; len(w.mandate.Assets) == 3 {
					w.mandate.Assets = append(w.mandate.Assets, d)
				} else {
					w.mandate.Assets = w.mandate.Assets[:3:3]
				}
			})
		}
		if w.last != nil {
			for _, request := range w.last.Requests() {
				if pick(3) > 0 {
					w.approvals = append(w.approvals, rules.Approval{Seq: request.Seq, Approved: pick(5) > 0, At: request.Expires - base.Minute, Via: "cli"})
				}
			}
		}
		before(w, look)
		for _, r := range w.look() {
			each(w, r)
		}
	}
}

// crossAt makes a run follow rules 1 until a look, and rules 2 from then on.
func crossAt(first int) func(*world, int) {
	return func(w *world, look int) {
		if w.version = 1; look >= first {
			w.version = 2
		}
	}
}

func replay(t *testing.T, w *world, body canon.Value) (*rules.Decision, string, error) {
	t.Helper()
	r, err := record.Parse(body.Bytes())
	w.must(err)
	d, found, err := rules.Replay(r, w.mandate.Bytes(), w.lastShown)
	return d, fmt.Sprint(found), err
}

func set(v canon.Value, value any, keys ...string) canon.Value {
	if len(keys) == 0 {
		return canon.Of(value)
	}
	return v.With(keys[0], set(v.Get(keys[0]), value, keys[1:]...))
}

func TestReplayNamesTheLie(t *testing.T) {
	w := newWorld(t, "on_its_own", 3000)
	honest := w.look()[0]
	for path, lie := range map[string]canon.Value{
		"outcome is":            set(honest, says("DECLINE")(nil).Raw, "serv", "raw"),
		"serv.decision.option":  set(honest, "DECLINE", "serv", "decision", "option"),
		"serv.promptHash":       set(honest, base.Hash{1}, "serv", "promptHash"),
		"serv.promptVersion":    set(honest, "target.1", "serv", "promptVersion"),
		"preview.minOut":        set(honest, "0", "preview", "minOut"),
		"candidate.amountIn":    set(honest, "100", "rules", "inputs", "desk", "perActionCapUsdg"),
		"performance.returnBps": set(honest, 900, "performance", "returnBps"),
		"snapshot.sha256":       set(honest, base.Hash{1}.Digits(), "snapshot", "sha256"),
		"snapshot.ethUsd":       set(honest, "1", "rules", "inputs", "ethUsd"),
		"rules.inputs is":       set(honest, 1, "rules", "inputs", "more"),
		"mode is":               set(honest, "shadow", "mode"),
		"mandate is null":       set(honest, nil, "mandate"),
	} {
		if _, found, err := replay(t, w, lie); err != nil || !strings.Contains(found, path) {
			t.Errorf("want a difference at %q, got %s, %v", path, found, err)
		}
	}
}

func TestReplayLeavesAloneWhatItCannotJudge(t *testing.T) {
	w := newWorld(t, "on_its_own", 3000)
	honest := w.look()[0]
	for want, body := range map[error]canon.Value{
		rules.ErrNoRules:      set(honest, nil, "rules"),
		rules.ErrUnknownRules: set(honest, rules.Newest()+1, "rules", "version"),
		rules.ErrNoMandate:    set(honest, base.Hash{1}, "mandate", "fingerprint"),
		nil:                   set(set(honest, "Other words.", "candidate", "why"), "0x"+strings.ToUpper(w.mandate.Desk.String()[2:]), "desk"),
	} {
		if _, found, err := replay(t, w, body); !errors.Is(err, want) || found != "[]" {
			t.Errorf("got %s, %v; want %v", found, err, want)
		}
	}
	if d, found, _ := replay(t, w, set(honest, "timing.9", "serv", "promptVersion")); !d.UnknownPrompt || found != "[]" {
		t.Errorf("a later prompt: unknown %v, %s", d.UnknownPrompt, found)
	}
}

func TestCarriedStateAndFactsAreHeldToTheirSources(t *testing.T) {
	w := newWorld(t, "on_its_own", 3000)
	w.look()
	first := w.replayed
	second := w.look()[0]
	if found := w.replayed.Follows(nil); len(found) == 0 {
		t.Error("state that comes from nowhere passes")
	}
	d, _, _ := replay(t, w, set(second, "1", "rules", "carried", "book", "baselineUsdg"))
	if found := fmt.Sprint(d.Follows(first)); !strings.Contains(found, "rules.carried.book.baselineUsdg") {
		t.Errorf("a false baseline: %s", found)
	}
	d, _, _ = replay(t, w, set(second, []canon.Value{}, "rules", "inputs", "traded"))
	if found, _ := d.CompareActions(w.actions); len(found) == 0 {
		t.Error("a hidden trade passes")
	}
	if _, err := d.CompareActions(nil); err == nil {
		t.Error("a missing event passes")
	}
	w.stocks["A"].spot++
	if found, _ := d.CompareFacts(w.send(d.FactCalls())); !strings.Contains(fmt.Sprint(found), "sqrtPriceX96") {
		t.Errorf("a false price: %v", found)
	}
}

// A record's inputs are whatever its writer likes, and must never crash or stall the checker.
func FuzzReplay(f *testing.F) {
	for seed := range uint64(8) {
		wander(f, seed, 6, crossAt(1), func(w *world, r canon.Value) { f.Add(r.Bytes(), w.mandate.Bytes()) })
	}
	f.Fuzz(func(t *testing.T, body, mandate []byte) {
		r, err := record.Parse(body)
		if err != nil {
			return
		}
		r.Mandate = base.Keccak(mandate)
		if d, _, _ := rules.Replay(r, mandate, nil); d != nil {
			if _, err := d.CompareFacts(nil); err == nil {
				t.Error("no replies make a market")
			}
			d.FactCalls()
			d.Follows(d)
			_, _ = d.CompareActions(nil)
		}
	})
}
