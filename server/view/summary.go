package view

import (
	"context"
	"errors"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// summaryFile is what the home page and the top of the agent page show.
func (v *View) summaryFile(ctx context.Context) ([]byte, error) {
	d, desk := v.digest, v.desk
	status, err := v.source.Status(ctx)
	if err != nil {
		return nil, err
	}
	summary := canon.Object("v", 1, "desk", desk.Address, "chainId", desk.ChainID, "records", desk.Records, "forecasts", d.forecasts,
		"state", short(status.State), "stateAt", unless(status.At == 0, status.At), "stopped", unless(status.Stopped == "", cut(status.Stopped, 500)),
		"name", unless(desk.Name == "", short(desk.Name)), "strategy", nil, "advisor", nil, "valued", nil, "held", nil, "contract", nil,
		"shareUrl", unless(v.shareURL() == "", v.shareURL()))
	if desk.Seals > 0 || desk.HasContract != nil {
		summary = summary.With("contract", desk.Seals > 0 || *desk.HasContract)
	}

	seqs := []int64{1, desk.Records, d.lastValued, d.lastAdvised}
	for _, change := range d.mandates {
		seqs = append(seqs, change.from)
	}
	var mandates []canon.Value
	var valued *record.Record
	err = v.source.Pick(ctx, seqs, func(r *record.Record) {
		body := r.Value()
		if r.Seq == 1 {
			summary = summary.With("firstAt", r.Date)
		}
		if r.Seq == desk.Records {
			summary = summary.With("lastAt", r.Date).With("mode", label(r.Mode)).With("version", r.Version)
		}
		if r.Seq == d.lastValued {
			valued = r
			summary = summary.With("valued", canon.Object("seq", r.Seq, "at", r.Date, "valuation", body.Get("valuation"), "performance", body.Get("performance")))
		}
		if serv := body.Get("serv"); r.Seq == d.lastAdvised {
			summary = summary.With("advisor", canon.Object("mode", short(serv.Get("mode").Str()), "model", short(serv.Get("model").Str())))
		}
		if len(mandates) < len(d.mandates) && r.Seq == d.mandates[len(mandates)].from {
			mandates = append(mandates, canon.Object("version", body.Get("mandate").Get("version"), "fingerprint", r.Mandate, "fromSeq", r.Seq, "since", r.Date))
		}
	})
	if err != nil {
		return nil, err
	}

	if valued != nil {
		held, err := v.held(ctx, valued, status)
		if err != nil {
			return nil, err
		}
		summary = summary.With("held", held)
	}
	if len(d.mandates) > 0 {
		mandate, err := v.mandate(ctx, d.mandates[len(d.mandates)-1].fingerprint)
		if err != nil {
			return nil, err
		}
		summary = summary.With("name", short(mandate.Get("name").Str())).With("strategy", short(mandate.Get("strategy").Str()))
	}
	sealed, lastSeal, err := v.sealed(ctx)
	return summary.With("mandates", mandates).With("sealed", sealed).With("lastSeal", lastSeal).Bytes(), err
}

// mandate is null for one that is not there: an imported history may have come without.
func (v *View) mandate(ctx context.Context, fingerprint base.Hash) (canon.Value, error) {
	text, err := v.store.Mandate(ctx, v.desk.Address, fingerprint)
	if errors.Is(err, ledger.ErrNotFound) {
		err = nil
	}
	mandate, _ := canon.Parse(text)
	return mandate, err
}

// sealed gives the ranges of records from which links lead to a seal, and the newest seal of a record.
func (v *View) sealed(ctx context.Context) (list []canon.Value, newest canon.Value, err error) {
	var highest int64
	var ranges []seqRange
	from, unlinked := int64(1), v.digest.unlinked
	err = v.source.Sealed(ctx, func(s ledger.Sealed) {
		seq := s.RecordSeq
		if s.ChainSeq > highest {
			highest, newest = s.ChainSeq, canon.Object("at", unless(s.At == 0, s.At), "recordSeq", seq, "txHash", s.TxHash)
		}
		// A seal reaches back to the nearest record that has no prevHash.
		for len(unlinked) > 0 && unlinked[0].first <= seq {
			if from = min(seq, unlinked[0].last); from == seq {
				break
			}
			unlinked = unlinked[1:]
		}
		if n := len(ranges); n > 0 && from <= ranges[n-1].last+1 {
			ranges[n-1].last = seq
		} else {
			ranges = append(ranges, seqRange{from, seq})
		}
	})
	for _, r := range ranges {
		list = append(list, canon.Of([]canon.Value{canon.Of(r.first), canon.Of(r.last)}))
	}
	return list, newest, err
}
