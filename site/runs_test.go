package site_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/canon"
)

// Two runs interleave, one of them across two files, in a history that has no chain.
func (w *world) testRuns(t *testing.T) {
	ctx, db, desk := t.Context(), pgtest.New(t), ledgertest.Desk(7)
	book := ledger.New(db.Pool)
	follows := map[int]int{253: 251, 254: 252, 255: 253, 257: 255, 258: 257, 259: 3}
	for seq := 1; seq <= 259; seq++ {
		draft := canon.Object("schemaVersion", 4, "kind", "entry", "chainId", 31337, "desk", desk, "decidedAt", "2026-09-22T12:00:00.000Z",
			"mandate", nil, "title", `Note `+itoa(seq)+`,"follows":1,`, "files", []canon.Value{}, "call", nil, "follows", nil, "trade", nil)
		if follows[seq] > 0 {
			draft = draft.With("follows", follows[seq])
		}
		if seq == 251 || seq == 253 || seq == 258 {
			draft = draft.With("kind", "call").With("call", canon.Object("id", strings.Repeat("a", 61)+itoa(seq), "startedAt", "2026-09-22T12:00:00.000Z",
				"host", "models.example", "path", "chat/completions", "model", "m", "status", map[bool]int{true: 500, false: 200}[seq == 253],
				"ending", "complete", "heldCredential", false, "signature", nil))
		}
		_, err := book.Append(ctx, 31337, desk, ledger.Entry{Record: draft.Bytes()})
		must(t, err)
	}
	const name = `Notes <b>"daily"</b>`
	must(t, book.SetSite(ctx, desk, name, "https://agent.example/notes/"))
	dir := exported(t, db.Pool)
	record := func(seq int) decision { return decision{Desk: desk.String(), Seq: seq} }
	r := newReader(t, w.browser, newHost(t, dir).url)

	preview, err := os.ReadFile(filepath.Join(dir, record(1).data(), "share.html"))
	must(t, err)
	for _, want := range []string{
		`og:title" content="Notes &lt;b&gt;&#34;daily&#34;&lt;/b&gt;"`, `og:description" content="An agent that keeps a record`,
		`og:url" content="https://agent.example/notes/` + record(1).data() + `share.html"`,
	} {
		if !strings.Contains(string(preview), want) {
			t.Errorf("the page to share lacks %s:\n%s", want, preview)
		}
	}
	r.Open(r.site + record(1).data() + "share.html")
	r.loaded(record(1).agent())
	r.sees(".hero", name, "Copy a link")
	r.lacks("footer", "return", "Benchmark", "USDG", "daily")

	if got := strings.Join(r.all("#entries > .entries > .entry", "e.dataset.seq")[:5], " "); got != "259 257 256 254 250" {
		t.Errorf("the journal starts %s", got)
	}
	r.press("4 more records in this run, 1 failed")
	r.sees(record(257).entry()+" "+`[data-seq="253"]`, "Failed: error 500")
	r.accessible()
	r.press("Oldest")
	r.awaits(".pager", "Page 13 of 13")
	r.sees(record(1).entry(), "Note 1,")
	r.enter("#outcome", "call")
	r.lists([]decision{record(251), record(253), record(258)})

	for seq, follower := range map[int]string{3: "Record 259", 251: "Record 253"} {
		r.visit(record(seq).page())
		if got := r.all("#followers a", "e.textContent"); len(got) != 1 || got[0] != follower {
			t.Errorf("record %d is followed by %q", seq, got)
		}
	}
	r.sees(".dateline", "The operator dates it")
}
