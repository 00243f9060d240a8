package verify_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

func audit(t testing.TB, h *history, o verify.Options) *verify.AuditReport {
	t.Helper()
	return must(verify.Audit(t.Context(), h.folder(), o))
}

func TestAuditOfWhatHappened(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	failed, inconclusive := []any{"verdict", "failed"}, []any{"verdict", "inconclusive"}
	for name, c := range map[string]struct {
		then func(h *history) // after the eight ordinary records
		want []any
	}{
		"nothing more":     {func(*history) {}, []any{"verdict", "verified", "records", 8, "sealedThrough", 6, "unsealed", 2, "unrecorded", 0, "notShown", 0, "firstBad", nil, "caveat.unsealed", true}},
		"a trade not sent": {func(h *history) { h.act(operator, checkpoint, h.claim(buy)) }, []any{"verdict", "verified", "notShown", 1, "unsealed", 0}},
		"sealed twice":     {func(h *history) { h.act(operator, buy, h.claim(buy)); h.act(operator, checkpoint, h.newest()) }, []any{"verdict", "verified", "notShown", 0}},
		"sealed out of turn": {func(h *history) {
			trade := h.claim(buy)
			h.act(operator, checkpoint, h.note())
			h.act(operator, buy, trade)
		}, []any{"verdict", "verified", "notShown", 0, "sealedThrough", 10}},
		"another trade":        {func(h *history) { h.act(operator, sell, h.claim(buy)) }, append(failed, "firstBad", 9)},
		"traded twice":         {func(h *history) { h.act(operator, buy, h.claim(buy)); h.act(operator, buy, h.newest()) }, append(failed, "firstBad", 9, "says", "two trades")},
		"saw its own action":   {func(h *history) { h.act(operator, checkpoint, h.note("chain.seqBefore", 4)) }, append(failed, "firstBad", 9)},
		"a false headBefore":   {func(h *history) { h.note("chain.headBefore", otherHash) }, append(failed, "firstBad", 9, "check.heads", "fail")},
		"a negative seqBefore": {func(h *history) { h.note("chain.seqBefore", -1) }, append(failed, "firstBad", 9)},
		"a seqBefore to come":  {func(h *history) { h.note("chain.seqBefore", 4) }, inconclusive},
		"an invalid record":    {func(h *history) { h.act(operator, checkpoint, h.note("mode", "wild")) }, append(failed, "firstBad", 9, "says", "mode")},
		"a newer record":       {func(h *history) { h.act(operator, checkpoint, h.note("schemaVersion", 99)) }, append(inconclusive, "firstBad", nil)},
		"a lower version":      {func(h *history) { h.note("schemaVersion", 1) }, append(failed, "firstBad", 9)},

		"the owner's trade":         {func(h *history) { h.act(owner, sell, otherHash) }, []any{"verdict", "verified", "unrecorded", 1, "caveat.unrecorded", true}},
		"the owner's vault move":    {func(h *history) { h.act(owner, redeem, otherHash) }, []any{"verdict", "verified", "unrecorded", 1}},
		"the owner's checkpoint":    {func(h *history) { h.act(owner, checkpoint, otherHash) }, append(inconclusive, "says", "second history")},
		"the operator's trade":      {func(h *history) { h.act(operator, sell, otherHash) }, append(failed, "firstBad", nil)},
		"the operator's checkpoint": {func(h *history) { h.act(operator, checkpoint, otherHash) }, failed},
		"a stranger's trade":        {func(h *history) { h.act(stranger, sell, otherHash) }, inconclusive},
		"a former operator's trade": {func(h *history) {
			h.act(operator, sell, otherHash)
			h.set("operator()", evm.AddressWord(devnet.AddressOf(stranger)))
		}, failed},
		"an owner who seals by hand": {func(h *history) { h.act(owner, checkpoint, h.newest()); h.act(owner, sell, otherHash) }, []any{"verdict", "verified", "unrecorded", 1}},
		"an owner who is the operator": {func(h *history) {
			h.act(owner, sell, otherHash)
			h.set("operator()", evm.AddressWord(devnet.AddressOf(owner)))
		}, inconclusive},
		"a trade not yet published": {func(h *history) { h.act(operator, sell, otherHash); h.seals = h.seals[:3] }, append(inconclusive, "says", "stale")},
		"a trade that only a later record counts": {func(h *history) {
			h.act(operator, sell, otherHash)
			h.note()
			h.seals = h.seals[:3]
		}, failed},
		"a head that the events do not give": {func(h *history) { h.act(operator, sell, otherHash); h.set("head()", otherHash) }, inconclusive},
		"an action with no event":            {func(h *history) { h.set("seq()", evm.UintWord(4)) }, inconclusive},
		"an absurd seq":                      {func(h *history) { h.set("seq()", evm.UintWord(1<<50)) }, inconclusive},
	} {
		t.Run(name, func(t *testing.T) {
			h := newPuppet(chain).ordinary()
			c.then(h)
			for _, rpc := range []string{"honest", "unindexed+narrow", "unindexed+no-block-receipts"} {
				expect(t, audit(t, h, h.options(rpc)), c.want...)
			}
		})
	}

	t.Run("never sealed", func(t *testing.T) {
		for _, h := range []*history{newPuppet(chain), {chain: chain, desk: otherDesk}} {
			expect(t, audit(t, h, h.options()), "verdict", "unsealed", "records", 0)
			h.note()
			expect(t, audit(t, h, h.options()), "verdict", "unsealed", "records", 1, "sealedThrough", 0, "unsealed", 1)
			h.note("chain.seqBefore", 1)
			expect(t, audit(t, h, h.options()), "verdict", "inconclusive")
		}
	})
	t.Run("version 0 commits to nothing before it", func(t *testing.T) {
		h := newPuppet(chain)
		h.noteV0("WAITED")
		h.act(operator, buy, h.noteV0("ACTED"))
		h.noteV0("WAITED")
		h.noteV0("WAITED")
		h.act(operator, checkpoint, h.note())
		expect(t, audit(t, h, h.options()), "verdict", "verified", "sealedThrough", 5, "unsealed", 2, "notShown", 0)
	})
	t.Run("a record dated after its seal", func(t *testing.T) {
		h := newPuppet(chain)
		h.note()
		h.note("decidedAt", h.now()+2*base.Hour)
		h.act(operator, checkpoint, h.note())
		o := h.options()
		expect(t, audit(t, h, o), "verdict", "verified")
		o.Deep = true
		expect(t, audit(t, h, o), "verdict", "failed", "firstBad", 2, "check.replay", "skip")
	})
}

func TestAuditOfWhatIsPublished(t *testing.T) {
	truth := newPuppet(startChain(t, devnet.Options{})).ordinary()
	const records, seals, head = "records/0.jsonl", "seals/0.jsonl", "head.json"
	replace := func(path, old, text string) func(files) {
		return func(f files) { f[truth.at(path)] = bytes.Replace(f[truth.at(path)], []byte(old), []byte(text), 1) }
	}
	serve := func(path, text string) func(files) { return func(f files) { f[truth.at(path)] = []byte(text) } }
	cut := func(path string, n int) func(files) {
		return func(f files) { f[truth.at(path)] = f[truth.at(path)][:len(f[truth.at(path)])-n] }
	}
	verified, failed, inconclusive := []any{"verdict", "verified", "records", 8}, []any{"verdict", "failed"}, []any{"verdict", "inconclusive", "firstBad", nil}
	for name, c := range map[string]struct {
		history func(*history)
		files   func(files)
		want    []any
	}{
		"a changed record":  {history: func(h *history) { h.edit(3, "outcome", "DECLINED") }, want: append(failed, "firstBad", 4)},
		"a changed trade":   {history: func(h *history) { h.edit(6, "candidate.why", "luck") }, want: append(failed, "firstBad", 6)},
		"a record left out": {history: func(h *history) { h.records = slices.Delete(h.records, 2, 3) }, want: append(failed, "firstBad", 3)},
		"no record 1":       {history: func(h *history) { h.records = h.records[1:] }, want: append(failed, "firstBad", 1)},
		"swapped records":   {history: func(h *history) { h.records[2], h.records[3] = h.records[3], h.records[2] }, want: append(failed, "firstBad", 3)},
		"a doubled key":     {files: replace(records, `"seq":4`, `"seq":4,"seq":4`), want: append(failed, "firstBad", 4)},
		"a huge record":     {files: replace(records, `"tick"`, `"`+strings.Repeat("x", 1<<20)+`"`), want: append(failed, "says", "1 MiB")},
		"rewritten to fit": {history: func(h *history) {
			h.edit(4, "outcome", "DECLINED")
			for seq := 5; seq <= 8; seq++ {
				h.edit(seq, "prevHash", base.Keccak(h.records[seq-2]))
			}
			h.seals[1].DecisionHash, h.seals[2].DecisionHash = base.Keccak(h.records[4]), base.Keccak(h.records[5])
		}, want: append(failed, "firstBad", 5)},
		"a sealed record withheld":    {history: func(h *history) { h.records, h.seals[2].RecordSeq = h.records[:5], 0 }, want: failed},
		"a record and seal withheld":  {history: func(h *history) { h.records, h.seals = h.records[:5], h.seals[:2] }, want: inconclusive},
		"a seal withheld but counted": {history: func(h *history) { h.seals = h.seals[:2] }, want: verified},
		"no seals at all":             {history: func(h *history) { h.seals = nil }, want: verified},
		"a seal's hash":               {history: func(h *history) { h.seals[1].DecisionHash, h.seals[1].RecordSeq = otherHash, 0 }, want: failed},
		"a seal's record":             {history: func(h *history) { h.seals[1].RecordSeq = 4 }, want: append(failed, "firstBad", 4)},
		"a seal with no record named": {history: func(h *history) { h.seals[1].RecordSeq = 0 }, want: verified},
		"a seal to come":              {history: func(h *history) { h.seals = append(h.seals, archive.Seal{ChainSeq: 4, DecisionHash: otherHash}) }, want: inconclusive},
		"stale hints": {history: func(h *history) {
			for i := range h.seals {
				h.seals[i].TxHash, h.seals[i].BlockNumber = otherHash, h.seals[i].BlockNumber+1
			}
		}, want: verified},
		"head.json names another chain": {files: replace(head, `31337`, `5`), want: failed},
		"head.json names another desk":  {files: replace(head, truth.desk.String(), otherDesk.String()), want: failed},
		"head.json counts too many":     {files: replace(head, `"records":8`, `"records":9000000000000000`), want: inconclusive},
		"head.json is newer":            {files: replace(head, `"v":1`, `"v":2`), want: inconclusive},
		"head.json has more to say":     {files: replace(head, `{`, `{"extra":[0.5],`), want: verified},
		"head.json is cut off":          {files: cut(head, 5), want: inconclusive},
		"no head.json":                  {files: func(f files) { delete(f, truth.at(head)) }, want: inconclusive},
		"no records":                    {files: func(f files) { delete(f, truth.at(records)) }, want: append(inconclusive, "says", records)},
		"a home page for the records":   {files: serve(records, "\n<!doctype html>\n{\n"), want: inconclusive},
		"plain words for the records":   {files: serve(records, "Not Found\n"), want: inconclusive},
		"a home page for the seals":     {files: serve(seals, "<html>"), want: inconclusive},
		"records cut off":               {files: cut(records, 40), want: append(inconclusive, "says", "cut off")},
		"records short of a line":       {files: cut(records, len(truth.records[7])+1), want: inconclusive},
		"seals cut off":                 {files: cut(seals, 9), want: inconclusive},
		"no final newline":              {files: cut(records, 1), want: verified},
		"lines past the count":          {files: func(f files) { f[truth.at(records)] = append(f[truth.at(records)], "rubbish\n{"...) }, want: verified},
		"a line that is not canonical":  {files: replace(records, `"seq":4`, ` "seq": 4.0`), want: verified},
		"a change and a missing file":   {history: func(h *history) { h.edit(3, "outcome", "DECLINED") }, files: serve(seals, "<html>"), want: failed},
	} {
		t.Run(name, func(t *testing.T) {
			h := truth.clone()
			if c.history != nil {
				c.history(h)
			}
			for _, rpc := range []string{"honest", "narrow"} {
				o := h.options(rpc)
				if c.files != nil {
					c.files(o.Files.(files))
				}
				expect(t, audit(t, h, o), c.want...)
			}
		})
	}

	h := truth.clone()
	h.edit(3, "outcome", "DECLINED")
	expect(t, audit(t, h, h.options("gateway")), "verdict", "failed", "firstBad", 4)
	o := truth.options()
	o.Files.(files)[truth.at(records)] = make([]byte, archive.MaxFileSize+1)
	if _, err := verify.Audit(t.Context(), truth.folder(), o); !errors.As(err, new(*verify.InputError)) || !strings.Contains(err.Error(), "64 MiB") {
		t.Errorf("a file over the limit gives %v", err)
	}
}

func TestAuditThroughFaultyRPCs(t *testing.T) {
	h := newPuppet(startChain(t, devnet.Options{})).ordinary()
	for behaviours, verdict := range map[string]string{
		"nitro": "verified", "throttled": "verified", "unbatched": "verified", "shuffled": "verified", "tagless": "verified", "recent": "verified",
		"unindexed": "verified", "narrow+unbatched": "verified", "no-logs": "verified", "logless": "verified", "mixed-up": "verified", "honest narrow no-logs": "verified",
		"gateway": "inconclusive", "silent": "inconclusive", "dies": "inconclusive", "quotes-url": "inconclusive", "mainnet": "inconclusive",
		"removed": "inconclusive", "forger": "inconclusive", "behind": "inconclusive", "unindexed+logless": "inconclusive", "unindexed+no-logs": "inconclusive",
		"honest forger": "inconclusive", "behind honest": "inconclusive", "inflater honest": "inconclusive", "honest gateway": "inconclusive",
		"inflater": "failed",
	} {
		t.Run(behaviours, func(t *testing.T) {
			o := h.options(strings.Fields(behaviours)...)
			report := audit(t, h, o)
			expect(t, report, "verdict", verdict)
			if bytes.Contains(report.JSON(), []byte(rpcKey)) {
				t.Errorf("the RPC's key is in the report: %s", report.JSON())
			}
			// An RPC that has answered once is waited for.
			least, most := base.Time(0), 18*base.Second
			if behaviours == "dies" {
				least, most = 110*base.Second, 130*base.Second
			}
			if rpc := o.Transport.(*nodes); rpc.elapsed < least || rpc.elapsed >= most {
				t.Errorf("it waited %d ms", rpc.elapsed)
			}
		})
	}
	t.Run("a lagging RPC cannot vouch for a copy that is cut short", func(t *testing.T) {
		short := h.clone()
		short.records, short.seals = short.records[:5], short.seals[:2]
		expect(t, audit(t, short, short.options("behind", "honest")), "verdict", "inconclusive", "says", "disagree")
	})
	t.Run("hints spare a narrow RPC the whole range", func(t *testing.T) {
		h.chain.Mine(300)
		h.act(operator, checkpoint, h.newest())
		o := h.options("narrow")
		expect(t, audit(t, h, o), "verdict", "verified")
		if posts := len(o.Transport.(*nodes).posts); posts > 15 {
			t.Errorf("it took %d round trips", posts)
		}
	})
}

// fetcher lets a test change the files between two requests.
type fetcher func(location string) files

func (f fetcher) Fetch(ctx context.Context, location string, limit int) ([]byte, error) {
	return f(location).Fetch(ctx, location, limit)
}

func TestAuditReadsAStaleHeadAgain(t *testing.T) {
	h := newPuppet(startChain(t, devnet.Options{})).ordinary()
	stale := h.publish()
	h.act(operator, buy, h.claim(buy))
	o, fresh, reads := h.options(), h.publish(), 0
	o.Files = fetcher(func(location string) files {
		if location == h.at(archive.HeadPath) {
			if reads++; reads == 1 {
				return stale
			}
		}
		return fresh
	})
	expect(t, audit(t, h, o), "verdict", "verified", "sealedThrough", 9)
}

func TestAuditOfManyFiles(t *testing.T) {
	h := newPuppet(startChain(t, devnet.Options{}))
	for seq := 1; seq <= 3*archive.LinesPerFile+5; seq++ {
		if hash := h.note(); seq%300 == 0 {
			h.act(operator, checkpoint, hash)
		}
	}
	o := h.options()
	var last verify.Progress
	o.OnProgress = func(p verify.Progress) { last = p }
	whole := audit(t, h, o)
	expect(t, whole, "verdict", "verified", "records", 773, "sealedThrough", 600, "unsealed", 173, "sealedFingerprint", base.Keccak(h.records[599]))
	if last != (verify.Progress{Phase: "records", Done: 773, Total: 773}) {
		t.Errorf("progress ended at %v", last)
	}
	expect(t, must(verify.CheckAt(t.Context(), h.page(250), o)), "verdict", "verified")

	t.Run("scanned elsewhere", func(t *testing.T) {
		o := recordsOnly(h.options())
		whole := audit(t, h, o)
		o.Scan = func(ctx context.Context, location string, lines int) ([]byte, error) {
			return verify.Scan(ctx, o.Files, location, lines), nil
		}
		if got := audit(t, h, o).JSON(); !bytes.Equal(got, whole.JSON()) {
			t.Errorf("got %s", got)
		}
		o.Scan = func(context.Context, string, int) ([]byte, error) { return nil, nil }
		if report, err := verify.Audit(t.Context(), h.folder(), o); err == nil {
			t.Errorf("empty scans give %s", report.JSON())
		}
	})
	t.Run("a change at the end of a file", func(t *testing.T) {
		h := h.clone()
		h.edit(256, "outcome", "DECLINED")
		expect(t, audit(t, h, h.options()), "verdict", "failed", "firstBad", 257)
	})
	t.Run("a missing file hides no later fault, and makes none", func(t *testing.T) {
		h := h.clone()
		without := func() verify.Options {
			o := h.options()
			delete(o.Files.(files), h.at("records/1.jsonl"))
			return o
		}
		expect(t, audit(t, h, without()), "verdict", "inconclusive", "records", 517)
		h.edit(700, "outcome", "DECLINED")
		expect(t, audit(t, h, without()), "verdict", "failed", "firstBad", 701)
	})
	t.Run("cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		o := h.options()
		o.OnProgress = func(p verify.Progress) {
			if p.Phase == "records" && p.Done > 0 {
				cancel()
			}
		}
		if _, err := verify.Audit(ctx, h.folder(), o); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}
