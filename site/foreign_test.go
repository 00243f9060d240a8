package site_test

import (
	"math/big"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

const (
	markup  = `<img src=x onerror="window.ran=1"><script>window.ran=1</script><a href="javascript:window.ran=1">win</a>`
	formula = `=HYPERLINK("http://127.0.0.1/"&A1,"x");+1;@SUM(A1)`
)

// hostile is text that would run, calculate, turn around or push a page sideways if it were anything but text.
var hostile = formula + "\n-2+3\x00\u202e📈 " + markup + strings.Repeat("W", 120)

// foreignHistory is someone else's agent: a record of each version, with hostile text
// wherever a record has text, and last one of version 3 with all that may be null left null.
func foreignHistory(desk base.Address, at base.Time, mandate, snapshot base.Hash) []canon.Value {
	token := ledgertest.Desk(-1)
	answer := canon.Object("option", "WAIT_REOPEN", "partPercent", nil, "headline", hostile, "confidencePercent", 60,
		"reasons", []canon.Value{canon.Object("text", hostile, "evidenceIds", []string{markup, "h1", "invented"})},
		"rejected", []canon.Value{canon.Object("option", "ACT_NOW", "reason", hostile)}, "warnings", []string{hostile})
	serv := canon.Object("promptVersion", hostile, "model", markup, "mode", "serv", "latencyMs", 4200, "totalTokens", nil,
		"finishReason", hostile, "error", nil, "rejectedByOurChecks", []string{},
		"decision", answer.With("newsExplainsGap", "no").With("ruleIds", []string{hostile}))
	candidate := canon.Object("id", "c1", "side", "buy", "token", token, "symbol", "=1+1<b>", "amountIn", "25", "amountInUnit", "USDG", "why", hostile)
	news := canon.Object("id", markup, "kind", "news", "available", true, "count", 1, "items", []canon.Value{
		canon.Object("id", "h1", "source", hostile, "url", "javascript:window.ran=1", "publishedAt", hostile, "titleHash", mandate),
	})

	v0 := canon.Object("schemaVersion", 0, "kind", "decision", "chainId", evm.RobinhoodChainID, "desk", desk, "createdAt", at,
		"trigger", hostile, "mode", markup, "outcome", formula, "candidate", candidate, "serv", canon.Object("said", hostile, "__proto__", 1),
		"evidence", []canon.Value{canon.Object("id", "e1", "kind", "constructor", "seen", hostile)})
	bare := ledgertest.Draft(desk, 1).With("chainId", evm.RobinhoodChainID).With("decidedAt", at).With("block", nil)
	v3 := bare.With("outcome", "WAITED").With("candidate", candidate).With("evidence", []canon.Value{news}).
		With("mandate", canon.Object("version", 1, "fingerprint", mandate)).
		With("blockers", []canon.Value{canon.Object("rule", markup, "text", hostile)}).
		With("override", canon.Object("by", hostile, "reason", hostile))
	v2 := v3.With("schemaVersion", 2).With("serv", serv).With("wake", canon.Object("scheduledFor", at, "trigger", "tick")).
		With("gate", canon.Object("result", "deny", "reasons", []string{hostile}, "countedUsdg", "25", "oracleFloor", "0.1"))
	for _, key := range []string{"snapshot", "block", "target", "performance", "rules"} {
		v2 = v2.Without(key)
	}
	return []canon.Value{
		v0,
		v2.With("schemaVersion", 1).Without("approvalOf"),
		v2,
		v3.With("snapshot", canon.Object("sha256", snapshot.Digits())).
			With("serv", serv.With("decision", answer).With("promptHash", nil).With("refusal", hostile).With("raw", hostile)),
		bare.With("valuation", nil).With("performance", nil).With("evidence", []canon.Value{}),
	}
}

// The chain has Robinhood Chain's id, so that there is an explorer to link to. The
// reader's own choice of RPC replaces that chain's built-in one.
func TestForeignAgentWithHostileText(t *testing.T) {
	ctx, db := t.Context(), pgtest.New(t)
	book := ledger.New(db.Pool)
	chain := devnettest.Start(t, devnet.Options{ChainID: evm.RobinhoodChainID, Start: devnettest.Tuesday, Still: true})
	operator := devnet.Key("operator")
	desk := chain.DeployDesk(contracts.Setup{Owner: devnet.AddressOf(devnet.Key("owner")), Operator: devnet.AddressOf(operator)})
	mandate, err := book.PutMandate(ctx, desk, canon.Object("name", markup, "thesis", hostile, "strategy", "thesis",
		"assets", []canon.Value{canon.Object("symbol", markup)}, "limits", canon.Object(markup, hostile)).Bytes())
	must(t, err)
	snapshot, err := book.PutSnapshot(ctx, desk, canon.Object("assets", []canon.Value{canon.Object("sym", markup)}).Bytes())
	must(t, err)
	var last ledger.Appended
	for _, draft := range foreignHistory(desk, base.Time(chain.Now().UnixMilli()), mandate, snapshot) {
		last, err = book.Append(ctx, chain.ID, desk, ledger.Entry{Record: draft.Bytes(), Result: canon.Object(markup, hostile).Bytes()})
		must(t, err)
	}
	receipt, err := chain.Send(operator, desk, contracts.Pack("checkpoint", last.Fingerprint, big.NewInt(chain.Now().Unix()+600)))
	must(t, err)
	must(t, book.PutSeals(ctx, desk, ledger.Seal{
		ChainSeq: 1, Kind: evm.Checkpoint, DecisionHash: last.Fingerprint, TxHash: base.Hash(receipt.TxHash), BlockNumber: receipt.BlockNumber.Uint64(),
	}))

	dir := exported(t, db.Pool)
	all := decisions(t, dir)
	r := newReader(t, browsertest.New(t), newHost(t, dir).url)
	staysText := func(phrases ...string) {
		t.Helper()
		r.unfold()
		r.sees("main", phrases...)
		if r.holds(`window.ran || document.querySelector('main :is(img, script, b), a[href^="javascript" i]')`) {
			t.Errorf("text became markup on %s", r.all("html", "location.href"))
		}
		for _, slip := range []string{"\u202e", "cannot be shown", "undefined", "NaN", "[object"} {
			if text := r.Text("main"); strings.Contains(text, slip) {
				t.Errorf("%q on %s:\n%s", slip, r.all("html", "location.href"), text)
			}
		}
		r.fitsAPhone()
	}

	r.visit("index.html")
	staysText(markup[:60])
	r.visit(all[0].agent())
	r.chooseRPC(chain.URL)
	staysText(markup, formula)
	for _, row := range readCSV(t, r.download("Download CSV")) {
		for column, text := range row {
			for cell := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(";\t\r\n", c) }) {
				if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
					t.Errorf("a spreadsheet would run %s: %q", column, text)
				}
			}
		}
		if row["seq"] == "4" && !strings.HasPrefix(row["headline"], `'=HYPERLINK("http`) {
			t.Errorf("the headline is lost: %q", row["headline"])
		}
	}

	for _, d := range all {
		r.check(d, "verified")
		switch d.Seq {
		case 1:
			staysText(markup, formula)
		case len(all):
			staysText("This record states no value", "names no answer of a model")
		default:
			staysText(markup, formula, "⟨U+202E⟩📈", "javascript:window.ran=1", "Wait for the market to open", "invented: no such evidence")
		}
	}
	known := evm.KnownChain(evm.RobinhoodChainID)
	if links := r.all(".walk .outside", "e.href"); len(links) != 1 || links[0] != known.Explorer+"/tx/"+receipt.TxHash.Hex() {
		t.Errorf("links to the explorer: %q", links)
	}
	for _, request := range r.Requests() {
		if !strings.HasPrefix(request.URL, "http://127.0.0.1:") {
			t.Errorf("the page asked for %s", request.URL)
		}
	}
	r.quiet()
}
