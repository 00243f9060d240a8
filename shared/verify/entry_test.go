package verify_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

func bodyPath(content string) string { return archive.BodyPath(base.SHA256([]byte(content))) }

func saltOf(content string) string {
	return string(archive.SaltFile(otherHash, base.SHA256([]byte(content))))
}

// entry appends a version 4 record with one file, and publishes the file unless it is private.
func (h *history) entry(content string, private bool, edits ...any) base.Hash {
	named := content
	if private {
		named = saltOf(content)
	} else {
		h.extra[bodyPath(content)] = []byte(content)
	}
	v := canon.Object("schemaVersion", 4, "kind", "entry", "chainId", h.chain.ID, "desk", h.desk, "seq", len(h.records)+1, "prevHash", h.newest(),
		"chain", canon.Object("seqBefore", len(h.seals), "headBefore", h.head), "decidedAt", h.now(), "mandate", nil, "title", "A forecast",
		"call", nil, "follows", nil, "trade", nil,
		"files", []canon.Value{canon.Object("name", "data", "sha256", base.SHA256([]byte(named)).Digits(), "salted", private)})
	for i := 0; i < len(edits); i += 2 {
		v = set(v, edits[i].(string), edits[i+1])
	}
	h.records = append(h.records, v.Bytes())
	return h.newest()
}

func (h *history) reveal(content string) {
	h.extra[bodyPath(content)], h.extra[bodyPath(saltOf(content))] = []byte(content), []byte(saltOf(content))
}

// forbidding answers 403 for a file that it lacks, as some buckets do.
type forbidding struct{ archive.Fetcher }

func (f forbidding) Fetch(ctx context.Context, location string, limit int) ([]byte, error) {
	data, err := f.Fetcher.Fetch(ctx, location, limit)
	if err != nil {
		err = archive.StatusError(403)
	}
	return data, err
}

func TestFilesOfAnEntry(t *testing.T) {
	const content, page = `{"rain":0.7}`, "<!doctype html><title>Home</title>"
	chain := startChain(t, devnet.Options{})
	serve := func(path, text string) func(*history) { return func(h *history) { h.extra[path] = []byte(text) } }
	revealed := func(then func(*history)) func(*history) { return func(h *history) { h.reveal(content); then(h) } }
	lose := func(h *history) { delete(h.extra, bodyPath(content)) }
	for name, c := range map[string]struct {
		private         bool
		then            func(*history)
		status, verdict string
	}{
		"public":                     {false, func(*history) {}, "matched", "verified"},
		"public and lost":            {false, lose, "missing", "inconclusive"},
		"a home page in its place":   {false, serve(bodyPath(content), page), "missing", "inconclusive"},
		"cut off":                    {false, serve(bodyPath(content), content[:5]), "missing", "inconclusive"},
		"changed":                    {false, serve(bodyPath(content), `{"rain":0.2}`), "changed", "failed"},
		"private":                    {true, func(*history) {}, "withheld", "verified"},
		"a home page for the salt":   {true, serve(bodyPath(saltOf(content)), page), "withheld", "verified"},
		"plain words for the salt":   {true, serve(bodyPath(saltOf(content)), "Not Found"), "withheld", "verified"},
		"revealed":                   {true, revealed(func(*history) {}), "matched", "verified"},
		"revealed and lost":          {true, revealed(lose), "missing", "inconclusive"},
		"revealed as something else": {true, revealed(serve(bodyPath(content), `{"rain":0.2}`)), "changed", "failed"},
		"a salt for something else":  {true, serve(bodyPath(saltOf(content)), saltOf("{}")), "changed", "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			h := realDesk(chain, deskSetup(chain))
			h.entry(content, c.private)
			h.seal()
			c.then(h)
			withheld := c.status == "withheld"
			report := h.checkPage(t, 1)
			if expect(t, report, "verdict", c.verdict, "caveat.withheld", withheld); report.Files[0].Status != c.status {
				t.Errorf("the file is %v", report.Files)
			}
			expect(t, h.deepAudit(t), "verdict", c.verdict, "caveat.withheld", withheld, "withheld", map[bool]int{true: 1}[withheld], "claim", nil)
			expect(t, audit(t, h, h.options()), "verdict", c.verdict, "caveat.withheld", withheld, "withheld", map[bool]int{true: 1}[withheld])
			o := h.options()
			o.Files = forbidding{o.Files}
			expect(t, must(verify.CheckAt(t.Context(), h.page(1), o)), "verdict", c.verdict)
		})
	}

	h := realDesk(chain, deskSetup(chain))
	h.entry(page, false)
	h.entry("", false)
	h.entry(content, true)
	h.seal()
	t.Run("any bytes, and no trading words", func(t *testing.T) {
		for _, f := range []verify.Findings{h.checkPage(t, 1).Findings, h.checkPage(t, 2).Findings, h.deepAudit(t).Findings} {
			if said := fmt.Sprint(f); f.Verdict != verify.Verified || regexp.MustCompile("price|rules|mandate").MatchString(said) {
				t.Error(said)
			}
		}
	})
	t.Run("what a page has drawn", func(t *testing.T) {
		for _, c := range []struct {
			seq            int
			shown, verdict string
		}{{1, page, "verified"}, {1, "other", "failed"}, {3, content, "inconclusive"}} {
			o := h.options()
			o.Shown.Files = [][]byte{[]byte(c.shown)}
			expect(t, must(verify.CheckAt(t.Context(), h.page(c.seq), o)), "verdict", c.verdict)
		}
	})
	t.Run("a proof file of an earlier release holds none", func(t *testing.T) {
		o := h.options()
		expect(t, check(t, h.proof(1), o), "verdict", "verified", "caveat.unchecked_files", true)
		o.Site = h.folder()
		expect(t, check(t, h.proof(1), o), "verdict", "verified", "caveats", []string{}, "check.bodies", "pass")
	})
}

func TestAnEntrysTradeAndFollowUp(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	trade := canon.Object("side", "buy", "token", token, "amountIn", buy.in, "minOut", buy.out)
	for name, c := range map[string]struct {
		action action
		edits  []any
		want   []any
	}{
		"its trade":           {buy, []any{"trade", trade}, []any{"verdict", "verified", "caveat.not_shown", false, "caveat.not_replayed", true}},
		"another trade":       {sell, []any{"trade", trade}, []any{"verdict", "failed", "says", "it says buy"}},
		"a trade not sent":    {checkpoint, []any{"trade", trade}, []any{"verdict", "verified", "caveat.not_shown", true}},
		"a trade not named":   {buy, nil, []any{"verdict", "failed", "says", "names no trade"}},
		"follows an earlier":  {checkpoint, []any{"follows", 1}, []any{"verdict", "verified"}},
		"follows itself":      {checkpoint, []any{"follows", 2}, []any{"verdict", "failed", "says", "follows up record 2"}},
		"follows a later one": {checkpoint, []any{"follows", 3}, []any{"verdict", "failed", "says", "follows up record 3"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newPuppet(chain)
			h.entry("1", false)
			h.act(operator, c.action, h.entry("2", false, c.edits...))
			expect(t, h.checkPage(t, 2), c.want...)
			expect(t, h.deepAudit(t), c.want...)
			if report := audit(t, h, h.options()); string(report.Verdict) != c.want[1] || strings.Contains(report.Summary, "candidate") {
				t.Errorf("%s", report.JSON())
			}
		})
	}
}

func TestAnEntryIsLateAfterAnHour(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	for age, late := range map[base.Time]bool{base.Hour: false, base.Hour + 1: true, 25 * base.Hour: true} {
		h := newPuppet(chain)
		h.note("decidedAt", h.now()-25*base.Hour)
		date := h.now() - age
		h.act(operator, checkpoint, h.entry("1", false, "decidedAt", date))
		report := h.checkPage(t, 2)
		expect(t, report, "verdict", "verified", "late", late, "caveat.late", late, "says", "Record 2 was sealed on the chain at "+report.SealedAt.String()[:19])
		expect(t, h.checkPage(t, 1), "late", false)

		unsealed := h.proof(2)
		unsealed.Seal = nil
		expect(t, check(t, unsealed, h.options()), "verdict", "unsealed", "sealDue", (date + base.Hour).String())
		expect(t, h.deepAudit(t), "verdict", "verified", "caveat.late", late)
	}
}

func TestAnEntrysVaultMoveNamesTheVaultOrTheCash(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	cash, vault := base.Address{0xca}, base.Address{0x7a}
	for _, c := range []struct {
		move    action
		names   base.Address
		silent  bool // the contract has no usdg() and no vault()
		verdict string
	}{
		{sweep, vault, false, "verified"}, {sweep, cash, false, "verified"}, {redeem, vault, false, "verified"},
		{sweep, token, false, "failed"}, {redeem, token, false, "failed"}, {redeem, base.Address{}, false, "failed"},
		{sweep, token, true, "inconclusive"}, {sweep, base.Address{}, true, "inconclusive"},
	} {
		h := newPuppet(chain)
		if !c.silent {
			h.set("usdg()", evm.AddressWord(cash))
			h.set("vault()", evm.AddressWord(vault))
		}
		trade := canon.Object("side", c.move.kind.Side(), "token", c.names, "amountIn", c.move.in, "minOut", c.move.out)
		h.act(operator, c.move, h.entry("1", false, "trade", trade))
		expect(t, h.checkPage(t, 1), "verdict", c.verdict, "trade", map[bool]string{true: "matched", false: "not_shown"}[c.verdict == "verified"])
		expect(t, audit(t, h, h.options()), "verdict", c.verdict)
	}
}
