package verify_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/snapshot"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestCheckHoldsTheEventToTheRecord(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	matched, failed := []any{"verdict", "verified", "trade", "matched"}, []any{"verdict", "failed"}
	for name, c := range map[string]struct {
		says, does action
		edits      []any
		want       []any
	}{
		"buy":                  {buy, buy, nil, append(matched, "code", "unknown", "caveat.unknown_code", true, "late", false, "caveat.not_replayed", true, "caveat.unchecked_prices", true)},
		"sell":                 {sell, sell, nil, matched},
		"sweep":                {sweep, sweep, nil, matched},
		"redeem":               {redeem, redeem, nil, matched},
		"version 1":            {buy, buy, []any{"schemaVersion", 1}, matched},
		"in part":              {buy, buy, []any{"outcome", "ACTED_IN_PART"}, matched},
		"upper-case token":     {buy, buy, []any{"candidate.token", "0x" + strings.ToUpper(token.String()[2:])}, matched},
		"padded amount":        {buy, buy, []any{"preview.amountIn", strings.Repeat("0", 200) + "25.5" + strings.Repeat("0", 200)}, matched},
		"more than the least":  {sell, sell, []any{"preview.minOut", "54.9999999999"}, matched},
		"a checkpoint":         {buy, checkpoint, nil, []any{"verdict", "verified", "trade", "not_shown", "caveat.not_shown", true}},
		"under the least":      {sell, sell, []any{"preview.minOut", "55." + strings.Repeat("0", 200) + "1"}, failed},
		"an endless least":     {sell, sell, []any{"preview.minOut", strings.Repeat("9", 100_000)}, failed},
		"a finer amount":       {buy, buy, []any{"preview.amountIn", "25.5000001"}, failed},
		"another amount":       {buy, buy, []any{"preview.amountIn", "25.499999"}, append(failed, "says", "25.499999")},
		"another token":        {buy, buy, []any{"candidate.token", otherDesk}, failed},
		"another side":         {buy, action{evm.Swept, base.Address{}, buy.in, buy.out}, nil, failed},
		"it waited":            {buy, buy, []any{"outcome", "WAITED"}, append(failed, "says", "WAITED")},
		"it would have":        {buy, buy, []any{"outcome", "WOULD_HAVE_ACTED"}, failed},
		"no preview":           {buy, buy, []any{"preview", nil}, failed},
		"no candidate":         {buy, buy, []any{"candidate", nil}, failed},
		"saw its own action":   {buy, buy, []any{"chain.seqBefore", 1}, append(failed, "says", "sealed elsewhere")},
		"invalid but sealed":   {buy, buy, []any{"extra", 1}, append(failed, "says", "extra")},
		"record 1 has a past":  {buy, buy, []any{"prevHash", otherHash}, failed},
		"another contract":     {buy, buy, []any{"desk", otherDesk}, failed},
		"another chain":        {buy, buy, []any{"chainId", 5}, []any{"verdict", "inconclusive"}},
		"a newer version":      {buy, buy, []any{"schemaVersion", 99}, []any{"verdict", "inconclusive", "says", "newer"}},
		"an hour ahead":        {buy, buy, []any{"decidedAt", base.Time(chain.Now().Add(time.Hour).UnixMilli())}, matched},
		"over an hour ahead":   {buy, buy, []any{"decidedAt", base.Time(chain.Now().Add(time.Hour).UnixMilli() + 1)}, failed},
		"26 hours behind":      {buy, buy, []any{"decidedAt", base.Time(chain.Now().Add(-26 * time.Hour).UnixMilli())}, append(matched, "late", false)},
		"over 26 hours behind": {buy, buy, []any{"decidedAt", base.Time(chain.Now().Add(-26*time.Hour).UnixMilli() - 1)}, append(matched, "late", true, "caveat.late", true)},
	} {
		t.Run(name, func(t *testing.T) {
			h := newPuppet(chain)
			h.act(operator, c.does, h.claim(c.says, c.edits...))
			expect(t, check(t, h.proof(1), h.options()), c.want...)
			if o := h.options(); c.want[1] != "inconclusive" {
				o.Deep = true
				expect(t, audit(t, h, o), c.want[:2]...)
			}
		})
	}
}

func TestCheckReadsEveryLogOfTheTransaction(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	dearer := action{evm.Bought, token, "99", "0.11"}
	for name, c := range map[string]struct {
		logs    func(hash base.Hash) [][]byte
		verdict string
	}{
		"the second is the seal":    {func(h base.Hash) [][]byte { return [][]byte{dearer.log(1, otherHash), buy.log(2, h)} }, "verified"},
		"a checkpoint hides a lie":  {func(h base.Hash) [][]byte { return [][]byte{checkpoint.log(1, h), dearer.log(2, h)} }, "failed"},
		"a true trade hides a lie":  {func(h base.Hash) [][]byte { return [][]byte{buy.log(1, h), dearer.log(2, h)} }, "failed"},
		"the same trade twice":      {func(h base.Hash) [][]byte { return [][]byte{buy.log(1, h), buy.log(2, h)} }, "failed"},
		"an event that is no seal":  {func(h base.Hash) [][]byte { return [][]byte{append(otherHash[:], checkpoint.log(1, h)[32:]...)} }, "failed"},
		"a seal that is cut short":  {func(h base.Hash) [][]byte { return [][]byte{buy.log(1, h)[:160]} }, "failed"},
		"a checkpoint, and a trade": {func(h base.Hash) [][]byte { return [][]byte{checkpoint.log(1, h), buy.log(2, h)} }, "verified"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newPuppet(chain)
			var calls []evm.Call
			for _, log := range c.logs(h.claim(buy)) {
				calls = append(calls, evm.Call{To: h.desk, Data: log})
			}
			h.send(operator, chain.Multicall, evm.Aggregate3(chain.Multicall, calls).Data, h.newest())
			report := check(t, h.proof(1), h.options())
			if expect(t, report, "verdict", c.verdict); c.verdict == "verified" {
				expect(t, report, "trade", "matched")
			}
		})
	}
}

func TestCheckWalks(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	h := newPuppet(chain).ordinary()
	report := check(t, h.proof(2), h.options())
	expect(t, report, "verdict", "verified", "seq", 2, "fingerprint", base.Keccak(h.records[1]), "trade", "not_shown", "sealedAt", "2026-09-22T15:00:00Z")
	if len(report.Walk) != 5 || report.Seal.Kind != evm.Sold {
		t.Errorf("walked %v to %v", report.Walk, report.Seal)
	}
	for seq := 2; seq <= 6; seq++ {
		changed := h.clone()
		changed.edit(seq, "wake.trigger", "tock")
		expect(t, check(t, changed.proof(2), h.options()), "verdict", "failed")
		if seq < 6 {
			expect(t, check(t, changed.proof(2), h.options("gateway")), "verdict", "failed", "check.links", "fail")
		}
	}
	gap, unsealed := h.proof(2), h.proof(2)
	gap.Records, unsealed.Seal = slices.Delete(gap.Records, 1, 2), nil
	expect(t, check(t, gap, h.options()), "verdict", "failed")
	expect(t, check(t, unsealed, h.options("gateway")), "verdict", "unsealed", "sealedAt", nil, "sealDue", "2026-09-23T15:00:00.000Z")

	for name, edits := range map[string][]any{
		"a lower version": {"schemaVersion", 1}, "a skipped seq": {"seq", 3}, "a repeated seq": {"seq", 1}, "another chain": {"chainId", 5},
	} {
		t.Run(name, func(t *testing.T) {
			h := newPuppet(chain)
			h.note()
			h.act(operator, checkpoint, h.note(edits...))
			expect(t, check(t, h.proof(1), h.options()), "verdict", "failed", "check.links", "fail")
		})
	}
	t.Run("a record of another desk", func(t *testing.T) {
		h := newPuppet(chain)
		h.note("desk", otherDesk)
		h.act(operator, checkpoint, h.note())
		expect(t, check(t, h.proof(1), h.options()), "verdict", "failed")
	})
	t.Run("version 0", func(t *testing.T) {
		h := newPuppet(chain)
		h.noteV0("WAITED")
		h.act(operator, buy, h.noteV0("ACTED"))
		expect(t, check(t, h.proof(2), h.options()), "verdict", "verified", "trade", "not_shown")
		expect(t, check(t, h.proof(1), h.options()), "verdict", "unsealed", "sealedAt", nil)
		expect(t, check(t, h.proof(1), h.options("gateway")), "verdict", "unsealed")
		expect(t, check(t, h.proof(1), h.options("reverted")), "verdict", "failed")
	})
}

func TestCheckHoldsWhatTheProofOffers(t *testing.T) {
	h := newPuppet(startChain(t, devnet.Options{}))
	mandate := []byte(`{"cap":0.5,"version":1}`)
	h.act(operator, checkpoint, h.note("mandate", canon.Object("version", 1, "fingerprint", base.Keccak(mandate))))
	with := func(mandate, snapshot []byte) *verify.Report {
		p := h.proof(1)
		p.Mandate, p.Snapshot = mandate, snapshot
		return check(t, p, h.options())
	}
	expect(t, with([]byte(`{ "version": 1, "cap": 5e-1 }`), nil), "verdict", "verified", "check.mandate", "pass")
	expect(t, with(nil, nil), "verdict", "verified", "check.mandate", "unknown")
	expect(t, with([]byte(`{"version":1}`), nil), "verdict", "failed")
	expect(t, with(nil, []byte{}), "verdict", "failed", "check.snapshot", "fail")

	o := h.options()
	expect(t, must(verify.Check(t.Context(), h.records[0], o)), "verdict", "unsealed")
	o.Tx, o.Desk = h.seals[0].TxHash.String(), "0x"+strings.ToUpper(h.desk.String()[2:])
	expect(t, must(verify.Check(t.Context(), h.records[0], o)), "verdict", "verified")
	o.Desk = otherDesk.String()
	expect(t, must(verify.Check(t.Context(), h.records[0], o)), "verdict", "failed", "check.expected", "fail")
	expect(t, must(verify.Check(t.Context(), []byte(`{"proof":2}`), o)), "verdict", "inconclusive")
}

func TestCheckThroughFaultyRPCs(t *testing.T) {
	h := newPuppet(startChain(t, devnet.Options{})).ordinary()
	for behaviours, verdict := range map[string]string{
		"honest": "verified", "nitro": "verified", "throttled": "verified", "unbatched": "verified", "shuffled": "verified", "tagless": "verified",
		"recent": "verified", "unindexed": "verified", "unindexed+narrow+unbatched": "verified", "honest unindexed tagless": "verified",
		"gateway": "inconclusive", "silent": "inconclusive", "slow-gateway": "inconclusive", "dies": "inconclusive", "quotes-url": "inconclusive",
		"mainnet": "inconclusive", "removed": "inconclusive", "mixed-up": "inconclusive", "forked": "inconclusive",
		"unindexed+logless": "inconclusive", "unindexed+forger": "inconclusive", "unindexed+removed": "inconclusive", "unindexed+no-logs": "inconclusive",
		"honest forger": "inconclusive", "reverted honest": "inconclusive", "honest inflater": "inconclusive", "honest gateway": "inconclusive",
		"reverted gateway": "inconclusive", "honest mainnet": "inconclusive",
		"reverted": "failed", "forger": "failed", "inflater": "failed", "forger forger+nitro": "failed",
	} {
		t.Run(behaviours, func(t *testing.T) {
			o := h.options(strings.Fields(behaviours)...)
			report := check(t, h.proof(6), o)
			expect(t, report, "verdict", verdict)
			if bytes.Contains(report.JSON(), []byte(rpcKey)) {
				t.Errorf("the RPC's key is in the report: %s", report.JSON())
			}
			if rpc := o.Transport.(*nodes); rpc.elapsed >= 18*base.Second {
				t.Errorf("it waited %d ms", rpc.elapsed)
			}
		})
	}
	p := h.proof(6)
	p.Seal.BlockNumber = 0
	expect(t, check(t, p, h.options("unindexed")), "verdict", "inconclusive")
	p.Seal.BlockNumber = 1
	expect(t, check(t, p, h.options()), "verdict", "verified")
}

func TestFinality(t *testing.T) {
	h := newPuppet(startChain(t, devnet.Options{})).ordinary()
	for _, c := range [][4]string{
		{"honest", "finalized", "verified", "finalized"}, {"safe-only", "safe", "verified", "safe"}, {"unfinal", "", "verified", "latest"},
		{"safe-only", "finalized", "inconclusive", "safe"}, {"tagless", "safe", "inconclusive", "latest"}, {"honest unfinal", "safe", "inconclusive", "latest"},
	} {
		o := h.options(strings.Fields(c[0])...)
		o.Finality = c[1]
		expect(t, check(t, h.proof(6), o), "verdict", c[2], "finality", c[3])
	}
}

func indented(data []byte) []byte {
	var out bytes.Buffer
	if err := json.Indent(&out, data, "", "\t"); err != nil {
		panic(err)
	}
	return out.Bytes()
}

var savings = map[string]func([]byte) []byte{
	"BOM": func(data []byte) []byte { return append([]byte("\xef\xbb\xbf"), data...) },
	"CRLF": func(data []byte) []byte {
		return bytes.ReplaceAll(append(bytes.Clone(data), '\n'), []byte("\n"), []byte("\r\n\r\n"))
	},
	"UTF-16": func(data []byte) []byte {
		out := []byte{0xff, 0xfe}
		for _, unit := range utf16.Encode([]rune(string(data))) {
			out = append(out, byte(unit), byte(unit>>8))
		}
		return out
	},
}

func TestSavingChangesNoReport(t *testing.T) {
	h := newPuppet(startChain(t, devnet.Options{})).ordinary()
	want, wantAudit := check(t, h.proof(3), h.options()).JSON(), must(verify.Audit(t.Context(), h.folder(), h.options())).JSON()
	for name, save := range savings {
		o := h.options()
		if got := must(verify.Check(t.Context(), save(indented(must(h.proof(3).Encode()))), o)).JSON(); !bytes.Equal(got, want) {
			t.Errorf("%s: %s", name, got)
		}
		for path, data := range o.Files.(files) {
			o.Files.(files)[path] = save(data)
		}
		if got := must(verify.Audit(t.Context(), h.folder(), o)).JSON(); !bytes.Equal(got, wantAudit) {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestInputErrors(t *testing.T) {
	for says, c := range map[string]struct {
		data string
		o    verify.Options
	}{
		"HTML":        {data: "<!doctype html>"},
		"empty":       {data: `{"proof":1,"records":[]}`},
		"proof":       {data: `{"proof":1,"proof":1}`},
		"neither":     {data: `{"v":1,"assets":[]}`},
		"seal.txHash": {data: `{"proof":1,"records":[{}],"seal":{"txHash":"0x12"}}`},
		"1 MiB":       {data: `{"schemaVersion":0,"x":"` + strings.Repeat("x", 1<<20) + `"}`},
		"64":          {data: strings.Repeat("[", 100)},
		"web page":    {data: "<html>", o: verify.Options{Name: otherHash.Digits() + ".json"}},
		"tx":          {o: verify.Options{Tx: "1"}},
		"desk":        {o: verify.Options{Desk: "me"}},
		"finality":    {o: verify.Options{Finality: "soon"}},
		"rpc":         {o: verify.Options{RPC: []string{"wss://127.0.0.1/" + rpcKey}}},
	} {
		_, err := verify.Check(t.Context(), []byte(c.data), c.o)
		if _, ok := errors.AsType[*verify.InputError](err); !ok || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), rpcKey) {
			t.Errorf("want an InputError about %s, got %v", says, err)
		}
	}
}

func TestSnapshotAlone(t *testing.T) {
	data := []byte(`{"price":1.5,"v":1}`)
	named := func(name, data []byte) *verify.Report {
		return must(verify.Check(t.Context(), data, verify.Options{Name: `C:\saved\` + snapshot.Name(name).Digits() + ".json"}))
	}
	expect(t, named(data, data), "verdict", "unsealed", "kind", "snapshot", "check.name", "pass", "caveat.snapshot_alone", true)
	expect(t, named(data, bytes.Replace(data, []byte("1.5"), []byte("1.6"), 1)), "verdict", "failed")
	expect(t, named(data, append(data, '\n')), "verdict", "failed", "says", "final newline")
	expect(t, named(data, indented(data)), "verdict", "failed", "says", "indentation")
	expect(t, named(indented(data), indented(data)), "verdict", "failed", "says", "canonical")

	url := site + archive.SnapshotPath(snapshot.Name(data))
	for served, verdict := range map[string]string{string(data): "unsealed", "<html>home</html>": "inconclusive"} {
		expect(t, must(verify.CheckAt(t.Context(), url+"?x=1", verify.Options{Files: files{url: []byte(served)}})), "verdict", verdict)
	}
}

func TestASnapshotsRecordIsLookedFor(t *testing.T) {
	a := newAgent(t, startChain(t, devnet.Options{}))
	a.note()
	a.decide("WAIT")
	path, madeUp := archive.SnapshotPath(must(record.Parse(a.records[1])).Snapshot), []byte(`{"v":1}`)
	madeUpPath := archive.SnapshotPath(snapshot.Name(madeUp))
	a.extra[madeUpPath] = madeUp
	expect(t, must(verify.CheckAt(t.Context(), a.at(path), a.options())), "verdict", "unsealed", "seq", 2)
	a.seal()
	for path, want := range map[string][]any{
		path:       {"verdict", "verified", "kind", "record", "seq", 2, "check.snapshot", "pass"},
		madeUpPath: {"verdict", "unsealed", "kind", "snapshot"},
	} {
		o := a.options()
		expect(t, must(verify.CheckAt(t.Context(), a.at(path), o)), want...)
		o.Name, o.Site = path, a.folder()
		expect(t, must(verify.Check(t.Context(), a.extra[path], o)), want...)
	}
}

func TestDecisionPage(t *testing.T) {
	h := newPuppet(startChain(t, devnet.Options{})).ordinary()
	at := func(h *history, seq int, change func(*verify.Options)) *verify.Report {
		o := h.options()
		if change != nil {
			change(&o)
		}
		return must(verify.CheckAt(t.Context(), h.page(seq), o))
	}
	expect(t, at(h, 2, nil), "verdict", "verified", "trade", "matched")
	expect(t, at(h, 7, nil), "verdict", "unsealed")
	expect(t, at(h, 9, nil), "verdict", "inconclusive")
	saved := must(verify.Proof(t.Context(), h.page(3), h.options()))
	if fromFile, fromPage := must(verify.Check(t.Context(), saved, h.options())), at(h, 3, nil); fromFile.Verdict != verify.Verified || len(fromFile.Walk) != 3 || !slices.Equal(fromFile.Walk, fromPage.Walk) {
		t.Errorf("the saved proof gives %s", fromFile.JSON())
	}

	for seq := 1; seq <= 7; seq++ {
		for path, value := range map[string]any{"wake.trigger": "tock", "chain.seqBefore": 900, "schemaVersion": 9, "seq": 99} {
			changed := h.clone()
			changed.edit(seq, path, value)
			expect(t, at(changed, seq, nil), "verdict", "failed")
			expect(t, at(h, seq, func(o *verify.Options) { o.Shown.Record = changed.records[seq-1] }), "verdict", "failed")
		}
	}
	expect(t, at(h, 3, func(o *verify.Options) { o.Shown.Record = []byte(`{"a":`) }), "verdict", "failed")
	for _, path := range []string{"head.json", "records/0.jsonl", "seals/0.jsonl"} {
		expect(t, at(h, 3, func(o *verify.Options) { o.Files.(files)[h.at(path)] = []byte("<html>") }), "verdict", "inconclusive", "says", path)
	}

	t.Run("another desk's files", func(t *testing.T) {
		o, moved := h.options(), files{}
		for path, data := range o.Files.(files) {
			moved[strings.Replace(path, h.desk.String(), otherDesk.String(), 1)] = data
		}
		o.Files = moved
		expect(t, must(verify.CheckAt(t.Context(), site+"decision?seq=2&desk="+otherDesk.String(), o)), "verdict", "failed", "check.expected", "fail")
		expect(t, must(verify.Audit(t.Context(), site+archive.DeskPath(otherDesk)+"/", o)), "verdict", "failed", "check.expected", "fail")
	})
	t.Run("the publisher's RPC", func(t *testing.T) {
		head := h.headFile()
		head.RPC = rpcURL("honest")
		offer := func(o *verify.Options) { o.Files.(files)[h.at("head.json")] = head.Value().Bytes() }
		expect(t, at(h, 2, func(o *verify.Options) { o.RPC = nil }), "verdict", "inconclusive", "says", "no built-in RPC")
		expect(t, at(h, 2, func(o *verify.Options) { offer(o); o.RPC = nil }), "verdict", "verified", "caveat.publisher_rpc", true)
		head.RPC = "https://rpc.test/key"
		unasked := h.options()
		unasked.RPC = nil
		offer(&unasked)
		want := []any{"verdict", "inconclusive", "says", "rpc.test", "unaskedRpc", head.RPC, "rpcs", []string{}}
		expect(t, must(verify.CheckAt(t.Context(), h.page(2), unasked)), want...)
		expect(t, audit(t, h, unasked), want...)
		head.RPC = rpcURL("forger")
		expect(t, at(h, 2, offer), "verdict", "verified", "caveat.publisher_rpc", false)
	})
	t.Run("steps arrive as they complete", func(t *testing.T) {
		var steps []verify.Step
		if report := at(h, 2, func(o *verify.Options) { o.OnStep = func(s verify.Step) { steps = append(steps, s) } }); !slices.Equal(steps, report.Checks) {
			t.Errorf("told of %v", steps)
		}
	})
	t.Run("cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		o := h.options()
		o.OnStep = func(verify.Step) { cancel() }
		if _, err := verify.CheckAt(ctx, h.page(2), o); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}
