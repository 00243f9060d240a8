package record_test

import (
	"testing"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

func TestEachRule(t *testing.T) {
	head := base.Hash{9}
	tail := (&record.Record{ChainID: 5, Desk: base.Address{1}, Seq: 7, Version: 2, Fingerprint: base.Hash{7}}).Tail()
	for name, c := range map[string]struct {
		edit func(*record.Record)
		want record.Breaks
	}{
		"the next record":      {func(*record.Record) {}, 0},
		"a higher version":     {func(r *record.Record) { r.Version = 3 }, 0},
		"another desk":         {func(r *record.Record) { r.Desk[0]++ }, record.OtherDesk},
		"another chain":        {func(r *record.Record) { r.ChainID++ }, record.OtherChain},
		"a repeat":             {func(r *record.Record) { r.Seq, r.PrevHash = 7, base.Hash{6} }, record.WrongSeq | record.WrongPrevHash},
		"a negative seqBefore": {func(r *record.Record) { r.SeqBefore = -1 }, record.NegativeSeqBefore},
		"another head":         {func(r *record.Record) { r.HeadBefore[0]++ }, record.WrongHeadBefore},
		"version 0, which need quote neither hash": {func(r *record.Record) {
			r.Version, r.HasPrevHash, r.PrevHash, r.HeadBefore = 0, false, base.Hash{}, base.Hash{}
		}, record.LowerVersion},
	} {
		r := &record.Record{ChainID: 5, Desk: base.Address{1}, Seq: 8, Version: 2, HasPrevHash: true, PrevHash: base.Hash{7}, SeqBefore: 3, HeadBefore: head}
		c.edit(r)
		if got := tail.Check(r) | r.CheckHead(head, true); got != c.want {
			t.Errorf("%s: faults %b, want %b", name, got, c.want)
		}
		if r.CheckHead(head, false).Has(record.WrongHeadBefore) {
			t.Errorf("%s: a head that is not known was compared", name)
		}
	}
}
