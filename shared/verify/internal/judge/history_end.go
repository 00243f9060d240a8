package judge

// End judges the seals lines, once every record has been added. It gives the
// index of each due action whose hash is no record's, for [History.AddUnrecorded].
func (h *History) End() (unrecorded []int) {
	h.noteLackingFile()
	h.Unsealed, h.waiting = h.Unsealed+h.waiting, 0
	if found := Expect(Identity{Desk: h.Head.Desk}, h.Expected, 0); found.Grade == Failed && h.Head.Records == 0 {
		h.Note(Expected, 0, found)
	}
	events := h.events()
	for i := range h.Seals {
		line := &h.Seals[i]
		seq := line.RecordSeq
		if seq > h.Head.Records {
			h.Note(Seals, 0, Inconclusive.With(UncountedRecord{line, h.Head.Records}))
			seq = 0
		}
		switch {
		case h.Actions == nil:
		case line.ChainSeq > int64(len(events)):
			h.Note(Seals, 0, Inconclusive.With(AheadOfChain{0, line.ChainSeq, h.Actions.Contract}))
		case line.DecisionHash != events[line.ChainSeq-1].DecisionHash:
			h.Note(Seals, seq, Failed.With(FalseSealsLine{Line: line, Event: &events[line.ChainSeq-1]}))
		}
	}
	if h.Actions != nil && h.valid < h.Head.Records {
		h.Note(Complete, 0, Unchecked.With(RecordsUnread))
		return nil
	}
	for i := range int(min(int64(len(events)), h.due)) {
		if h.carried[i] == 0 {
			unrecorded = append(unrecorded, i)
		}
	}
	return unrecorded
}

// Outcome is what a step found over the whole history. ok is false for one that the audit does not report.
func (h *History) Outcome(step Step) (found Finding, ok bool) {
	found = h.findings[step]
	if actions := int64(len(h.events())); step == Complete && actions > h.due {
		found.Worsen(Inconclusive.With(StaleCopy{actions, h.due}))
	}
	passed := func(count int64) Finding { return Passed.With(Counted{step, count, h.Head.Seals}) }
	switch {
	case step >= Date:
		return h.tallied(step, found)
	case step == Kept && h.Kept != nil:
		found = h.compareKept()
	case step == Kept || step == Expected && found.Grade == Skipped:
		return found, false
	case found.Grade != Skipped:
	case step == Files:
		found = passed(h.Head.Records)
	case h.valid == 0 && step <= Links:
		found.Cause = NoRecordRead
	case step == Records:
		found = passed(h.valid)
	case step == Links:
		found = Passed.With(LinksHold)
	case h.Actions == nil:
		found.Cause = ActionsUnread
	case step == Seals:
		found = passed(int64(len(h.Seals)))
	case step == Heads:
		found = Passed.With(HeadsHold)
	case step == Trades && h.Entries > 0 && h.Decisions() == 0:
		return found, false
	case step == Trades:
		found = passed(h.Trades)
	default:
		found = passed(h.Unrecorded)
	}
	return found, true
}
