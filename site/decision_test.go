package site_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/shared/record"
)

func (w *world) testCheckIt(t *testing.T) {
	for name, site := range map[string]string{"live": w.live, "exported": newHost(t, w.export).url} {
		t.Run(name, func(t *testing.T) {
			r := newReader(t, w.browser, site)
			r.visit(w.trade.page())
			r.sees("h1", "Decided to buy")
			r.sees("#result", "Not hashed")
			told := []string{
				"What it was worth", "Why it looked", "What it saw", "What the built-in advisor said",
				"What the limits allowed", "What happened",
			}
			if got := r.all(".story h2", "e.textContent"); !slices.Equal(got, told) {
				t.Errorf("told as %q", got)
			}

			r.press("Check it")
			r.verdict("#check", "verified")
			r.sees("h1", "Bought", w.trade.Symbol)
			r.sees("#result", "From the blockchain")
			if r.holds(`/between (.{20,40}) and \1/.test(document.querySelector("#check").textContent)`) {
				t.Errorf("a span from one time to the same:\n%s", r.Text("#check"))
			}
			r.sees(".walk", "Record "+itoa(w.trade.Seq), "Sealed by its trade")
			r.sees("#check", "What next", "the publisher’s choice", "What this proves", "What it does not prove")
			r.sees(".verdict .limit", "Not proven: that ")
			r.sees(".scope", "ask again until it likes", "publish only those that win")

			r.check(w.wait, "verified")
			if !r.holds(`[...document.querySelectorAll(".step")].every(e => e.offsetHeight > 10)`) {
				t.Error("not every step shows")
			}
			r.sees(".walk", "Record "+itoa(w.wait.Seq), "Record "+itoa(w.wait.Seq+1), "Sealed by a checkpoint")
			r.lacks("#check", "The trade is the one in the record")

			for _, request := range r.Requests() {
				if !strings.HasPrefix(request.URL, site) && strings.TrimSuffix(request.URL, "/") != w.rpc {
					t.Errorf("the page asked for %s", request.URL)
				}
			}
			r.quiet()
		})
	}
}

func (w *world) testTamperedLive(t *testing.T) {
	r := newReader(t, w.browser, w.inFrontOfLive(t, w.trade.file(), replacing(`"slippageBps":50`, `"slippageBps":51`)))
	r.check(w.trade, "failed")
	if first := r.Text(".verdict p"); !strings.HasPrefix(first, "This is not the record that was sealed") {
		t.Errorf("after Failed, it first says: %s", first)
	}
	r.awaits("#commands", "cast receipt '0x")
}

// Whatever a host does to its files, false text never stands beside "verified".
func (w *world) testDishonestHost(t *testing.T) {
	h := newHost(t, w.export)
	r := newReader(t, w.browser, h.url)
	const lie = "A sure thing"
	var summary struct {
		Mandates []struct{ Fingerprint string }
	}
	readJSON(t, filepath.Join(w.export, w.trade.data(), "summary.json"), &summary)
	withHeadline := func(line string) string { return strings.Replace(line, `"headline":"`, `"headline":"`+lie, 1) }
	// untilCheck has the host lie while the page is drawn, and tell the truth to the check.
	for _, c := range []struct {
		name       string
		about      decision
		tamper     func()
		untilCheck bool
		shows      string
		want       string
	}{
		{"one character of a trade", w.trade, func() { h.editRecord(w.trade, changeValue) }, false, "", "failed"},
		{"one character of a wait", w.wait, func() { h.editRecord(w.wait, changeValue) }, false, "", "failed"},
		{"a record to show and another to check", w.trade, func() { h.editRecord(w.trade, withHeadline) }, true, lie, "failed"},
		{"a snapshot to show and another to check", w.trade, func() {
			h.edit(w.trade.snapshotFile(), replacing(`"sym":"`, `"sym":"`+lie))
		}, true, lie, "failed"},
		{"a mandate to show and another to check", w.trade, func() {
			for _, mandate := range summary.Mandates {
				h.edit(w.trade.data()+"mandates/"+mandate.Fingerprint+".json", replacing(`"name":"`, `"name":"`+lie))
			}
		}, true, lie, "failed"},
		{"a mandate that only JSON.parse can read", w.trade, func() {
			for _, mandate := range summary.Mandates {
				h.edit(w.trade.data()+"mandates/"+mandate.Fingerprint+".json", replacing(`"paper":`, `"name":"`+lie+`","paper":`))
			}
		}, false, lie, "failed"},
		{"a key given twice, of which JSON.parse takes the last", w.trade, func() {
			h.editRecord(w.trade, func(line string) string { return strings.TrimSuffix(line, "}") + `,"mode":"` + lie + `"}` })
		}, false, lie, "failed"},
		{"a sound record in another's place", w.wait, func() {
			h.editRecord(w.wait, func(string) string { return w.line(t, w.trade) })
		}, false, "another record in its place", "failed"},
		{"parts of the wrong type", w.trade, func() {
			h.editRecord(w.trade, func(line string) string {
				return strings.NewReplacer(`"holdings":`, `"holdings":7,"h":`, `"evidence":`, `"evidence":[null],"e":`).Replace(line)
			})
		}, false, "cannot be shown", "failed"},
		{"no longer JSON", w.trade, func() {
			h.editRecord(w.trade, func(line string) string { return line[1:] })
		}, false, "cannot be shown", "failed"},
		{"the front page for a missing file", w.trade, func() {
			h.frontPage = true
			h.remove(w.trade.file())
		}, false, "missing", "inconclusive"},
		{"a true file saved with a BOM and CRLF, from a host without ranges", w.trade, func() {
			h.noRange = true
			h.edit(w.trade.file(), func(data []byte) []byte {
				return append([]byte("\ufeff"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n\r\n"))...)
			})
		}, false, "Decided to buy", "verified"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := reader{r.Page, t, r.site}
			h.honest()
			c.tamper()
			r.visit(c.about.page())
			r.sees("main", c.shows)
			if c.untilCheck {
				h.honest()
			}
			r.press("Check it")
			r.verdict("#check", c.want)
		})
	}

	t.Run("a false result gives way to the chain's", func(t *testing.T) {
		r := reader{r.Page, t, r.site}
		h.honest()
		h.edit(w.trade.data()+"results/"+itoa((w.trade.Seq-1)/256)+".json", replacing(`"amountOut":"`, `"amountOut":"987654","was":"`))
		r.visit(w.trade.page())
		r.sees("#result", "Not hashed", "987,654")
		r.press("Check it")
		r.verdict("#check", "verified")
		if text := r.Text("#result"); strings.Contains(text, "987,654") || !strings.Contains(text, "From the blockchain") {
			t.Errorf("after the check: %s", text)
		}
	})
}

func notAnRPC(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Access-Control-Allow-Headers", "*")
	_, _ = w.Write([]byte("not an RPC"))
}

func (w *world) testFourVerdicts(t *testing.T) {
	h := newHost(t, w.export)
	r := newReader(t, w.browser, h.url)
	looks := map[string]bool{}
	look := func() {
		t.Helper()
		r.sees(".next", "What next: ")
		r.accessible()
		looks[r.all(".verdict", "getComputedStyle(e).backgroundColor + e.querySelector('path').getAttribute('d')")[0]] = true
	}
	r.check(w.unsealed, "unsealed")
	r.sees("#due", "Its seal", "due by")
	look()

	r.check(w.trade, "verified")
	r.unfold()
	look()

	// The reader's choice replaces the site's RPC, here with one on another chain.
	other := httptest.NewServer(http.HandlerFunc(notAnRPC))
	defer other.Close()
	r.visit(w.trade.page())
	r.chooseRPC(other.URL)
	r.press("Check it")
	r.verdict("#check", "inconclusive")
	r.sees("#check", other.URL+", your choice")
	look()

	r.enter("#rpc", "")
	h.editRecord(w.trade, changeValue)
	r.check(w.trade, "failed")
	look()
	if len(looks) != 4 {
		t.Errorf("the verdicts have %d looks", len(looks))
	}
}

func (w *world) testLinkOffersRPC(t *testing.T) {
	h := newHost(t, w.export)
	h.edit(w.trade.data()+"head.json", replacing(`"rpc"`, `"other"`))
	r := newReader(t, w.browser, h.url)
	r.check(w.trade, "inconclusive")
	r.visit(w.trade.page() + "&rpc=" + w.rpc)
	r.press("Check it")
	r.verdict("#check", "verified")
	r.sees("#check", w.rpc+", the publisher’s choice")
}

func (w *world) testTools(t *testing.T) {
	r := newReader(t, w.browser, newHost(t, w.export).url)
	r.check(w.wait, "verified")
	line := w.line(t, w.wait)

	r.Click("a.cite")
	r.Wait(`document.querySelector(".evidence details:target")?.open`)

	r.press("The exact bytes")
	r.Wait(`document.querySelector("#tools .hex-line")`)
	r.sees("#tools", w.wait.Fingerprint, line)

	r.press("Download the record or its proof")
	saved, err := os.ReadFile(r.download("Download this record"))
	must(t, err)
	parsed, err := record.Parse(saved)
	must(t, err)
	if parsed.Fingerprint.String() != w.wait.Fingerprint {
		t.Errorf("the saved record has the fingerprint %s", parsed.Fingerprint)
	}

	// An RPC's key is often in its path. The commands are pasted into an interactive zsh, which takes no comments.
	// Foundry is not among the test tools, so a shell function stands in for cast.
	rpc := w.rpc + "/v2/key?a=1&b=2"
	r.chooseRPC(rpc)
	r.awaits("#commands", "--rpc-url '"+rpc)
	pasted := filepath.Join(t.TempDir(), "pasted")
	const cast = `cast() { if [ "$1" = keccak ]; then printf %s "$2" | sealbook hash -; else echo "cast $*"; fi; }`
	must(t, os.WriteFile(pasted, []byte(cast+"\n"+strings.Join(r.all("#commands pre", "e.textContent"), "\n")+"\n"), 0o600))
	shell := doctest.Shell{}
	output := shell.Run(t, "sealbook verify --rpc "+w.rpc+" "+r.download("Download the proof")+" >/dev/null",
		"PS1= PS2= zsh -f -i -s +o zle +m <"+pasted)
	for _, want := range []string{"VERIFIED", w.wait.Fingerprint + " 0x", "--rpc-url " + rpc, w.wait.Snapshot + "  -"} {
		if !strings.Contains(output, want) || strings.Contains(output, "zsh: ") {
			t.Errorf("the commands did not print %q:\n%s", want, output)
		}
	}

	r.press("Edit a copy")
	r.press("Check my copy")
	r.verdict("#tools", "verified")
	r.enter("#copy", strings.Replace(line, `"WAITED"`, `"DECLINED"`, 1))
	if r.holds(`document.querySelector("#tools [data-verdict]")`) {
		t.Error("the old verdict stands beside the edited copy")
	}
	r.press("Check my copy")
	r.verdict("#tools", "failed")
	r.press("Undo my changes")
	r.press("Change one digit")
	r.verdict("#tools", "failed")
	r.verdict("#check", "verified")
}

func (w *world) testPreloading(t *testing.T) {
	const fetched = `performance.getEntriesByType("resource").some(file => file.name.includes(".wasm"))`
	r := newReader(t, w.browser, w.live)
	r.visit(w.trade.page())
	r.run(`import("./assets/check/verifier.js").then(module => module.prepareCheck(new URL(location.href), []))`)
	if r.holds(fetched) {
		t.Error("the module was fetched for a reader who saves data")
	}
	r.saveData(false)
	for _, page := range []string{w.trade.page(), w.trade.agent(), "verify.html"} {
		r.visit(page)
		r.Wait(fetched)
	}

	// What is fetched ahead for the first check is not what a later one judges.
	h := newHost(t, w.export)
	r.site = h.url
	r.visit(w.wait.page())
	r.Wait(`performance.getEntriesByType("resource").some(file => file.name.endsWith("seals/0.jsonl"))`)
	r.press("Check it")
	r.verdict("#check", "verified")
	h.editRecord(w.sealOf(t, w.wait), changeValue)
	r.press("Check it")
	r.verdict("#check", "failed")
}
