package verify

import (
	"context"
	"errors"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// A merger takes the scanned records in order, and holds each against those
// before it, the seals files and the chain.
type merger struct {
	linker  linker
	heads   []base.Hash         // the contract's head after each number of actions
	byHash  map[base.Hash][]int // the events that carry a hash
	named   map[int64][]int     // the seals lines that name a record
	valid   int64               // records that could be read
	waiting int64               // linked records since the last that is sealed
	due     int64               // the most actions that anything published counts
	trades  int64
}

func (a *auditor) index() {
	a.heads, a.recorded = make([]base.Hash, 1, len(a.events)+1), make([]bool, len(a.events))
	a.byHash, a.named, a.due = map[base.Hash][]int{}, map[int64][]int{}, a.head.Seals
	for i := range a.events {
		e := &a.events[i]
		a.heads = append(a.heads, evm.NextHead(a.heads[i], e.Seq, e.DecisionHash))
		a.byHash[e.DecisionHash] = append(a.byHash[e.DecisionHash], i)
	}
	for i, seal := range a.seals {
		a.named[seal.RecordSeq] = append(a.named[seal.RecordSeq], i)
	}
}

var errScan = errors.New("Options.Scan gave something other than what Scan gives")

func (a *auditor) merge(ctx context.Context, files <-chan chan scanned) error {
	a.index()
	a.progress("records", 0, a.head.Records)
	file, absent := int64(0), 0
	for result := range files {
		s := <-result
		if ctx.Err() != nil {
			return ctx.Err()
		} else if s.err != nil {
			return s.err
		}
		first := file*archive.LinesPerFile + 1
		whole, err := a.mergeFile(s.scan, first, archive.LinesIn(file, a.head.Records))
		if err == nil && a.Deep {
			err = a.deepen(ctx, s.lines, first)
		}
		if err != nil {
			return err
		}
		file, absent = file+1, absent+1
		a.progress("records", min(file*archive.LinesPerFile, a.head.Records), a.head.Records)
		if whole {
			absent = 0
		} else if absent == maxMissing {
			break
		}
	}
	a.report.Unsealed += a.waiting
	return ctx.Err()
}

func (a *auditor) mergeFile(scan []byte, first int64, lines int) (whole bool, err error) {
	var r record.Record
	seq := first
	for reader := (scanReader{rest: string(scan)}); reader.rest != ""; seq++ {
		kind, message := reader.next(&r)
		switch {
		case reader.damaged:
			return false, errScan
		case kind == entryTooLarge:
			return false, &InputError{message}
		case kind == entryMissing:
			a.tallies[tallyFiles].worsen(stuck, missing(errors.New(message)).detail)
			a.linker.gap(false)
			return false, nil
		case kind == entryRecord:
			a.take(&r, seq)
		case kind == entryNewer:
			a.tallies[tallyRecords].worsen(stuck, "Record "+itoa(seq)+": "+message+".")
		default:
			a.fault(tallyRecords, seq, "Record "+itoa(seq)+": "+message+".")
		}
		if a.report.Records++; kind != entryRecord {
			a.linker.gap(kind == entryNewer)
			a.report.Unsealed++
		}
	}
	if seq-first != int64(lines) {
		return false, errScan
	}
	return true, nil
}

// fault notes evidence against record seq, or against none if seq is 0.
func (a *auditor) fault(tally int, seq int64, evidence string) {
	if evidence == "" {
		return
	}
	a.tallies[tally].worsen(broken, evidence)
	// The summary speaks of the first bad record.
	if r := a.report; seq != 0 && (r.FirstBad == 0 || seq < r.FirstBad) {
		r.FirstBad, a.worst = seq, finding{broken, evidence}
		a.tallies[tally].detail = evidence
	}
}

// take judges the record that stands in place seq.
func (a *auditor) take(r *record.Record, seq int64) {
	if a.valid++; a.valid == 1 {
		a.identify(r, seq)
	}
	linked, fault := a.linker.next(r)
	if r.Seq != seq && a.tallies[tallyLinks].grade != broken {
		fault = name(r) + " stands in the place of record " + itoa(seq) + ": records are left out, repeated or out of order."
	}
	a.fault(tallyLinks, seq, fault)
	if !linked {
		a.report.Unsealed += a.waiting
		a.waiting, a.deep.waiting = 0, a.deep.waiting[:0]
	}
	if a.waiting++; a.Deep {
		a.deep.await(seq, r.Date)
	}
	for _, i := range a.named[seq] {
		if line := &a.seals[i]; line.DecisionHash != r.Fingerprint {
			a.fault(tallySeals, seq, "The seals line of action "+itoa(line.ChainSeq)+" says that record "+itoa(seq)+" has the fingerprint "+
				line.DecisionHash.String()+", but it has "+r.Fingerprint.String()+".")
		}
	}
	if r.Version > 0 {
		a.holdHead(r, seq)
	}
	if a.chainRead {
		a.holdActions(r, seq)
	}
}

// identify holds the first record to head.json and to what the reader expects.
func (a *auditor) identify(r *record.Record, seq int64) {
	a.report.ChainID, a.report.Desk = uint64(max(r.ChainID, 0)), r.Desk
	if r.Desk != a.head.Desk || r.ChainID != int64(a.head.ChainID) {
		a.fault(tallyExpected, seq, "head.json names "+identity(a.head.Desk, int64(a.head.ChainID))+", but the records are of "+identity(r.Desk, r.ChainID)+".")
		// What was read from the chain is about another desk.
		a.chainRead, a.reachable, a.report.Code = false, false, codeUnknown
	}
	if fault := a.unexpected(r.Desk); fault != "" {
		a.fault(tallyExpected, seq, "This history "+fault+".")
	}
	a.tallies[tallyExpected].worsen(held, "The records are of "+identity(r.Desk, r.ChainID)+".")
}

func (a *auditor) holdHead(r *record.Record, seq int64) {
	a.due = max(a.due, r.SeqBefore)
	switch {
	case r.SeqBefore < 0:
		a.fault(tallyHeads, seq, name(r)+" says that the desk had made "+count(r.SeqBefore, "action")+".")
	// The head of no actions is known without the chain.
	case !a.chainRead && r.SeqBefore > 0:
	case r.SeqBefore >= int64(len(a.heads)):
		if a.tallies[tallyHeads].grade < stuck {
			a.tallies[tallyHeads].worsen(stuck, name(r)+" had seen "+count(r.SeqBefore, "action")+", but "+a.chainHasOnly())
		}
	case r.HeadBefore != a.heads[r.SeqBefore]:
		a.fault(tallyHeads, seq, name(r)+" says that the contract's head after "+count(r.SeqBefore, "action")+" was "+r.HeadBefore.String()+
			", but it was "+a.heads[r.SeqBefore].String()+".")
	}
}

func (a *auditor) chainHasOnly() string {
	if !a.contract.exists {
		return "the RPC has no contract at that address. It may be behind."
	}
	return "the RPC knows of only " + itoa(int64(len(a.events))) + ". It may be behind."
}

// holdActions is steps 4 and 5 for each event that carries the record's fingerprint.
func (a *auditor) holdActions(r *record.Record, seq int64) {
	var move *evm.Event
	for n, i := range a.byHash[r.Fingerprint] {
		e := &a.events[i]
		a.recorded[i] = true
		a.fault(tallySeals, seq, orderFault(r, e))
		a.fault(tallyTrades, seq, tradeFault(r, e))
		if e.Kind != evm.Checkpoint {
			if move != nil {
				a.fault(tallyTrades, seq, twiceFault(r, move, e))
			}
			if move = e; r.Version > 0 {
				a.trades++
			}
		}
		if n == 0 {
			a.report.SealedThrough, a.report.SealedFingerprint, a.waiting = seq, r.Fingerprint, 0
			if a.Deep {
				a.holdDates(a.times[i])
			}
		}
	}
	if r.Acted() && move == nil {
		a.report.NotShown++
	}
}

// settle judges what can only be judged once every record has been read.
func (a *auditor) settle(ctx context.Context) {
	if fault := a.unexpected(a.head.Desk); fault != "" && a.head.Records == 0 {
		a.fault(tallyExpected, 0, "This history "+fault+".")
	}
	for _, line := range a.seals {
		of := "The seals line of action " + itoa(line.ChainSeq)
		if line.RecordSeq > a.head.Records {
			a.tallies[tallySeals].worsen(stuck, of+" names record "+itoa(line.RecordSeq)+", but head.json counts only "+itoa(a.head.Records)+".")
			line.RecordSeq = 0
		}
		switch {
		case !a.chainRead:
		case line.ChainSeq > int64(len(a.events)):
			a.tallies[tallySeals].worsen(stuck, of+" is published, but "+a.chainHasOnly())
		case line.DecisionHash != a.events[line.ChainSeq-1].DecisionHash:
			e := &a.events[line.ChainSeq-1]
			a.fault(tallySeals, line.RecordSeq, of+" has the hash "+line.DecisionHash.String()+", but on the chain, in transaction "+e.TxHash.String()+", it is "+e.DecisionHash.String()+".")
		}
	}
	if !a.chainRead {
		return
	}
	complete := &a.tallies[tallyComplete]
	if a.valid < a.head.Records {
		complete.worsen(unchecked, "Not every record could be read, so no action can be said to lack one.")
	} else {
		var strays []int
		for i := range min(int64(len(a.events)), a.due) {
			if !a.recorded[i] {
				strays = append(strays, int(i))
			}
		}
		a.judgeStrays(ctx, strays)
	}
	if actions := int64(len(a.events)); actions > a.due {
		complete.worsen(stuck, "The contract has made "+count(actions, "action")+", but this copy accounts for only "+itoa(a.due)+": it is stale, or has been cut short.")
	}
}

// outcome is a tally's finding, with words for one against which nothing was found.
func (a *auditor) outcome(tally int) finding {
	found, r := a.tallies[tally], a.report
	switch {
	case tally >= tallyDate:
		return a.deepOutcome(tally)
	case found.grade != skipped:
		return found
	case tally == tallyFiles:
		return finding{held, "All that head.json counts is there: " + count(a.head.Records, "record") + " and " + count(a.head.Seals, "seal") + "."}
	case a.valid == 0 && tally <= tallyLinks:
		return finding{skipped, "No record was read."}
	case tally == tallyRecords:
		return finding{held, count(a.valid, "record") + " read, each valid for its version."}
	case tally == tallyLinks:
		return finding{held, "No prevHash differs from the fingerprint of the record before, and no seq is left out."}
	case !a.chainRead:
		return finding{skipped, "The desk's actions could not be read."}
	case tally == tallySeals:
		return finding{held, count(int64(len(a.seals)), "line") + " held against the contract's events and the records."}
	case tally == tallyHeads:
		return finding{held, "Each record quotes the head that the contract had after the actions that it counts."}
	case tally == tallyTrades:
		return finding{held, "Trades and vault moves, each as its own record describes it: " + itoa(a.trades) + "."}
	case r.Unrecorded > 0:
		return finding{held, "Every action has its record, but for " + itoa(r.Unrecorded) + " that the owner made by hand."}
	}
	return finding{held, "Every action of the contract has its record."}
}
