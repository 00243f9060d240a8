package publish

import (
	"bytes"
	"io/fs"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/publish/serve"
	"github.com/sealbook/sealbook/internal/publish/view"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

func (p publisher) json(name string) canon.Value {
	return must(canon.Parse(must(fs.ReadFile(serve.FS(p.ctx, p.pool), inFirst+name))))
}

func expect(t *testing.T, got canon.Value, want string) {
	t.Helper()
	if string(got.Bytes()) != want {
		t.Errorf("got %s, want %s", got.Bytes(), want)
	}
}

func TestThePagesFilesTellOfTheRecords(t *testing.T) {
	p := newPublisher(t)
	ledgertest.Fill(t, p.Ledger, first, 1030) // the last buy of each 256 is traded
	p.ask(first, 1)
	p.ask(first, 3)
	asked := p.ask(first, 2)
	long := strings.Repeat("🦀", 300)
	p.add(first, ledgertest.Draft(first, 1).With("valuation", nil).With("mode", "paper").With("outcome", "BLOCKED_BY_LIMIT").
		With("blockers", []canon.Value{canon.Object("rule", "paused", "text", long)}))
	ledgertest.Seal(t, p.Ledger, first, evm.Checkpoint, asked.Fingerprint)
	ledgertest.Seal(t, p.Ledger, first, evm.Sold, base.Hash{1}) // the owner's own

	summary := p.json(view.SummaryPath)
	expect(t, canon.Of([]canon.Value{summary.Get("records"), summary.Get("name"), summary.Get("mode"), summary.Get("valued").Get("seq"),
		summary.Get("sealed"), summary.Get("lastSeal").Get("recordSeq"), summary.Get("contract")}), `[1034,"Steady","paper",1033,[[1,1033]],1033,true]`)
	if m := summary.Get("mandates").Items(); len(m) != 2 || string(m[1].Get("fromSeq").Bytes()) != "1033" {
		t.Errorf("mandates %s", summary.Get("mandates").Bytes())
	}

	lines := must(fs.ReadFile(serve.FS(p.ctx, p.pool), inFirst+archive.RecordsPath(4)))
	rows := p.json(view.JournalPath(4)).Get("rows").Items()
	for _, row := range rows {
		offset, _ := row.Get("offset").Int()
		length, _ := row.Get("length").Int()
		seq, _ := row.Get("seq").Int()
		if base.Keccak(lines[offset:offset+length]).String() != row.Get("fingerprint").Str() || row.Get("traded").Bool() != (seq == 1030) {
			t.Errorf("row %s", row.Bytes())
		}
	}
	if got := rows[9].Get("headline").Str(); got != long[:4*199]+"…" {
		t.Errorf("headline %q", got)
	}
	expect(t, p.json(view.JournalIndexPath).Get("pages").Items()[4], `{"ACTED":{"SPY":1},"BLOCKED_BY_LIMIT":{"":1},"NOTHING_TO_DO":{"":8}}`)

	chart := p.json(view.ChartPath)
	var buys int64
	for _, point := range chart.Get("points").All {
		n, _ := point.Get("buys").Int()
		buys += n
	}
	if points := chart.Get("points").Items(); buys != 5 || len(points) != 259 {
		t.Errorf("%d buys in %d points", buys, len(points))
	} else {
		expect(t, canon.Of([]canon.Value{chart.Get("step"), points[2].Get("seq"), points[62].Get("tradeSeq"), points[2].Get("returnBps"), points[258].Get("seq")}), "[4,12,250,12,1033]")
	}

	for _, digits := range []string{asked.Fingerprint.Digits(), rows[8].Get("snapshot").Str()} {
		if found := p.json("find/" + digits[:2] + ".json").Bytes(); !bytes.Contains(found, []byte(`["`+digits[:16]+`",1033]`)) {
			t.Errorf("%s is not in %s", digits, found)
		}
	}
}

func TestASealReachesBackOnlyAlongLinks(t *testing.T) {
	p := newPublisher(t)
	var prev base.Hash
	for i, c := range "u U u l L l u u L U u" { // l has a prevHash and u has none; a capital is sealed
		if c == ' ' {
			continue
		}
		v := canon.Object("schemaVersion", 0, "kind", "decision", "chainId", ledgertest.ChainID, "desk", first, "createdAt", base.Time(i),
			"trigger", "t", "mode", "shadow", "outcome", "WAITED", "evidence", []canon.Value{})
		if c == 'l' || c == 'L' {
			v = v.With("prevHash", prev)
		}
		if prev = p.add(first, v).Fingerprint; c < 'a' {
			ledgertest.Seal(t, p.Ledger, first, evm.Checkpoint, prev)
		}
	}
	expect(t, p.json(view.SummaryPath).Get("sealed"), "[[2,5],[8,10]]")
}
