package verify_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestARecordThatDoesNotNameItsSeal(t *testing.T) {
	h := newPuppet(startChain(t, devnet.Options{})).ordinary()
	bare := func(data []byte, site string, tx ...base.Hash) *verify.Report {
		o := h.options()
		o.Files.(files)[siteIndex] = canon.Object("v", 1, "desks", []canon.Value{canon.Object("desk", h.desk)}).Bytes()
		if o.Site = site; len(tx) > 0 {
			o.Tx = tx[0].String()
		}
		return must(verify.Check(t.Context(), data, o))
	}
	wait, itsSeal := h.records[2], h.seals[1].TxHash
	expect(t, bare(wait, ""), "verdict", "unsealed", "says", "does not name its seal")
	expect(t, bare(wait, site), "verdict", "verified", "txHash", itsSeal)
	expect(t, bare(wait, site, itsSeal), "verdict", "verified")
	expect(t, bare(must((&archive.Proof{Records: [][]byte{wait}}).Encode()), h.page(1)), "verdict", "verified")
	expect(t, bare(h.records[7], site), "verdict", "unsealed", "says", "could still be rewritten")
	expect(t, bare(wait, "http://127.0.0.1/elsewhere"), "verdict", "unsealed", "check.files", "unknown")
	if report := bare(wait, "", itsSeal); report.Verdict != verify.Failed || !strings.Contains(report.Next, "sealed through later ones") {
		t.Errorf("%s", report.JSON())
	}

	for _, seq := range []int{2, 3} {
		changed := h.clone()
		changed.edit(seq, "wake.trigger", "other")
		report := bare(changed.records[seq-1], site)
		if report.Verdict != verify.Failed || !strings.HasPrefix(report.Summary, "This is not the record that was sealed") || report.TxHash != h.seals[seq-2].TxHash {
			t.Errorf("%s", report.JSON())
		}
	}
}

const siteIndex = site + archive.IndexPath

func TestAWaitHasNoTrade(t *testing.T) {
	h := newPuppet(startChain(t, devnet.Options{})).ordinary()
	for seq, own := range map[int]bool{1: false, 2: true, 3: false, 5: false} {
		report := h.checkPage(t, seq)
		if strings.Contains(string(report.JSON()), "The trade is the one in the record") != own {
			t.Errorf("record %d: %s", seq, report.JSON())
		}
	}
}

func TestTheGravestCaveatComesFirst(t *testing.T) {
	h := newPuppet(startChain(t, devnet.Options{}))
	h.act(owner, sell, otherHash)
	claim := h.claim(buy)
	h.chain.Advance(30 * time.Hour)
	h.act(operator, checkpoint, claim)
	h.note()
	var ids []string
	for _, caveat := range h.deepAudit(t).Caveats {
		ids = append(ids, caveat.ID)
	}
	if want := strings.Fields("unknown_code possible_twin late not_shown not_replayed unchecked_prices unrecorded unsealed"); !slices.Equal(ids, want) {
		t.Errorf("got %v", ids)
	}
}

func TestWaitingIsAdvisedOnlyForWhatMayPass(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	for name, c := range map[string]struct {
		then      func(*history)
		rpc, next string
	}{
		"an RPC that is down":    {func(*history) {}, "gateway", "again later"},
		"an RPC that is behind":  {func(*history) {}, "behind", "again later"},
		"a stale copy":           {func(h *history) { h.act(operator, buy, otherHash); h.seals = h.seals[:3] }, "honest", "again later"},
		"another chain's RPC":    {func(*history) {}, "mainnet", "an RPC of the chain"},
		"a newer record":         {func(h *history) { h.note("schemaVersion", 99) }, "honest", "newer release"},
		"the owner's checkpoint": {func(h *history) { h.act(owner, checkpoint, otherHash) }, "honest", "Waiting will not"},
	} {
		h := newPuppet(chain).ordinary()
		c.then(h)
		report := audit(t, h, h.options(c.rpc))
		if report.Verdict != verify.Inconclusive || !strings.Contains(report.Next, c.next) || strings.Contains(report.Next, "again later") != (c.next == "again later") {
			t.Errorf("%s is %s: %s", name, report.Verdict, report.Next)
		}
	}
	h := newPuppet(chain).ordinary()
	if next := must(verify.Audit(t.Context(), site+"nothing", h.options())).Next; !strings.HasPrefix(next, "Check the address") {
		t.Errorf("a wrong address: %s", next)
	}
	for _, location := range []string{site + "agent.html?desk=" + h.desk.String(), site + "agent?desk=" + h.desk.String(), h.folder() + "/", h.at(archive.HeadPath)} {
		if _, err := verify.CheckAt(t.Context(), location, h.options()); !errors.As(err, new(*verify.InputError)) || !strings.Contains(err.Error(), "sealbook audit") {
			t.Errorf("%s gives %v", location, err)
		}
	}
}
