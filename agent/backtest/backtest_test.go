package backtest_test

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/agent/backtest"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

var firstDay, lastDay = base.Date(2026, 9, 30), base.Date(2026, 10, 2)

// A world is a chain with three days of prices, through which two desks have traded on paper.
type world struct {
	chain  *devnet.Chain
	config *config.Config
	book   *ledger.Ledger
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newWorld(t *testing.T) *world {
	const every = 3 * time.Hour
	start := time.UnixMilli(int64(firstDay)).UTC()
	chain := devnettest.Start(t, devnet.Options{Start: start.Add(-every), Still: true, Depth: 500_000})
	c := &config.Config{Path: filepath.Join(t.TempDir(), "sealbook.toml"), Chain: demo.ChainConfig(chain), Every: every}
	for _, strategy := range []string{"rebalance", "thesis"} {
		d := config.Desk{
			Name: strategy + " <b>", Address: config.NewAddress(), Mode: "paper", Strategy: strategy, Thesis: "Own what rises.",
			Limits: record.DefaultLimits(), Assets: append([]record.Asset(nil), c.Chain.Assets...),
			Deposit: devnet.Dollars(10_000), PerActionCap: devnet.Dollars(1500), DailyCap: devnet.Dollars(5000),
		}
		for i := range d.Assets {
			if strategy == "rebalance" {
				d.Assets[i].TargetBps = []int64{3000, 2000, 2000, 1000}[i]
			}
		}
		c.Desks = append(c.Desks, d)
	}
	db := pgtest.New(t).Pool
	settings := must(agent.Configure(c, nil))
	settings.Now = func() base.Time { return base.Time(chain.Now().UnixMilli()) }
	live := must(agent.New(t.Context(), db, settings))

	// Prices move an hour before a look. The feeds' own oddities must change nothing.
	moves := map[int]map[string]float64{7: {"NVDA": 1.3}, 11: {"SPY": 0.8, "AAPL": 1.02}, 15: {"NVDA": 0.9}, 19: {"MSFT": 1.5}}
	for look := range 24 {
		at := start.Add(time.Duration(look) * every)
		chain.AdvanceTo(at.Add(-time.Hour))
		for symbol, factor := range moves[look] {
			chain.SetPrice(symbol, chain.Price(symbol)*factor)
		}
		if look == 9 {
			chain.NextFeedPhase("NVDA")
			right := big.NewInt(int64(math.Round(chain.Price("SPY") * 1e8)))
			chain.SetFeed("SPY", right.Mul(right, big.NewInt(1e8)), chain.Now())
			chain.AdvanceTo(at.Add(-time.Minute))
			chain.SetPrice("SPY", chain.Price("SPY"))
		}
		chain.AdvanceTo(at)
		for _, d := range c.Desks {
			if err := live.Look(t.Context(), d.Address, settings.Now()); err != nil {
				t.Fatal(err)
			}
		}
	}
	chain.Advance(every + time.Hour)
	return &world{chain, c, ledger.New(db)}
}

func (w *world) prepare(t *testing.T, desk config.Desk, from, to base.Time) (*backtest.Backtest, error) {
	return backtest.Prepare(t.Context(), w.config, &desk, backtest.Options{
		From: from, To: to, Progress: func(_, _ int64) {}, Note: func(string) {},
	})
}

func (w *world) run(t *testing.T, desk config.Desk, from, to base.Time) *backtest.Report {
	return must(must(w.prepare(t, desk, from, to)).Run(t.Context()))
}

func text(r *backtest.Report) string { return string(must(json.Marshal(r))) }

func near(t *testing.T, what string, got, want, within int64) {
	t.Helper()
	if got < want-within || got > want+within {
		t.Errorf("%s is %d, not %d", what, got, want)
	}
}

func TestBacktest(t *testing.T) {
	w := newWorld(t)
	rebalance, thesis := w.config.Desks[0], w.config.Desks[1]

	t.Run("agrees with a paper run on real pools", func(t *testing.T) {
		for _, desk := range w.config.Desks {
			got, trades, questions, capped := w.run(t, desk, firstDay, 0), 0, 0, 0
			var last canon.Value
			for _, r := range must(w.book.Records(t.Context(), desk.Address, 1, 1000)) {
				last = r.Value()
				if last.Get("outcome").Str() == "WOULD_HAVE_ACTED" {
					trades++
				}
				if !last.Get("serv").IsNull() {
					questions++
				}
				if last.Get("outcome").Str() == "BLOCKED_BY_LIMIT" && strings.Contains(string(last.Get("blockers").Bytes()), `"daily_cap"`) {
					capped++
				}
			}
			if got.Trades != trades || trades < 7 || got.Questions != questions || got.Limits["daily_cap"] != capped {
				t.Errorf("on paper there were %d trades, %d questions and %d stops at the cap, but: %s", trades, questions, capped, text(got))
			}
			paper := func(name string) int64 { n, _ := last.Get("performance").Get(name).Int(); return n }
			// The last record is valued before its own trade, and at whole ticks.
			near(t, desk.Strategy+"'s return", got.ReturnBps, paper("returnBps"), 5)
			near(t, desk.Strategy+"'s benchmark", got.BenchmarkReturnBps, paper("benchmarkReturnBps"), 2)
		}
	})

	t.Run("figures", func(t *testing.T) {
		got := w.run(t, rebalance, firstDay, 0)
		// SPY -20%, NVDA +17%, AAPL +2% and MSFT +50%, from pools of 500,000 USDG.
		near(t, "the benchmark", got.BenchmarkReturnBps, 1225, 1)
		hold := 2000.0
		for i, growth := range []float64{0.8, 1.17, 1.02, 1.5} {
			asset := rebalance.Assets[i]
			paid := float64(asset.TargetBps) * (1 - float64(asset.FeeTier)/1e6)
			hold += growth * paid * 500_000 / (500_000 + paid)
		}
		near(t, "buying once", got.HoldReturnBps, int64(hold)-10_000, 1)
		if got.From != "2026-09-30" || got.To != "2026-10-02" || len(got.Months) != 2 || got.Months[0].Trades+got.Months[1].Trades != got.Trades {
			t.Errorf("the period or its months are wrong: %s", text(got))
		}
		compounded := (10_000+got.Months[0].ReturnBps)*(10_000+got.Months[1].ReturnBps)/10_000 - 10_000
		near(t, "the months together", compounded, got.ReturnBps, 2)
	})

	t.Run("no look sees a later answer", func(t *testing.T) {
		early := w.run(t, thesis, firstDay, firstDay)
		if whole := w.run(t, thesis, firstDay, lastDay); early.Months[0] != whole.Months[0] {
			t.Errorf("September is %+v alone, and %+v with October", early.Months[0], whole.Months[0])
		}
	})

	t.Run("periods", func(t *testing.T) {
		if got := w.run(t, rebalance, 0, 0); got.From != "2026-09-26" {
			t.Errorf("the first look after the feeds begin is on 2026-09-26, and the backtest on %s", got.From)
		}
		if got := w.run(t, rebalance, lastDay, lastDay+9*base.Day); got.To != "2026-10-03" {
			t.Errorf("the chain ends on 2026-10-03, and the backtest on %s", got.To)
		}
		for _, period := range [][2]base.Time{{base.Date(2026, 9, 24), 0}, {lastDay, firstDay}, {lastDay + 9*base.Day, 0}} {
			_, err := w.prepare(t, rebalance, period[0], period[1])
			if _, refused := errors.AsType[backtest.PeriodError](err); !refused {
				t.Errorf("%s: %v", period, err)
			}
		}
	})

	t.Run("the loss stop holds to the end", func(t *testing.T) {
		timid := rebalance
		timid.Limits.LossStopBps = 50
		got := w.run(t, timid, firstDay, lastDay)
		if got.LossStoppedAt == nil || got.Limits["loss_stop"] == 0 {
			t.Errorf("no stop: %s", text(got))
		}
	})

	t.Run("a model is paid once for each question", func(t *testing.T) {
		var calls, down atomic.Int64
		model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if down.Load() == 1 {
				w.WriteHeader(http.StatusPaymentRequired)
				return
			}
			calls.Add(1)
			w.Header().Set("Content-Type", "application/json")
			answer := must(json.Marshal(`{"targets":[{"symbol":"MSFT","weightPct":60}],"why":"So."}`))
			io.WriteString(w, `{"choices":[{"finish_reason":"stop","message":{"content":`+string(answer)+`}}]}`)
		}))
		defer model.Close()
		asking := thesis
		asking.Model = config.Model{URL: model.URL, Name: "stand-in"}
		b := must(w.prepare(t, asking, firstDay, lastDay))
		expected := must(b.Run(t.Context())).Questions
		down.Store(1)
		if _, err := b.AskModel(t.Context()); err == nil || !strings.Contains(err.Error(), "402") {
			t.Errorf("a model that is down gives %v", err)
		}
		down.Store(0)
		first, second := must(b.AskModel(t.Context())), must(b.AskModel(t.Context()))
		if calls.Load() != int64(expected) || text(first) != text(second) || first.Cuts["max_weight"] != expected {
			t.Errorf("%d calls for %d questions:\n%s\n%s", calls.Load(), expected, text(first), text(second))
		}
	})

	t.Run("the page needs no other file", func(t *testing.T) {
		page := must(w.run(t, rebalance, firstDay, lastDay).HTML())
		path := filepath.Join(t.TempDir(), "report.html")
		if err := os.WriteFile(path, page, 0o600); err != nil {
			t.Fatal(err)
		}
		p := browsertest.New(t).Page(t)
		p.Open("file://" + path)
		p.Wait(`document.querySelector(".chart path.own") && document.querySelector(".chart .mark.sell")`)
		shown := p.Text("main")
		for _, want := range []string{"rebalance <b>", "This is a simulation", "weekend", "Benchmark +12.25%", "daily_cap"} {
			if !strings.Contains(shown, want) {
				t.Errorf("the page lacks %q:\n%s", want, shown)
			}
		}
		if errs := p.Errors(); len(errs) > 0 {
			t.Error(errs)
		}
	})

	t.Run("the cache", func(t *testing.T) {
		before := text(w.run(t, rebalance, firstDay, 0))
		w.chain.SetPrice("SPY", 1)
		if again := text(w.run(t, rebalance, firstDay, 0)); again != before {
			t.Errorf("a second run differs:\n%s\n%s", before, again)
		}
		w.chain.Advance(24 * time.Hour)
		extended := text(w.run(t, rebalance, firstDay, 0))
		for _, file := range must(filepath.Glob(filepath.Join(filepath.Dir(w.config.Path), "sealbook-cache", "*.json"))) {
			os.WriteFile(file, []byte(`{"Prices":[{}],"Through":"2030-01-01T00:00:00Z"}`), 0o600)
		}
		if afresh := text(w.run(t, rebalance, firstDay, 0)); afresh != extended || afresh == before {
			t.Errorf("a cache that was added to differs from one that was made again:\n%s\n%s", extended, afresh)
		}
		closed := httptest.NewServer(nil)
		closed.Close()
		w.config.Chain.RPC = closed.URL
		if offline := text(w.run(t, rebalance, firstDay, lastDay+base.Day)); offline != extended {
			t.Errorf("without an RPC:\n%s\n%s", extended, offline)
		}
	})
}
