package judge

// A Tally counts, for each step that looks into one record at a time, the
// records that it passed for and those that it could not be checked for.
type Tally struct{ Passed, Unchecked [StepCount]int64 }

// Partly is a step that could not be checked for some records, the first of which is Seq.
type Partly struct {
	Passed, Unchecked int64
	Seq               int64
	Why               Cause
}

// Count takes in what such a step found of record seq.
func (h *History) Count(step Step, seq int64, found Finding) {
	switch found.Grade {
	case Passed:
		h.Passed[step]++
	case Unchecked:
		h.Unchecked[step]++
		if h.Unchecked[step] == 1 {
			h.Note(step, seq, Unchecked.With(Partly{Seq: seq, Why: found.Cause}))
		}
	default:
		h.Note(step, seq, found)
	}
}

// tallied is [History.Outcome] for such a step.
func (h *History) tallied(step Step, found Finding) (_ Finding, reported bool) {
	switch partly, _ := found.Cause.(Partly); {
	case found.Grade > Unchecked:
	case found.Grade == Unchecked:
		partly.Passed, partly.Unchecked = h.Passed[step], h.Unchecked[step]
		found.Cause = partly
	case h.Passed[step] == 0:
		// A history that has nothing to do with trading is not asked about rules and prices.
		asked := h.Deep != nil && (h.Entries == 0 || h.Decisions() > 0)
		return Skipped.With(NothingToCheck), asked && step != Bodies && step != Balances && step != Feeds
	case step == Date:
		found = Passed.With(DatesHold)
	default:
		found = Passed.With(Counted{Step: step, Count: h.Passed[step]})
	}
	return found, true
}
