package export_test

import (
	"bytes"
	"encoding/xml"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/serve"
	"github.com/sealbook/sealbook/server/view"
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

func pick(v canon.Value, keys ...string) canon.Value {
	values := make([]canon.Value, len(keys))
	for i, key := range keys {
		values[i] = v.Get(key)
	}
	return canon.Of(values)
}

// buy is a record of a desk with 1,000 USDG and no AAPL, which sets out to buy 100 USDG of it at 200.
func buy() canon.Value {
	v := ledgertest.Draft(first, 10)
	holding := v.Get("valuation").Get("holdings").Items()[1].With("balance", "0").With("priceUsdg", "200").With("valueUsdg", "0").With("weightBps", 0)
	return v.With("valuation", v.Get("valuation").With("totalUsdg", "1000").With("cashUsdg", "1000").With("holdings", []canon.Value{holding})).
		With("performance", v.Get("performance").With("depositedUsdg", "0")).
		With("candidate", v.Get("candidate").With("amountIn", "100")).With("preview", v.Get("preview").With("amountIn", "100").With("expectedOut", "0.5"))
}

func TestWhatADeskHoldsFollowsItsTradesAndItsOwner(t *testing.T) {
	p := newPublisher(t)
	holds := func(want string) {
		t.Helper()
		summary := p.json(view.SummaryPath)
		valuation := summary.Get("held").Get("valuation")
		rows := p.json(view.JournalPath(0)).Get("rows").Items()
		points := p.json(view.ChartPath).Get("points").Items()
		expect(t, canon.Of([]canon.Value{summary.Get("state"), pick(valuation, "totalUsdg", "cashUsdg"), pick(valuation.Get("holdings").Items()[0], "balance", "weightBps"),
			rows[len(rows)-1].Get("status"), points[len(points)-1].Get("buys")}), want)
	}
	ok(p.SetResult(p.ctx, first, p.add(first, buy()).Seq, []byte(`{"status":"dead"}`)))
	ledgertest.Seal(t, p.Ledger, first, evm.Checkpoint, must(p.Last(p.ctx, first)).Fingerprint)
	holds(`[null,["1000","1000"],["0",0],"dead",0]`)

	traded := p.add(first, buy())
	ok(p.SetResult(p.ctx, first, traded.Seq, []byte(`{"status":"landed","amountIn":"100","amountOut":"0.495"}`)))
	holds(`[null,["1000","1000"],["0",0],null,0]`) // only a seal shows that it landed
	ledgertest.Seal(t, p.Ledger, first, evm.Bought, traded.Fingerprint)
	holds(`[null,["999","900"],["0.495",991],"landed",1]`)

	closed := ledger.Status{State: "closed", At: base.Date(2026, 2, 1), Balances: &ledger.Balances{}}
	ok(p.SetStatus(p.ctx, first, closed))
	ok(p.SetStopped(p.ctx, first, "The loss stop has been passed."))
	holds(`["closed",["0","0"],["0",0],"landed",1]`)
	p.export()
	closed.At += base.Day
	ok(p.SetStatus(p.ctx, first, closed))
	ok(p.SetStopped(p.ctx, first, "The loss stop has been passed."))
	if report := p.export(); report.Changed != 0 {
		t.Errorf("the same status changed %d files", report.Changed)
	}
	expect(t, pick(p.json(view.SummaryPath), "stateAt", "stopped"), `["2026-02-01T00:00:00.000Z","The loss stop has been passed."]`)

	p.add(first, buy().With("mode", "paper").With("outcome", "WOULD_HAVE_ACTED"))
	holds(`["closed",["1000","900"],["0.5",1000],null,1]`)
}

func TestTheFeedSaysWhatCameOfEachRecord(t *testing.T) {
	const hostile = "<script>&\x00]]>"
	p := newPublisher(t)
	p.ask(first, 1) // which notes 1,000 USDG paid in
	ok(p.SetResult(p.ctx, first, p.add(first, buy()).Seq, []byte(`{"status":"reverted"}`)))
	ledgertest.Seal(t, p.Ledger, first, evm.Bought, p.add(first, buy().With("candidate", buy().Get("candidate").With("why", hostile))).Fingerprint)
	p.entry("{}", false)
	expect(t, p.json(view.JournalPath(0)).Get("rows").Items()[0].Get("flowUsdg"), `"1000"`)

	var feed struct {
		XMLName xml.Name `xml:"http://www.w3.org/2005/Atom feed"`
		Entries []struct {
			Title   string `xml:"title"`
			Summary string `xml:"summary"`
			Link    struct {
				Href string `xml:"href,attr"`
			} `xml:"link"`
		} `xml:"entry"`
	}
	ok(xml.Unmarshal(must(fs.ReadFile(serve.FS(p.ctx, p.pool), inFirst+view.FeedPath)), &feed))
	var titles []string
	for _, e := range feed.Entries {
		titles = append(titles, e.Title)
	}
	want := []string{"Record 4: A forecast", "Record 3: acted (buy AAPL), landed", "Record 2: acted (buy AAPL), but it never landed", "Record 1: 1000 USDG paid in"}
	if !slices.Equal(titles, want) {
		t.Fatalf("got %q", titles)
	}
	if e := feed.Entries[1]; e.Summary != "<script>&\uFFFD]]>" || e.Link.Href != "../../decision.html?desk="+first.String()+"&seq=3" {
		t.Errorf("%+v", e)
	}
}
