package site_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
)

// A reader is a browser tab on one site, doing what a person would.
type reader struct {
	*browsertest.Page
	t    *testing.T
	site string // ends in a slash
}

// newReader saves data, so that only a check costs the test a start of the verifier.
func newReader(t *testing.T, b *browsertest.Browser, site string) reader {
	r := reader{b.Page(t), t, site}
	r.saveData(true)
	return r
}

func (r reader) saveData(on bool) {
	r.t.Helper()
	_, err := chromedp.Call(r.Ctx, emulation.SetDataSaverOverride, emulation.SetDataSaverOverrideParams{DataSaverEnabled: &on})
	must(r.t, err)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func (r reader) visit(path string) {
	r.t.Helper()
	r.Open(r.site + path)
	r.loaded(path)
}

// loaded waits until a page whose address holds the text has drawn itself.
func (r reader) loaded(address string) {
	r.t.Helper()
	r.Wait(`location.href.includes(` + quote(address) + `) && document.querySelector("main[aria-busy=false]")`)
}

func control(label string) string {
	return `[...document.querySelectorAll("button, a, summary")].find(e => e.textContent.startsWith(` + quote(label) + `))`
}

// press clicks the button, link or fold whose text starts with label.
func (r reader) press(label string) {
	r.t.Helper()
	r.Wait(control(label))
	r.Do(chromedp.Click(chromedp.JSPath(control(label))))
}

// tabTo presses Tab until the focus is on what the selector finds, and is seen to be.
func (r reader) tabTo(selector string) {
	r.t.Helper()
	for range 150 {
		r.Do(chromedp.KeyEvent(kb.Tab))
		if r.holds(`document.activeElement.matches(` + quote(selector) + `)`) {
			if !r.holds(`getComputedStyle(document.activeElement).outlineStyle !== "none"`) {
				r.t.Errorf("the focus on %s is invisible", selector)
			}
			return
		}
	}
	r.t.Fatalf("Tab never reaches %s", selector)
}

func (r reader) keys(keys string) {
	r.t.Helper()
	r.Do(chromedp.KeyEvent(keys))
}

func (r reader) enter(selector, text string) {
	r.t.Helper()
	r.run(`{const field = document.querySelector(` + quote(selector) + `); field.value = ` + quote(text) + `;
		for (const name of ["input", "change"]) field.dispatchEvent(new Event(name, {bubbles: true}))}`)
}

func (r reader) run(script string) {
	r.t.Helper()
	browsertest.Eval[chromedp.Void](r.Page, script)
}

func (r reader) holds(expression string) bool {
	r.t.Helper()
	return browsertest.Eval[bool](r.Page, "Boolean("+expression+")")
}

// all gives a JavaScript expression in e for each element that the selector finds.
func (r reader) all(selector, expression string) []string {
	r.t.Helper()
	return browsertest.Eval[[]string](r.Page, `[...document.querySelectorAll(`+quote(selector)+`)].map(e => String(`+expression+`))`)
}

// sees fails unless the text under a selector, open or folded, holds each phrase.
func (r reader) sees(selector string, phrases ...string) {
	r.t.Helper()
	r.Wait(`document.querySelector(` + quote(selector) + `)?.textContent`)
	text := strings.ReplaceAll(strings.Join(r.all(selector, "e.textContent"), "\n"), "\u00a0", " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			r.t.Errorf("%s lacks %q:\n%s", selector, phrase, text)
		}
	}
}

// lacks fails if the text under a selector, open or folded, holds any of the phrases.
func (r reader) lacks(selector string, phrases ...string) {
	r.t.Helper()
	text := strings.ReplaceAll(strings.Join(r.all(selector, "e.textContent"), "\n"), "\u00a0", " ")
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			r.t.Errorf("%s has %q:\n%s", selector, phrase, text)
		}
	}
}

// awaits waits until the text under a selector holds a phrase.
func (r reader) awaits(selector, phrase string) {
	r.t.Helper()
	r.Wait(`document.querySelector(` + quote(selector) + `)?.textContent.includes(` + quote(phrase) + `)`)
}

// comesBack does what returning to the tab does, until the page has caught up and shows a phrase.
func (r reader) comesBack(selector, phrase string) {
	r.t.Helper()
	r.Wait(`document.dispatchEvent(new Event("visibilitychange")) &&
		document.querySelector(` + quote(selector) + `)?.textContent.includes(` + quote(phrase) + `)`)
}

// verdict waits for the check under a selector to end, and fails unless it ends as wanted. "" is no verdict.
func (r reader) verdict(selector, want string) {
	r.t.Helper()
	r.Wait(`document.querySelector(` + quote(selector+" :is([data-verdict], .run .notice.bad)") + `)`)
	if got := strings.Join(r.all(selector+" [data-verdict]", "e.dataset.verdict"), " "); got != want {
		r.t.Fatalf("verdict %q, want %q:\n%s", got, want, r.Text(selector))
	}
}

func (r reader) check(d decision, want string) {
	r.t.Helper()
	r.visit(d.page())
	r.press("Check it")
	r.verdict("#check", want)
}

func (r reader) chooseRPC(url string) {
	r.t.Helper()
	r.press("Choose the RPC")
	r.enter("[id$=rpc]", url)
}

// download presses a button and gives the path of the file that the browser saves.
func (r reader) download(label string) string {
	r.t.Helper()
	dir := r.t.TempDir()
	_, err := chromedp.CallBrowser(r.Ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir,
		BrowserContextID: chromedp.FromContext(r.Ctx).BrowserContextID,
	})
	must(r.t, err)
	r.press(label)
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(40 * time.Millisecond) {
		files, _ := os.ReadDir(dir)
		if len(files) == 1 && !strings.HasSuffix(files[0].Name(), ".crdownload") && !strings.HasPrefix(files[0].Name(), ".") {
			return filepath.Join(dir, files[0].Name())
		}
	}
	r.t.Fatalf("%s saved no file", label)
	return ""
}

func (r reader) screen(width int64, scheme string) {
	r.t.Helper()
	r.Do(chromedp.EmulateViewport(width, 800))
	_, err := chromedp.Call(r.Ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	must(r.t, err)
}

func (r reader) unfold() {
	r.t.Helper()
	// Some folds come after the rest of the page.
	r.Wait(`[...document.querySelectorAll("details")].every(fold => fold.open = true) &&
		[...document.querySelectorAll(".fold-body")].every(e => e.textContent && e.textContent !== "Loading…")`)
}

func (r reader) fitsAPhone() {
	r.t.Helper()
	r.screen(360, "light")
	wide := browsertest.Eval[[]string](r.Page, `[...document.querySelectorAll("html, body *:not(svg *, .unseen, .unseen *, .skip-link, input)")]
		.filter(e => e.checkVisibility() && (e.getBoundingClientRect().right > 360.5 ||
			e.scrollWidth > e.clientWidth + 1 && (e.tagName === "HTML" || /auto|scroll/.test(getComputedStyle(e).overflowX))))
		.map(e => e.tagName + "." + e.className)`)
	if len(wide) > 0 {
		r.t.Errorf("wider than 360 px: %q", wide)
	}
}

// accessible runs axe-core on the page as it stands: whole on a light phone, and for contrast on a dark desktop.
func (r reader) accessible() {
	r.t.Helper()
	r.Inject("axe-core/axe.min.js")
	axe := func(options string) {
		r.t.Helper()
		for _, finding := range browsertest.Eval[[]string](r.Page, `axe.run({preload: false, resultTypes: ["violations"], `+options+`})
			.then(found => found.violations.map(v => v.impact + " " + v.id + ": " + v.nodes.map(n => n.target + " " + n.failureSummary).join("; ")))`) {
			r.t.Errorf("axe-core: %s", finding)
		}
	}
	r.fitsAPhone()
	axe("")
	r.screen(1280, "dark")
	axe(`runOnly: ["color-contrast"]`)
}

// quiet fails if the console holds an error other than a file that is allowed to be missing.
func (r reader) quiet() {
	r.t.Helper()
	for _, message := range r.Errors() {
		if optional := strings.Contains(message, "/find/") || strings.Contains(message, "/results/"); !optional {
			r.t.Errorf("console: %s", message)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func itoa(n int) string { return strconv.Itoa(n) }
