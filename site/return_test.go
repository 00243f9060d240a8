package site_test

import (
	"encoding/json"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

func (w *world) asOwner(t *testing.T, desk base.Address, function string, args ...any) {
	t.Helper()
	_, err := w.demo.Chain.Send(w.demo.Owner, desk, contracts.Pack(function, args...))
	must(t, err)
}

// figure gives the number under a label of the fact sheet.
func (r reader) figure(label string) float64 {
	r.t.Helper()
	for _, stat := range r.all("#figures .stats > div", `e.querySelector("dt").textContent + "\t" + e.querySelector("strong").textContent`) {
		if name, text, _ := strings.Cut(stat, "\t"); strings.HasPrefix(name, label) {
			n, err := strconv.ParseFloat(strings.NewReplacer(",", "", "%", "", "−", "-").Replace(text), 64)
			must(r.t, err)
			return n
		}
	}
	r.t.Fatalf("no figure is labelled %q:\n%s", label, r.Text("#figures"))
	return 0
}

func (w *world) testTrueReturn(t *testing.T) {
	chain, desk := w.demo.Chain, w.demo.Rebalance
	nvda := chain.Asset("NVDA").Token
	w.asOwner(t, desk, "sell", nvda, chain.Balance(nvda, desk), big.NewInt(1), big.NewInt(chain.Now().Unix()+600), base.Keccak([]byte("by hand")))
	chain.Advance(time.Hour)
	w.asOwner(t, desk, "withdraw", chain.USDG, devnet.Dollars(700))
	chain.Advance(time.Hour)
	w.asOwner(t, desk, "pause")

	// The site knows none of that, and flatters what it does know.
	h := newHost(t, w.export)
	for _, file := range []string{"summary.json", "chart.json"} {
		h.edit(w.trade.data()+file, func(data []byte) []byte {
			return regexp.MustCompile(`"returnBps":-?\d+`).ReplaceAll(data, []byte(`"returnBps":27000`))
		})
	}
	r := newReader(t, w.browser, h.url)
	r.visit(w.trade.agent())
	if first := r.all("main button.primary", "e.textContent")[0]; first != "Check the return" {
		t.Errorf("the page leads with %q", first)
	}
	r.sees("#figures", "Claimed return+270.00%", "not checked")
	r.sees("#weights", "What it says it holds", "NVDA")
	r.press("Check the return")
	r.verdict("#performance", "verified")

	var want struct {
		ValueUsdg, GainUsdg, DepositedUsdg json.Number
		ReturnBps, MaxDrawdownBps          float64
		Entries                            []any
	}
	shell := doctest.Shell{}
	must(t, json.Unmarshal([]byte(shell.Run(t, "sealbook statement --json --rpc "+w.rpc+" "+desk.String()+" 2>/dev/null")), &want))
	number := func(n json.Number) float64 {
		f, err := n.Float64()
		must(t, err)
		return f
	}
	for label, figure := range map[string]float64{
		"Return": want.ReturnBps / 100, "Worst fall": want.MaxDrawdownBps / 100, "Value": number(want.ValueUsdg),
		"Gain": number(want.GainUsdg), "Money in": number(want.DepositedUsdg), "Money out": 700,
	} {
		if got := r.figure(label); got < figure-0.0051 || got > figure+0.0051 {
			t.Errorf("%s is %v on the page, and %v in the command's statement", label, got, figure)
		}
	}
	r.sees("#differs", "The operator claims a return of +270.00%")
	r.lacks(".verdict", "270")
	r.sees(".stats", "on an average of", "SPY")
	r.sees("#claim", "Its benchmark, not checked")
	r.sees(".returns", "The Desk’s own return", "A follower’s return")
	r.sees(".hero", "The blockchain saysPaused")
	r.lacks(".hero", "on its own", "trades by itself")
	r.sees("#weights", "From the blockchain", "AAPL")
	r.lacks("#weights", "NVDA")
	r.Wait(`["own", "benchmark", "claim", "buy", "deposit", "withdrawal", "owner"].every(kind => document.querySelector(".chart path." + kind))`)
	r.sees(".chart-head [aria-pressed=true]", "Return")
	r.unfold()
	r.sees("#figures", "September 2026", "NVDA, by the owner", "Withdrawal 700.00 USDG")

	csv, err := os.ReadFile(r.download("Download the statement"))
	must(t, err)
	if rows := strings.Count(string(csv), "\n") - 1; rows != len(want.Entries) {
		t.Errorf("%d rows for %d entries:\n%s", rows, len(want.Entries), csv)
	}

	// An RPC that cannot be read leaves the claim a claim.
	broken := httptest.NewServer(http.HandlerFunc(notAnRPC))
	defer broken.Close()
	r.enter("#return-rpc", broken.URL)
	r.press("Check the return")
	r.verdict("#performance", "inconclusive")
	r.sees("#figures", "Claimed return", "not checked")
	r.lacks("main", "From the blockchain", "The blockchain says")
}

func (w *world) testPaper(t *testing.T) {
	h := newHost(t, w.export)
	r := newReader(t, w.browser, h.url)
	asLive := replacing(`"mode":"paper"`, `"mode":"on_its_own"`)
	h.edit(w.paper.data()+"summary.json", asLive)
	r.visit(w.paper.agent())
	r.sees("#performance", "A paper return cannot be checked", "Paper return")
	r.lacks(".hero", "on its own")

	// A record that is not sealed yet can say anything, but the newest sealed one cannot.
	all := w.of(w.demo.Paper)
	newest := all[len(all)-1]
	unsealed := strings.NewReplacer(`"mode":"paper"`, `"mode":"on_its_own"`, `"seq":`+itoa(newest.Seq)+",", `"seq":`+itoa(newest.Seq+1)+",")
	h.edit(newest.file(), func(data []byte) []byte { return append(data, unsealed.Replace(w.line(t, newest))+"\n"...) })
	h.endAt(decision{Desk: newest.Desk, Seq: newest.Seq + 1})
	r.visit(w.paper.agent())
	r.sees(".hero", "The operator saysTrades on its own")
	r.press("Check the return")
	r.verdict("#performance", "verified")
	r.sees(".hero", "Sealed record", "saysPaper trading", "Since then: Trades on its own")
	r.lacks(".hero .lead", "trades by itself", "No money moves")
	r.sees("#performance", "A paper return cannot be checked", "No real money", "On paper, and not checked")
	r.lacks("#performance", "Claimed return", "Worked out from the blockchain")

	// It has just left paper mode, and claims real money. The sealed record's mode does not excuse that claim.
	h.editJSON(newest.data()+"summary.json", func(summary map[string]any) {
		summary["valued"].(map[string]any)["seq"] = newest.Seq + 1
	})
	r.visit(w.paper.agent())
	r.press("Check the return")
	r.verdict("#performance", "verified")
	r.sees(".verdict", "No real money")
	r.sees("#differs", "does not bear out", "a value of")
	r.lacks("#performance", "A paper return")
	r.sees("#weights", "Nothing.")
}

func (w *world) testStoppedDesk(t *testing.T) {
	ctx, book, desk := t.Context(), ledger.New(w.demo.DB.Pool), w.demo.Thesis
	r := newReader(t, w.browser, w.live)
	r.visit(w.target.agent())
	r.sees(".hero", "Trades on its own")

	must(t, book.SetStopped(ctx, desk, "The contract has an action that no record accounts for."))
	r.comesBack(".hero", "no record accounts for")
	r.sees(".hero", "Stopped")
	r.lacks(".hero", "on its own", "trades by itself")

	must(t, book.SetStopped(ctx, desk, ""))
	must(t, book.SetStatus(ctx, desk, ledger.Status{
		State: "closed", At: base.Time(w.demo.Chain.Now().UnixMilli()), Balances: &ledger.Balances{CashUsdg: "0", VaultUsdg: "0"},
	}))
	r.comesBack(".hero", "Closed")
	r.lacks(".hero", "on its own", "Stopped")
	if value := r.figure("Claimed value"); value != 0 {
		t.Errorf("a closed desk is worth %v", value)
	}
	r.visit("index.html")
	card := `.agent-card:has(a[href$="` + w.target.Desk + `"])`
	r.sees(card, "Closed", "value0.00")
	r.lacks(card, "on its own")
}

func (w *world) testModelAnswers(t *testing.T) {
	const reasoning = "The gap is small, <b>so</b> there is no hurry."
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		message := map[string]any{"role": "assistant", "reasoning_content": reasoning, "content": `{"option":"ACT_NOW"} {"option":"DECLINE"}`}
		_ = json.NewEncoder(w).Encode(map[string]any{"model": "vendor/small-2", "choices": []any{map[string]any{"message": message, "finish_reason": "stop"}}})
	}))
	defer provider.Close()
	desk := &w.demo.Config.Desks[0]
	desk.Model = config.Model{URL: provider.URL, Name: "router/auto", Members: `{"temperature":0.2}`}
	w.demo.Chain.Mint(w.demo.Chain.USDG, desk.Address, devnet.Dollars(4000))
	w.demo.Chain.Advance(time.Hour)
	must(t, w.demo.Look(t.Context()))

	all := decisions(t, exported(t, w.demo.DB.Pool))
	i := slices.IndexFunc(all, func(d decision) bool { return d.Outcome == "FAILED_NO_DECISION" })
	if i < 0 {
		t.Fatal("the model was not asked")
	}
	r := newReader(t, w.browser, w.live)
	r.check(all[i], "verified")
	r.sees(".story", "this answer came from vendor/small-2, when router/auto was asked for", reasoning, `"temperature": 0.2`, "more than one answer")
}
