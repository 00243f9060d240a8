package site_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
)

// lists waits until the journal shows these decisions, which are given oldest first.
func (r reader) lists(want []decision) {
	r.t.Helper()
	var seqs []string
	for _, d := range slices.Backward(want) {
		seqs = append(seqs, itoa(d.Seq))
	}
	r.Wait(`[...document.querySelectorAll("#entries .entry")].map(e => e.dataset.seq).join() === ` + quote(strings.Join(seqs, ",")))
}

func (w *world) testKeyboardWalk(t *testing.T) {
	for name, address := range map[string]string{"live": w.live, "exported": newHost(t, w.export).url} {
		t.Run(name, func(t *testing.T) {
			r := newReader(t, w.browser, address)
			r.visit("index.html")
			r.sees("main", "Paper trading", "Built-in advisor, not an AI", "Last seal", "the operator’s word")
			r.sees("#wasm-sha256", moduleSHA256(t))
			if dated := strings.Contains(r.Text("footer"), "was exported on"); dated != (name == "exported") {
				t.Errorf("footer: %s", r.Text("footer"))
			}
			r.tabTo(`.agent-card a[href$="` + w.trade.Desk + `"]`)
			r.keys(kb.Enter)

			r.loaded("agent.html")
			r.sees("main", "Send no money here", "The operator’s figures, not checked", "Benchmark")
			r.tabTo("#performance .primary")
			r.keys(kb.Enter)
			r.verdict("#performance", "verified")
			r.tabTo(".chart")
			before := r.Text(".readout")
			r.keys(kb.Home)
			if r.Text(".readout") == before {
				t.Error("the chart does not follow the keys")
			}
			r.tabTo("#audit .primary")
			r.keys(kb.Enter)
			r.verdict("#audit", "verified")
			r.tabTo("#outcome")
			r.keys(kb.ArrowDown)
			r.Wait(`location.search.includes("outcome=ACTED") && !document.querySelector("#entries .entry:not(.acted)")`)
			r.tabTo("#entries .entry a")
			r.keys(kb.Enter)

			r.loaded("decision.html")
			r.tabTo("#check .primary")
			r.keys(" ")
			r.verdict("#check", "verified")
			r.tabTo(".evidence summary")
			r.keys(kb.Enter)
			r.Wait(`document.querySelector(".evidence details").open`)
			r.tabTo(`nav a[href="verify.html"]`)
			r.keys(kb.Enter)

			r.loaded("verify.html")
			r.tabTo("#hash")
			r.keys(w.trade.Fingerprint + kb.Enter)
			r.verdict("#decision", "verified")
			r.verdict("#snapshot", "verified")
			r.quiet()
		})
	}
}

func (w *world) testAccessible(t *testing.T) {
	r := newReader(t, w.browser, newHost(t, w.export).url)
	for _, page := range []string{"index.html", w.target.agent(), w.target.page(), w.paper.page(), "agent.html?desk=nonsense"} {
		r.visit(page)
		r.unfold()
		r.accessible()
	}
	r.visit(w.trade.agent())
	r.press("Check the return")
	r.verdict("#performance", "verified")
	r.press("Audit everything")
	r.verdict("#audit", "verified")
	r.unfold()
	r.accessible()
	r.visit("verify.html?hash=" + w.trade.Snapshot)
	r.verdict("#decision", "verified")
	r.accessible()
	r.Open(r.site + "404.html")
	r.accessible()
	r.quiet()
}

func (w *world) testJournal(t *testing.T) {
	r := newReader(t, w.browser, newHost(t, w.export).url)
	all := w.where(func(d decision) bool { return d.Desk == w.trade.Desk })
	n := len(all)
	r.visit(w.trade.agent())
	r.lists(all[n-20:])
	for _, d := range all[n-20:] {
		r.sees(`#entries .entry[data-seq="`+itoa(d.Seq)+`"] .entry-meta`, d.Fingerprint[:8], map[bool]string{true: "Listed as sealed", false: "Not sealed yet"}[d.Sealed])
	}
	r.Wait(`document.querySelector(".chart .buy") && document.querySelector(".chart .sell") && document.querySelector(".chart .benchmark").getTotalLength() > 100`)
	r.sees(".chart text", "%")
	r.press("Value")
	r.Wait(`document.querySelector(".chart text")?.textContent.endsWith("%") === false`)
	r.sees("#latest", "Latest trade", "Listed as sealed")
	feed := r.all("#feed, link[rel=alternate]", "e.href")
	if len(feed) != 2 || feed[0] != feed[1] || !browsertest.Eval[bool](r.Page, `fetch(`+quote(feed[0])+`).then(f => f.text()).then(f => f.includes("<feed"))`) {
		t.Errorf("links to the feed: %q", feed)
	}
	r.press("Older")
	r.lists(all[max(0, n-40) : n-20])
	r.press("Oldest")
	r.lists(all[:(n-1)%20+1])

	rows := readCSV(t, r.download("Download CSV"))
	if len(rows) != n {
		t.Fatalf("%d rows for %d decisions", len(rows), n)
	}
	for i, d := range all {
		if rows[i]["seq"] != itoa(d.Seq) || rows[i]["fingerprint"] != d.Fingerprint || (rows[i]["sealed"] == "true") != d.Sealed {
			t.Fatalf("row %v for %+v", rows[i], d)
		}
	}

	some := w.where(func(d decision) bool {
		return d.Desk == w.trade.Desk && d.Outcome == w.trade.Outcome && d.Symbol == w.trade.Symbol
	})
	r.enter("#outcome", w.trade.Outcome)
	r.enter("#asset", w.trade.Symbol)
	r.lists(some[max(0, len(some)-20):])
	r.Open(r.all("html", "location.href")[0])
	r.lists(some[max(0, len(some)-20):])
	if rows := readCSV(t, r.download("Download CSV")); len(rows) != len(some) {
		t.Errorf("%d filtered rows for %d decisions", len(rows), len(some))
	}
}

func (w *world) testLabels(t *testing.T) {
	r := newReader(t, w.browser, newHost(t, w.export).url)
	r.visit(w.paper.agent())
	r.sees(".hero", "Paper trading", "Built-in advisor, not an AI")
	r.sees("#performance", "Paper value", "Paper return")
	r.sees("#weights h2", "on paper")
	for _, text := range r.all("#entries .entry", "e.textContent") {
		if !strings.Contains(text, "Paper trading") {
			t.Errorf("an unlabelled paper row: %s", text)
		}
	}
	r.visit(w.paper.page())
	r.sees(".hero", "On paper, ", "Paper trading", "Built-in advisor, not an AI")
	if n := strings.Count(strings.ToLower(r.Text(".story > :last-child")), "no money moved"); n != 1 {
		t.Errorf("a paper trade says %d times that no money moved", n)
	}
}

func (w *world) testAudit(t *testing.T) {
	h := newHost(t, w.export)
	r := newReader(t, w.browser, h.url)
	h.edit(w.trade.data()+"summary.json", replacing(`"totalUsdg":"`, `"totalUsdg":"987654`))
	r.visit(w.trade.agent())
	r.run(`window.shares = []; new MutationObserver(() => shares.push(document.querySelector("progress")?.position))
		.observe(document.querySelector("#audit"), {subtree: true, attributes: true})`)
	r.press("Audit everything")
	r.verdict("#audit", "verified")
	r.Wait(`document.querySelector("#remembered").textContent`)
	r.sees("#whose-figures", "The operator’s figures")
	if !r.holds(`shares.some(share => share > 0)`) {
		t.Error("the progress bar never moved")
	}

	r.Click("#records-only")
	r.press("Audit everything")
	r.verdict("#audit", "verified")
	r.sees("#audit .verdict", "Files that they nameNot read")

	// The deep audit's statement takes this verdict's place.
	broken := httptest.NewServer(http.HandlerFunc(notAnRPC))
	defer broken.Close()
	r.enter("#return-rpc", broken.URL)
	r.press("Check the return")
	r.verdict("#performance", "inconclusive")
	r.enter("#return-rpc", "")

	// A deep audit samples unless it is told not to, and carries the statement.
	r.run(`{const post = Worker.prototype.postMessage; window.jobs = "";
		Worker.prototype.postMessage = function (...args) { jobs += JSON.stringify(args[0]); post.apply(this, args) }}`)
	r.Click("#deep")
	r.press("Audit everything")
	r.verdict("#audit", "verified")
	if !r.holds(`/sample\W+500/.test(jobs)`) {
		t.Error("the deep audit took no sample of 500")
	}
	r.awaits("#whose-figures", "Worked out from the blockchain")
	r.verdict("#performance", "verified")
	r.lacks(".stats strong", "987,654")

	h.editRecord(w.wait, changeValue)
	r.visit(w.wait.agent())
	r.press("Audit everything")
	r.verdict("#audit", "failed")
	if link := r.all("#audit .verdict a", "e.href")[0]; !strings.HasSuffix(link, w.wait.page()) {
		t.Errorf("record %d was changed, and the first fault leads to %s", w.wait.Seq, link)
	}
	r.sees("#whose-figures", "The operator’s figures")
}
