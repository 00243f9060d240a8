package verify

import (
	"context"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

const (
	// deepAtOnce is how many records are held against the chain together.
	deepAtOnce = 4
	// maxCached bounds each thing that an audit remembers for speed alone.
	maxCached = 16
)

// deepState is what steps 6 and 7 carry from one record of an audit to the next.
type deepState struct {
	// waiting holds each record since the last seal that is dated after all those before it.
	waiting   []dated
	oldest    base.Time // of the dates since the last seal
	witnesses []*witness
	mandates  map[base.Hash][]byte
	last      *rules.Decision // the newest that the rules made
	lostTrack bool            // a record since then could not be replayed

	// How many records each step held for, and how many it could not be checked for.
	held, unchecked [len(tallyIDs)]int64
	late            int64 // seals
	live            int64 // records that value a real Desk
	words           operatorsWord
}

type dated struct {
	seq  int64
	date base.Time
}

func (d *deepState) await(seq int64, date base.Time) {
	if len(d.waiting) == 0 || date < d.oldest {
		d.oldest = date
	}
	if len(d.waiting) == 0 || date > d.waiting[len(d.waiting)-1].date {
		d.waiting = append(d.waiting, dated{seq, date})
	}
}

// holdDates is step 6 for the records that a block seals.
func (a *auditor) holdDates(sealedAt base.Time) {
	for _, r := range a.deep.waiting {
		a.fault(tallyDate, r.seq, dateFault(r.seq, r.date, sealedAt))
	}
	if sealedAt > a.deep.oldest+lateAfter {
		a.deep.late++
	}
	a.deep.waiting = a.deep.waiting[:0]
	a.deep.held[tallyDate]++
}

// A study is one record's steps 6 and 7, but for what depends on other records.
type study struct {
	record          *record.Record
	mandateFile     []byte
	snapshot, named finding
	decision
	err error
}

// deepen takes one file's records through steps 6 and 7.
func (a *auditor) deepen(ctx context.Context, lines [][]byte, first int64) error {
	if a.deep.mandates == nil {
		a.deep.witnesses, a.deep.mandates = a.newWitnesses(), map[base.Hash][]byte{}
	}
	const part = 4 * deepAtOnce
	for start := 0; start < len(lines); start += part {
		studies := make([]study, min(part, len(lines)-start))
		for i := range studies {
			// The merge has already reported any that cannot be read.
			if r, err := record.Parse(lines[start+i]); err == nil {
				studies[i].record = r
				studies[i].mandateFile, studies[i].err = a.readMandate(ctx, r)
			}
		}
		together(len(studies), deepAtOnce, func(i int) { a.study(ctx, &studies[i]) })
		for i := range studies {
			s := &studies[i]
			if err := classify(ctx, s.err); isMissing(err) {
				a.tallies[tallyFiles].worsen(stuck, missing(err).detail)
			} else if err != nil {
				return err
			}
			a.takeStudy(s, first+int64(start+i))
		}
		a.progress("records", first-1+int64(start+len(studies)), a.head.Records)
	}
	if len(lines) < archive.LinesIn(archive.FileOf(first), a.head.Records) {
		a.deep.lostTrack = true
	}
	return nil
}

func (a *auditor) readMandate(ctx context.Context, r *record.Record) ([]byte, error) {
	mandate, ok := a.deep.mandates[r.Mandate]
	if !r.HasMandate || ok && (mandate != nil || r.Version < 3 || r.Value().Get("rules").IsNull()) {
		return mandate, nil
	}
	mandate, err := a.folder.Mandate(ctx, r)
	if len(a.deep.mandates) >= maxCached {
		clear(a.deep.mandates)
	}
	if err == nil {
		a.deep.mandates[r.Mandate] = mandate
	}
	return mandate, err
}

func (a *auditor) study(ctx context.Context, s *study) {
	r := s.record
	if r == nil {
		return
	}
	var shown, mandate []byte
	if r.HasSnapshot {
		var err error
		if shown, err = a.folder.Snapshot(ctx, r); err != nil {
			s.err = err
		}
	}
	if s.snapshot = snapshotFinding(r, shown); s.snapshot.grade != held {
		shown = nil
	}
	s.named, mandate = mandateFinding(r, s.mandateFile)
	if s.decision = replayRecord(r, mandate, shown); s.block != nil {
		a.holdFacts(ctx, a.deep.witnesses, &s.decision)
	}
}

func (a *auditor) takeStudy(s *study, seq int64) {
	deep := &a.deep
	if s.record == nil {
		deep.lostTrack = true
		return
	}
	if s.replay.grade != skipped {
		a.note(tallyCarried, seq, a.follow(s))
	}
	a.note(tallySnapshot, seq, s.snapshot)
	a.note(tallyMandate, seq, s.named)
	a.note(tallyReplay, seq, s.replay)
	a.note(tallyBlock, seq, s.found[factBlock])
	a.note(tallyPrices, seq, s.found[factPrices])
	a.note(tallyState, seq, s.found[factState])
	if s.rerun != nil && s.mandate.Paper == nil {
		deep.live++
	}
	deep.words |= s.takenOnTrust()
}

// follow holds the state that a record carries in to the records and actions before it.
func (a *auditor) follow(s *study) finding {
	deep, d := &a.deep, s.rerun
	last, lostTrack := deep.last, deep.lostTrack
	deep.last, deep.lostTrack = d, d == nil
	if d == nil || lostTrack {
		return finding{unchecked, "It, or the record before it, could not be replayed."}
	}
	subject := "Record " + itoa(s.seq) + " does not follow from "
	if differences := d.Follows(last); len(differences) > 0 {
		return finding{broken, subject + "the records before it: " + list(differences) + "."}
	}
	// Only the actions since the last record matter, and going through all of them for each would be quadratic.
	events := a.events[:min(d.ChainSeq, uint64(len(a.events)))]
	if last != nil {
		events = events[min(last.ChainSeq, uint64(len(events))):]
	}
	switch differences, err := d.CompareActions(events); {
	case err != nil:
		return finding{unchecked, sentence(err.Error())}
	case len(differences) > 0 && s.canonical && a.chainRead:
		return finding{broken, subject + "the desk's actions: " + list(differences) + "."}
	case len(differences) > 0:
		return finding{stuck, subject + "the desk's actions: " + list(differences) + ". But its block was not found on the chain, so a reorganisation may explain it."}
	}
	return finding{grade: held}
}

func (a *auditor) note(tally int, seq int64, found finding) {
	switch found.grade {
	case skipped:
	case held:
		a.deep.held[tally]++
	case unchecked:
		if a.deep.unchecked[tally]++; a.deep.unchecked[tally] == 1 {
			a.tallies[tally].worsen(unchecked, "The first is record "+itoa(seq)+". "+found.detail)
		}
	case stuck:
		a.tallies[tally].worsen(stuck, found.detail)
	case broken:
		a.fault(tally, seq, found.detail)
	}
}

func (a *auditor) deepOutcome(tally int) finding {
	found, holds := a.tallies[tally], a.deep.held[tally]
	switch {
	case found.grade > unchecked:
		return found
	case found.grade == unchecked:
		return finding{unchecked, "It holds for " + count(holds, "record") + ", and could not be checked for " + itoa(a.deep.unchecked[tally]) + ". " + found.detail}
	case holds == 0:
		return finding{skipped, "No record has this to check."}
	case tally == tallyDate:
		return finding{held, "It holds for every sealed record."}
	}
	return finding{held, "It holds for " + count(holds, "record") + "."}
}
