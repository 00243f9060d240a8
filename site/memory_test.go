package site_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// rewrite has the host leave one record out, and chain those after it again, up to the last that is given.
func (w *world) rewrite(t *testing.T, h *host, all []decision, without int) {
	var file, previous string
	for _, d := range all {
		line := w.line(t, d)
		if d.Seq == without {
			continue
		} else if d.Seq > without {
			body, err := canon.Parse([]byte(line))
			must(t, err)
			line = string(body.With("seq", d.Seq-1).With("prevHash", previous).Bytes())
		}
		parsed, err := record.Parse([]byte(line))
		must(t, err)
		file, previous = file+line+"\n", parsed.Fingerprint.String()
	}
	h.edit(all[0].file(), func([]byte) []byte { return []byte(file) })
	h.endAt(all[len(all)-2])
}

// remembers waits until the browser keeps a record's fingerprint.
func (r reader) remembers(d decision) {
	r.t.Helper()
	r.Wait(`Object.values(localStorage).join().includes(` + quote(d.Fingerprint) + `)`)
}

func (w *world) testRememberedRecord(t *testing.T) {
	h := newHost(t, w.export)
	r := newReader(t, w.browser, h.url)
	d, all := w.wait, w.of(w.demo.Rebalance)
	agrees := func() {
		t.Helper()
		r.visit(d.agent())
		r.sees("#remembered", "You verified record "+itoa(d.Seq)+" ")
		if r.Text("#contradiction") != "" {
			t.Errorf("a false alarm: %s", r.Text("#contradiction"))
		}
	}
	r.check(d, "verified")
	r.remembers(d)
	r.check(all[0], "verified")
	agrees()

	h.editRecord(d, func(line string) string { return strings.Replace(line, `"seq":`, `"seq": `, 1) })
	agrees()

	// The page that is open finds this by itself.
	h.editRecord(d, changeValue)
	r.comesBack("#contradiction", "contradicts what you verified")
	r.visit(d.page())
	r.sees("#contradiction", "contradicts what you verified", d.Fingerprint, "a different record")
	r.accessible()
	evidence, err := os.ReadFile(r.download("Save the record that I verified"))
	must(t, err)
	if string(evidence) != w.line(t, d) {
		t.Errorf("saved %s", evidence)
	}

	// Three records shorter, and not an old copy.
	h.honest()
	w.rewrite(t, h, all[:d.Seq-2], 2)
	for page, place := range map[string]string{d.agent(): "#contradiction", "index.html": ".agent-card .notice"} {
		r.visit(page)
		r.sees(place, "contradicts what you verified", all[d.Seq-4].Fingerprint)
	}

	// None of these shows another record in its place.
	const uncompared = "so it was not compared"
	for _, c := range []struct {
		name, says string
		accident   func()
	}{
		{"an older copy", "it is an older copy", func() { h.endAt(all[d.Seq-4]) }},
		{"one stale file", uncompared, func() {
			h.edit(d.file(), func(data []byte) []byte { return data[:strings.Index(string(data), w.line(t, d))] })
		}},
		{"a 403", uncompared, func() { h.answerAll(http.StatusForbidden, "Forbidden") }},
		{"a holding page", uncompared, func() { h.answerAll(http.StatusOK, "<!doctype html><h1>Back soon</h1>") }},
	} {
		h.honest()
		c.accident()
		r.visit(d.agent())
		r.sees("#contradiction", "is not here now", c.says)
		if r.holds(`document.querySelector(".notice.bad")`) {
			t.Errorf("%s raises the alarm: %s", c.name, r.Text(".notice.bad"))
		}
	}
	r.visit("index.html")
	r.sees("main", "does not list it")
	r.visit(d.agent())
	r.press("Forget it")
	r.Wait(`localStorage.length === 0`)

	// Release 2 kept one record, which is too little to say what a much shorter copy is.
	h.honest()
	kept := canon.Object("seq", d.Seq, "fingerprint", d.Fingerprint, "text", w.line(t, d), "at", "2026-09-24T18:00:00Z")
	r.run(`localStorage.setItem("sealbook:verified:` + subPath + d.Desk + `", ` + quote(string(kept.Bytes())) + `)`)
	agrees()
	h.endAt(all[d.Seq-4])
	r.comesBack("#contradiction", "None of them could be compared")
}
