package site_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/chromedp/chromedp"

	"github.com/sealbook/sealbook/shared/base"
)

func (r reader) paste(text string) {
	r.t.Helper()
	r.visit("verify.html")
	r.enter("#hash", text)
	r.press("Check it")
}

func (r reader) drop(name string, data []byte) {
	r.t.Helper()
	r.visit("verify.html")
	r.choose(name, data)
}

// choose gives a file to the verifier page as it stands.
func (r reader) choose(name string, data []byte) {
	r.t.Helper()
	r.run(`document.querySelector("#results").replaceChildren()`)
	path := filepath.Join(r.t.TempDir(), name)
	must(r.t, os.WriteFile(path, data, 0o600))
	r.Do(chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{path}))
}

func (w *world) testPastedHash(t *testing.T) {
	h := newHost(t, w.export)
	h.frontPage = true
	r := newReader(t, w.browser, h.url)

	r.paste("  " + strings.ToUpper(w.wait.Snapshot) + ".json ")
	r.verdict("#snapshot", "verified")
	r.verdict("#decision", "verified")
	r.sees("#decision", "Decision "+itoa(w.wait.Seq)+" ")
	r.sees("#second-opinion", "Web Crypto"+w.wait.Snapshot, "The two agree")

	// As a terminal or an e-mail breaks it. A text field makes a space of a pasted line break.
	r.paste(w.wait.Fingerprint[:40] + " " + w.wait.Fingerprint[40:])
	r.verdict("#decision", "verified")

	r.paste("0x" + strings.Repeat("0", 64))
	r.sees("#results .notice", "no record, file or transaction with that hash")
	r.paste(w.wait.Fingerprint[:60])
	r.sees("#results .notice", "not a whole hash")

	h.edit(w.wait.snapshotFile(), func(data []byte) []byte { return append(data, '\n') })
	r.paste(w.wait.Snapshot)
	r.verdict("#snapshot", "failed")
	r.sees("#snapshot", "newline")

	// An index that leads a made-up hash to a sound record.
	h.honest()
	madeUp := w.wait.Fingerprint[:60] + "abcdef"
	h.edit(w.wait.data()+"journal/"+itoa((w.wait.Seq-1)/256)+".json", replacing(w.wait.Fingerprint, madeUp))
	r.paste(madeUp)
	r.sees("#results .notice", "the record there does not have it")
	if r.holds(`document.querySelector("[data-verdict=verified]")`) {
		t.Errorf("a made-up hash is shown as verified:\n%s", r.Text("#results"))
	}
}

func (w *world) testDroppedFile(t *testing.T) {
	r := newReader(t, w.browser, newHost(t, w.export).url)
	r.visit(w.wait.page())
	r.press("Download the record or its proof")
	proof, err := os.ReadFile(r.download("Download the proof"))
	must(t, err)
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+string(proof)+"\r\n")))
	must(t, err)
	line := w.line(t, w.trade)

	for _, c := range []struct {
		name       string
		data       []byte
		card, want string
	}{
		{"proof.json", proof, "#decision", "verified"},
		{"utf-16.json", wide, "#decision", "verified"},
		{"changed-proof.json", []byte(changeValue(string(proof))), "#decision", "failed"},
		{"saved-before-its-seal.json", []byte(`{"proof":1,"records":[` + w.line(t, w.wait) + `],"seal":null,"snapshot":null,"mandate":null}`), "#decision", "verified"},
		{"changed-mandate.json", bytes.Replace(proof, []byte("Steady four"), []byte("Steady five"), 1), "#decision", "failed"},
		{"record.json", []byte(line), "#decision", "verified"},
		{"changed-record.json", []byte(changeValue(line)), "#decision", "failed"},
		{"elsewhere.json", []byte(strings.ReplaceAll(line, w.trade.Desk, "0x"+strings.Repeat("1", 40))), "#decision", "unsealed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := reader{r.Page, t, r.site}
			r.drop(c.name, c.data)
			r.verdict(c.card, c.want)
		})
	}

	r.visit("verify.html")
	r.run(`{const dataTransfer = new DataTransfer(); dataTransfer.items.add(new File([` + quote(line) + `], "dragged.json"));
		document.querySelector(".drop").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}))}`)
	r.verdict("#decision", "verified")
	r.sees("#lookup", "The file does not name its seal")
}

func (w *world) testNamedFile(t *testing.T) {
	r := newReader(t, w.browser, newHost(t, w.export).url)
	snapshot := w.file(t, w.wait.snapshotFile())
	var record struct{ Mandate struct{ Fingerprint string } }
	must(t, json.Unmarshal([]byte(w.line(t, w.wait)), &record))
	var mandate bytes.Buffer
	must(t, json.Indent(&mandate, w.file(t, w.wait.data()+"mandates/"+record.Mandate.Fingerprint+".json"), "", "  "))

	r.visit("verify.html")
	for _, c := range []struct {
		name string
		data []byte
		is   string
	}{
		{w.wait.Snapshot + " (1).json", snapshot, "the snapshot"},
		{"renamed.json", snapshot, "the snapshot"},
		{"instructions.json", mandate.Bytes(), "the mandate"},
		{record.Mandate.Fingerprint + ".json", mandate.Bytes(), "the mandate"},
	} {
		r.choose(c.name, c.data)
		r.verdict("#decision", "verified")
		r.sees("#found", c.is)
		if first := r.all("#results section", "e.id")[0]; first != "decision" {
			t.Errorf("%s leads with #%s", c.name, first)
		}
	}

	r.choose(w.wait.Snapshot+".json", bytes.Replace(snapshot, []byte(`"v":1`), []byte(`"v":2`), 1))
	r.verdict("#results", "failed")
	r.choose("saved again.json", append(bytes.Clone(snapshot), '\n'))
	r.verdict("#results", "failed")
	r.sees("#snapshot", "newline")

	invented := []byte(`{"assets":[{"priceUsd":1,"sym":"NVDA"}],"v":1}`)
	for name, data := range map[string][]byte{base.SHA256(invented).Digits() + ".json": invented, "page.json": []byte("<!doctype html>")} {
		r.choose(name, data)
		r.awaits("#results", "names this file")
		want := map[bool]string{true: "unsealed"}[name != "page.json"]
		if got := strings.Join(r.all("[data-verdict]", "e.dataset.verdict"), " "); got != want {
			t.Errorf("%s, which no record names, is %q:\n%s", name, got, r.Text("#results"))
		}
	}
}

func (w *world) testGivenTransaction(t *testing.T) {
	h := newHost(t, w.export)
	r := newReader(t, w.browser, h.url)
	sealingTx := func(d decision) string {
		r.check(d, "verified")
		return r.Text(".walk .anchor code")
	}
	tradeTx, waitTx := sealingTx(w.trade), sealingTx(w.wait)
	r.press("Download the record or its proof")
	proof, err := os.ReadFile(r.download("Download the proof"))
	must(t, err)

	r.visit("verify.html")
	r.chooseRPC(w.rpc)
	r.press("For another site")
	gives := func(tx string, file []byte, want string) {
		t.Helper()
		r.enter("#tx", tx)
		r.choose("file.json", file)
		r.verdict("#decision", want)
	}
	wait, trade := []byte(w.line(t, w.wait)), []byte(w.line(t, w.trade))
	gives(tradeTx, proof, "verified")
	gives(waitTx, wait, "verified")

	h.remove(w.wait.data() + "head.json")
	gives(tradeTx, trade, "verified")
	gives(tradeTx, []byte(changeValue(string(trade))), "failed")
	gives(waitTx, wait, "unsealed")
	r.sees("#lookup", "sealed through later ones")
	r.enter("#site", w.live)
	gives("", wait, "verified")

	r.press("For another site")
	gives(waitTx, trade, "unsealed")
}

func (w *world) testAnotherSite(t *testing.T) {
	// The reader's own copy of the checker has no agents.
	trusted, other := newHost(t, w.export), newHost(t, w.export)
	trusted.answerAll(http.StatusNotFound, "")
	r := newReader(t, w.browser, trusted.url)

	r.paste(other.url + strings.Replace(w.trade.page(), ".html", "", 1))
	r.verdict("#decision", "verified")
	r.sees("#elsewhere", strings.Trim(strings.TrimPrefix(other.url, "http:"), "/"))
	r.paste(other.url + w.wait.snapshotFile())
	r.verdict("#decision", "verified")

	r.paste(other.url)
	r.press("Steady four")
	r.loaded("agent.html")
	r.press("Check the return")
	r.verdict("#performance", "verified")
	r.press("Audit everything")
	r.verdict("#audit", "verified")
	r.accessible()

	other.editRecord(w.trade, changeValue)
	r.enter("#outcome", w.trade.Outcome)
	r.enter("#asset", w.trade.Symbol)
	r.lists(w.where(func(d decision) bool {
		return d.Desk == w.trade.Desk && d.Outcome == w.trade.Outcome && d.Symbol == w.trade.Symbol
	}))
	r.run(`document.querySelector(` + quote(w.trade.entry()+" a") + `).click()`)
	r.verdict("#decision", "failed")
	for _, request := range r.Requests() {
		if strings.HasPrefix(request.URL, other.url) && !strings.HasPrefix(request.URL, other.url+"data/") {
			t.Errorf("the page took %s from the other site", request.URL)
		}
	}

	other.answerAll(http.StatusOK, "no CORS")
	r.paste(other.url + w.trade.page())
	r.sees("#results .notice", "may not let other sites read its files")
}
