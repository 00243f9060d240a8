package view

import (
	"bytes"
	"compress/gzip"
	"testing"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

// Only the journal's index and the chart grow with a history; the browser tests weigh whole pages.
func TestAYearsDigestStaysSmall(t *testing.T) {
	d := totals{step: 1}
	for seq := int64(1); seq <= 100_000; seq++ {
		mix := base.Keccak([]byte(base.Time(seq).String()))
		d.add(ledger.Listing{Seq: seq, Linked: true, Valued: true, Mandate: mix, Outcome: string('A' + mix[0]%6), Symbol: "S" + string('A'+mix[1]%16)})
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(d.journalIndexFile())
	_ = w.Close()
	if packed.Len() > 60_000 || len(d.runs) > maxChartPoints || len(d.mandates) != maxMandates {
		t.Errorf("an index of %d bytes, %d points, %d mandates", packed.Len(), len(d.runs), len(d.mandates))
	}
}
