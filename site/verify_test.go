package site_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/chromedp/chromedp"
)

func (r reader) paste(text string) {
	r.t.Helper()
	r.visit("verify.html")
	r.enter("#hash", text)
	r.press("Check it")
}

func (r reader) drop(name string, data []byte) {
	r.t.Helper()
	path := filepath.Join(r.t.TempDir(), name)
	must(r.t, os.WriteFile(path, data, 0o600))
	r.visit("verify.html")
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

	r.paste("0x" + strings.Repeat("0", 64))
	r.sees("#results .notice", "no record or snapshot with that hash")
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
	r.verdict("#decision", "")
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
	snapshot, err := os.ReadFile(filepath.Join(w.export, w.wait.snapshotFile()))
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
		{"record.json", []byte(line), "#decision", "verified"},
		{"changed-record.json", []byte(changeValue(line)), "#decision", "failed"},
		{"elsewhere.json", []byte(strings.ReplaceAll(line, w.trade.Desk, "0x"+strings.Repeat("1", 40))), "#decision", "unsealed"},
		{w.wait.Snapshot + " (1).json", snapshot, "#snapshot", "verified"},
		{w.wait.Snapshot + ".json", bytes.Replace(snapshot, []byte(`"v":1`), []byte(`"v":2`), 1), "#snapshot", "failed"},
		{"page.json", []byte("<!doctype html><h1>Not found</h1>"), "#decision", ""},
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
}
