package site_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
)

func (d decision) entry() string { return `#entries .entry[data-seq="` + itoa(d.Seq) + `"]` }

func (w *world) testJournalWords(t *testing.T) {
	h := newHost(t, w.export)
	r := newReader(t, w.browser, h.url)
	deposit := w.where(func(d decision) bool { return d.Outcome == "NOTHING_TO_DO" && d.FlowUsdg == "5" })[0]
	r.visit(deposit.agent())
	r.sees(deposit.entry(), "Noted a deposit of 5.00 USDG")
	r.visit(deposit.page())
	r.sees("h1", "Noted a deposit of 5.00 USDG")

	h.editJSON(w.trade.data()+"journal/0.json", func(journal map[string]any) {
		row := journal["rows"].([]any)[w.trade.Seq-1].(map[string]any)
		row["traded"], row["status"] = false, "reverted"
	})
	// All of the chart within one minute, and at one value.
	h.editJSON(w.trade.data()+"chart.json", func(chart map[string]any) {
		point := func(at string) any { return map[string]any{"seq": 1, "at": at, "valueUsdg": "1000", "returnBps": 0} }
		chart["points"] = []any{point("2026-09-22T13:00:01Z"), point("2026-09-22T13:00:40Z")}
	})
	h.endAt(w.trade)
	r.visit(w.trade.agent())
	r.sees(w.trade.entry()+":not(.acted)", "Tried and failed to buy")
	r.Wait(`document.querySelector(".chart svg")`)
	labels := r.all(".chart text", "e.textContent")
	if len(slices.Compact(slices.Sorted(slices.Values(labels)))) != len(labels) {
		t.Errorf("the axes read %q", labels)
	}

	// A record's own valuation is from before its trade.
	h.honest()
	h.editJSON(w.trade.data()+"summary.json", func(summary map[string]any) {
		bought := map[string]any{"symbol": "JUST-BOUGHT", "valueUsdg": "100", "weightBps": 10_000, "targetBps": 10_000}
		summary["held"] = map[string]any{"at": summary["lastAt"], "valuation": map[string]any{"totalUsdg": "100", "cashUsdg": "0", "vaultUsdg": "0", "holdings": []any{bought}}}
	})
	r.visit(w.trade.agent())
	r.sees("#weights", "JUST-BOUGHT100.00")

	for _, d := range []decision{w.trade, w.target} {
		h.editJSON(d.data()+"summary.json", func(summary map[string]any) { summary["name"] = "main" })
	}
	r.visit("index.html")
	if names := r.all(".agent-card h3", "e.textContent"); len(slices.Compact(slices.Clone(names))) != len(names) {
		t.Errorf("the cards are named %q", names)
	}
}

func (w *world) testReadersPlace(t *testing.T) {
	h := newHost(t, w.export)
	r := newReader(t, w.browser, h.url)
	all := w.of(w.demo.Rebalance)
	n := len(all)

	h.endAt(all[n-6])
	r.visit(all[n-5].page())
	r.sees("h1", "No such record")
	h.endAt(all[n-5])
	r.comesBack(".hero", "Decision "+itoa(n-4))
	r.lacks(".crumbs", "Later")
	h.endAt(all[n-4])
	r.comesBack(".crumbs", "Later")

	r.visit(w.trade.agent())
	h.endAt(all[n-3])
	r.comesBack(".pager", "of "+itoa(n-2))
	r.lists(all[n-22 : n-2])

	// Further down, newer records do not move what the reader is reading.
	r.press("Older")
	older := all[max(0, n-42) : n-22]
	r.lists(older)
	h.endAt(all[n-2])
	r.comesBack(".pager", "of "+itoa(n-1))
	r.lists(older)

	// With a listener for unload, the browser draws the page anew on the way back.
	link := `document.querySelector(` + quote(older[len(older)-3].entry()+" a") + `)`
	top := func() float64 { return browsertest.Eval[float64](r.Page, link+`.getBoundingClientRect().top`) }
	r.run(`addEventListener("unload", () => {}); ` + link + `.scrollIntoView({block: "center"})`)
	before := top()
	r.run(link + `.click()`)
	r.loaded("decision.html")
	h.honest()
	r.run(`history.back()`)
	r.loaded("agent.html")
	r.lists(older)
	r.Wait(`document.querySelector(".chart svg")`)
	if after := top(); math.Abs(after-before) > 2 {
		t.Errorf("the entry stood %v px from the top, and after Back %v", before, after)
	}
}

func (w *world) testNotFound(t *testing.T) {
	for _, site := range []string{w.live, newHost(t, w.export).url} {
		r := newReader(t, w.browser, site)
		r.Open(site + "data/no/such/page")
		r.Wait(`getComputedStyle(document.querySelector(".button")).borderRadius === "8px"`)
		if home := r.all(".button", "e.href")[0]; home != site+"index.html" {
			t.Errorf("the way home from %s is %s", site, home)
		}
	}
}

func (w *world) testEmbed(t *testing.T) {
	r := newReader(t, w.browser, w.live)
	r.visit("index.html")
	says := func(d decision) string {
		return browsertest.Eval[string](r.Page, `import("./verifier/sealbook-check.js").then(async () => {
			const element = document.body.appendChild(document.createElement("sealbook-check"));
			element.src = `+quote(d.page())+`;
			await element.check();
			return element.shadowRoot.textContent;
		})`)
	}
	if text := says(w.trade); !strings.Contains(text, "Verified") || !strings.Contains(text, "Not proven: that") || !strings.Contains(text, " 2026, ") || strings.Contains(text, "2026-09-") {
		t.Errorf("of a trade, the embed says: %s", text)
	}
	if text := says(w.unsealed); !strings.Contains(text, " due by 25 Sep") || strings.Contains(text, "2026-09-") {
		t.Errorf("of an unsealed record, the embed says: %s", text)
	}
}
