package site_test

import (
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/tools/devnet"
)

// refreshes does what returning to the tab does, until the page has twice asked for a file, and so is done with once.
func (r reader) refreshes(path string) {
	r.t.Helper()
	r.run(`performance.clearResourceTimings()`)
	r.Wait(`document.dispatchEvent(new Event("visibilitychange")) &&
		performance.getEntriesByType("resource").filter(file => file.name.endsWith(` + quote(path) + `)).length >= 2`)
}

func (w *world) testFailedRefresh(t *testing.T) {
	h := newHost(t, w.export)
	r := newReader(t, w.browser, h.url)
	all := w.of(w.demo.Rebalance)
	n := len(all) - 5
	h.endAt(all[n-1])
	r.visit(w.trade.agent())
	for _, file := range []string{"journal/index.json", "journal/0.json", "summary.json", "chart.json"} {
		h.honest()
		h.fail(w.trade.data() + file)
		h.endAt(all[n])
		r.refreshes(file)
		r.sees("main", "Steady four", "Latest trade", "Claimed return")
		r.sees(all[n-1].entry(), all[n-1].Fingerprint[:8])
		h.fail("")
		n++
		r.comesBack(".pager", "of "+itoa(n))
		r.lists(all[n-20 : n])
	}

	h.editJSON("data/site.json", func(site map[string]any) { site["exportedAt"] = "2031-05-15T12:00:00Z" })
	r.comesBack("footer", "May 2031")
}

func (w *world) testChainAndOperator(t *testing.T) {
	h := newHost(t, w.export)
	r := newReader(t, w.browser, h.url)
	says := func(members map[string]any) {
		h.editJSON(w.trade.data()+"summary.json", func(summary map[string]any) {
			for name, value := range members {
				summary[name] = value
			}
		})
	}
	// Nothing in the summary takes the check away, or stands against the chain that is read after it.
	says(map[string]any{"contract": false, "version": 4, "valued": nil, "state": "paused"})
	r.visit(w.trade.agent())
	if text := r.Text("main"); strings.Contains(text, w.trade.Desk) {
		t.Errorf("the Desk's address shows without its warning:\n%s", text)
	}
	r.press("Check the return")
	r.verdict("#performance", "verified")
	r.sees(".hero", "trades by itself", "The blockchain saysIts Desk can trade")
	r.lacks(".hero", "Paused")
	r.sees("#performance .verdict", "Not proven: that this is the operator’s only Desk")
	r.sees("#people", devnet.AddressOf(w.demo.Owner).String(), "Operator, who")
	r.awaits("#remembered", "You verified record")

	says(map[string]any{"state": "closed"})
	r.comesBack(".hero", "Since then: Closed")
	r.lacks(".hero", "trades by itself", "on its own")
	r.sees("#performance", "activity since your check")

	// The site hides a desk of the same owner.
	h.remove(w.target.data() + "head.json")
	r.press("Look for its other Desks")
	hidden := `#others [data-desk="` + w.target.Desk + `"]`
	r.Click(hidden + " summary")
	r.verdict(hidden, "verified")
	r.sees(hidden, "does not show its records", "Return since")
	r.sees("#others", "key")
	r.fitsAPhone()
}

// The verifier's side of both is tested with the verifier. Here its reports are given, to see what a page makes of them.
func (w *world) testWaitAndOffer(t *testing.T) {
	r := newReader(t, w.browser, w.live)
	r.visit("index.html")
	r.run(`Promise.all(["check/run", "check/rpc", "lib/state"].map(name => import("./assets/" + name + ".js"))).then(([{Run}, {RPCChoice}, {Store}]) => {
		const page = {store: new Store({check: null}), rpc: new RPCChoice("any"), memory: {learn() {}}};
		const run = new Run(page, "check", {describe: () => ({}), async job(_, {rpc, onWaiting}) {
			if (rpc.length === 0) return {verdict: "inconclusive", summary: "", unaskedRpc: "https://rpc.example/key"};
			onWaiting({rpc: rpc[0], waited: 30, limit: 900});
			return new Promise(() => {});
		}});
		document.querySelector("main").replaceChildren(run.element);
		return run.start();
	})`)
	r.sees(".offer", "https://rpc.example/key", "could invent")
	r.press("Check through this RPC")
	r.awaits(".working", "The RPC at https://rpc.example/key is not answering")
	r.sees(".working", "waited 30 seconds of at most 15 minutes")
	if !r.holds(`sessionStorage.length === 0 && !document.querySelector("[data-verdict]")`) {
		t.Error("the offer was stored, or the old verdict stands beside the new check")
	}
}

// testOldCopy follows testTrueReturn's sale and withdrawal, of which the export knows nothing.
func (w *world) testOldCopy(t *testing.T) {
	r := newReader(t, w.browser, newHost(t, w.export).url)
	r.visit(w.trade.agent())
	r.press("Check the return")
	r.verdict("#performance", "verified")
	r.sees("#claim", "That is the claim of decision")
	r.lacks("#performance", "does not bear", "not been compared")
}
