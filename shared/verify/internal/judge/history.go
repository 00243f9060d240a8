package judge

import (
	"errors"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
)

// A History takes a desk's records in order, and compares each with those before
// it, the seals files and the contract's actions. It grows with the actions, and
// not with the records.
type History struct {
	Head     archive.Head
	Seals    []archive.Seal
	Actions  *evidence.Actions // nil if they could not be read, or are another desk's
	Expected []base.Address    // every desk that the reader has named
	Kept     *base.Hash        // a fingerprint that the reader expects to find, or nil
	Named    *NamedFiles       // nil if only the records are read
	Deep     *Deep             // nil unless the audit is deep
	Tally

	// Whose the records are.
	ChainID uint64
	Desk    base.Address

	Records           int64 // that were read
	Entries           int64 // of those, how many have nothing to do with trading
	SealedThrough     int64
	SealedFingerprint base.Hash
	Unsealed          int64
	Unrecorded        int64
	PossibleTwins     int64 // of those, how many carry a hash that could be a fingerprint
	NotShown          int64
	// Trades carry a record's fingerprint. So do UncomparedTrades, whose records are of version 0.
	Trades, UncomparedTrades int64
	// FirstBad is the lowest seq at which a step fails, and FirstFault is what was found there.
	FirstBad   int64
	FirstFault Finding
	// Suspect is the record that was most likely changed. A change first shows in the next record's link.
	Suspect int64

	// Pending are faults that wait for [History.Resolve].
	Pending []PendingFault
	// VaultMoves wait for the desk's vault to be read.
	VaultMoves []VaultMove

	findings [StepCount]Finding
	linker   linker
	heads    []base.Hash         // the contract's head after each number of actions
	byHash   map[base.Hash][]int // the events that carry a hash
	named    map[int64][]int     // the seals lines that name a record
	carried  []int64             // the record whose fingerprint each event carries, or 0
	valid    int64               // records that could be read
	waiting  int64               // linked records since the last that is sealed
	due      int64               // the most actions that anything published counts
	keptSeq  int64

	quotedTruly int64 // the most actions whose true head a record has quoted
}

// A PendingFault is a record's false account of the contract. It is true of the
// chain that the record saw, if a reorganisation has since replaced that block.
type PendingFault struct {
	Seq         int64
	Fingerprint base.Hash
	step        Step
	found       Finding
}

// The causes that are about a whole history.
type (
	// OtherHead is a head.json that names another desk or chain than the records.
	OtherHead struct{ Head, Records Identity }
	// FalseHead is a record's seqBefore that is negative, or its headBefore that is not the contract's.
	FalseHead struct {
		Seq, SeqBefore int64
		Stated, Actual base.Hash
	}
	// AheadOfChain is record Seq, or with Seq 0 a seals line, that counts more actions than the contract has.
	AheadOfChain struct {
		Seq, Counted int64
		Contract     *evidence.Contract
	}
	// FalseSealsLine differs from the fingerprint of the record that it names, or from the Event.
	FalseSealsLine struct {
		Line        *archive.Seal
		Fingerprint base.Hash
		Event       *evm.Event
	}
	// UncountedRecord is named by a seals line, but is past the count in head.json.
	UncountedRecord struct {
		Line    *archive.Seal
		Records int64
	}
	// StaleCopy accounts for fewer actions than the contract has made.
	StaleCopy struct{ Actions, Due int64 }
	// AllActions says that a contract's actions have been read.
	AllActions struct{ *evidence.Contract }
	// Counted says how much a step passed for.
	Counted struct {
		Step         Step
		Count, Seals int64
	}
)

// Start indexes the seals and the actions. It comes before the first record.
func (h *History) Start() {
	events := h.events()
	h.ChainID, h.Desk, h.due = h.Head.ChainID, h.Head.Desk, h.Head.Seals
	h.heads, h.carried = make([]base.Hash, 1, len(events)+1), make([]int64, len(events))
	h.byHash, h.named = map[base.Hash][]int{}, map[int64][]int{}
	for i := range events {
		e := &events[i]
		h.heads = append(h.heads, evm.NextHead(h.heads[i], e.Seq, e.DecisionHash))
		h.byHash[e.DecisionHash] = append(h.byHash[e.DecisionHash], i)
	}
	for i, seal := range h.Seals {
		h.named[seal.RecordSeq] = append(h.named[seal.RecordSeq], i)
	}
}

func (h *History) events() []evm.Event {
	if h.Actions == nil {
		return nil
	}
	return h.Actions.Events
}

// Note takes in a finding about record seq, or about none if seq is 0.
func (h *History) Note(step Step, seq int64, found Finding) {
	h.findings[step].Worsen(found)
	if found.Grade != Failed || seq == 0 {
		return
	}
	broken, _ := found.Cause.(*BrokenLink)
	wrongPrevHash := broken != nil && broken.Fault == WrongPrevHash
	switch {
	case h.FirstBad == 0 || seq < h.FirstBad:
		h.FirstBad, h.Suspect, h.FirstFault, h.findings[step] = seq, seq, found, found
		if wrongPrevHash && !h.Carries(broken.Last.Fingerprint) {
			h.Suspect--
		}
	case wrongPrevHash && seq == h.FirstBad+1, step == Seals && seq == h.FirstBad:
		h.Suspect = h.FirstBad // its own fingerprint is contradicted too
	}
}

// Carries reports whether any of the contract's actions carries a fingerprint.
func (h *History) Carries(fingerprint base.Hash) bool {
	return h.Actions != nil && len(h.byHash[fingerprint]) > 0
}

// Add takes the entry that stands in place seq.
func (h *History) Add(e *evidence.Entry, seq int64) {
	if e.Kind == evidence.EntryMissing {
		h.Note(Files, 0, Inconclusive.With(MissingFile{errors.New(e.Message)}))
		h.linker.gap(false)
		return
	}
	if h.Records++; e.Kind != evidence.EntryRecord {
		newer := e.Kind == evidence.EntryNewer
		h.Note(Records, seq, Unreadable{Seq: seq, Message: e.Message, Newer: newer}.finding())
		h.linker.gap(newer)
		h.Unsealed++
		return
	}
	r := &e.Record
	if h.valid++; h.valid == 1 {
		h.identify(r, seq)
	}
	if isEntry(r) {
		h.Entries++
	}
	if h.Kept != nil && r.Fingerprint == *h.Kept {
		h.keptSeq = seq
	}
	linked, found := h.linker.next(r, e.Follows)
	if r.Seq != seq && h.findings[Links].Grade != Failed {
		found = Failed.With(&BrokenLink{Fault: Misplaced, Record: r.Tail(), Other: seq})
	}
	if h.Note(Links, seq, found); !linked {
		h.Unsealed, h.waiting = h.Unsealed+h.waiting, 0
	}
	if h.waiting++; h.Deep != nil {
		h.Deep.awaitSeal(seq, r, linked)
	}
	for _, i := range h.named[seq] {
		if line := &h.Seals[i]; line.DecisionHash != r.Fingerprint {
			h.Note(Seals, seq, Failed.With(FalseSealsLine{Line: line, Fingerprint: r.Fingerprint}))
		}
	}
	if r.HasEnvelope() {
		h.compareHead(r, seq)
	}
	if h.Actions != nil {
		h.compareActions(r, seq)
	}
}

// identify compares the first record with head.json and with what the reader expects.
func (h *History) identify(r *record.Record, seq int64) {
	h.ChainID, h.Desk = uint64(max(r.ChainID, 0)), r.Desk
	is, head := Identity{Desk: r.Desk, ChainID: r.ChainID}, Identity{Desk: h.Head.Desk, ChainID: int64(h.Head.ChainID)}
	if is != head {
		h.Note(Expected, seq, Failed.With(&OtherHead{head, is}))
		h.Actions = nil
	}
	h.Note(Expected, seq, Expect(is, h.Expected, 0))
}

// IsHeadsDesk reports whether the records are of the desk that head.json names, whose contract was read.
func (h *History) IsHeadsDesk() bool { return h.Desk == h.Head.Desk && h.ChainID == h.Head.ChainID }

func (h *History) compareHead(r *record.Record, seq int64) {
	h.due = max(h.due, r.SeqBefore)
	// The head of no actions is known without the chain.
	known := r.SeqBefore == 0 || r.SeqBefore > 0 && h.Actions != nil && r.SeqBefore < int64(len(h.heads))
	var head base.Hash
	if known {
		head = h.heads[r.SeqBefore]
	}
	if r.CheckHead(head, known) != 0 {
		h.noteUnlessReorganised(Heads, r, seq, Failed.With(&FalseHead{r.Seq, r.SeqBefore, r.HeadBefore, head}))
	} else if known {
		h.quotedTruly = max(h.quotedTruly, r.SeqBefore)
	} else if h.Actions != nil && h.findings[Heads].Grade < Inconclusive {
		h.Note(Heads, seq, Inconclusive.With(AheadOfChain{r.Seq, r.SeqBefore, h.Actions.Contract}))
	}
}

func (h *History) noteUnlessReorganised(step Step, r *record.Record, seq int64, found Finding) {
	switch excusable := found.Grade == Failed && r.SeqBefore > 0 && h.FirstBad == 0; {
	case excusable && r.HasInputs():
		h.Pending = append(h.Pending, PendingFault{seq, r.Fingerprint, step, found})
	// A writer that has quoted the true head of so many actions cannot plead that it saw others.
	case excusable && r.HasFiles() && r.SeqBefore > h.quotedTruly:
		h.Note(step, seq, Inconclusive.With(TakenBack{found.Cause}))
	default:
		h.Note(step, seq, found)
	}
}

// Resolve takes in a pending fault, once its record's block has been looked for.
// canonical is also true for a record that quotes no block.
func (h *History) Resolve(p PendingFault, canonical bool) {
	if !canonical {
		p.found.Excuse(false)
	}
	h.Note(p.step, p.Seq, p.found)
}

// compareActions judges each action that carries the record's fingerprint.
func (h *History) compareActions(r *record.Record, seq int64) {
	var move *evm.Event
	for n, i := range h.byHash[r.Fingerprint] {
		e := &h.Actions.Events[i]
		h.carried[i] = seq
		h.noteUnlessReorganised(Seals, r, seq, compareOrder(r, e))
		h.Note(Trades, seq, CompareTrade(r, e))
		if vaultMove, ok := VaultMoveOf(r, e); ok {
			h.VaultMoves = append(h.VaultMoves, vaultMove)
		}
		if e.Kind != evm.Checkpoint {
			if move != nil {
				h.Note(Trades, seq, Failed.With(TwoTrades{r.Seq, move, e}))
			}
			if move = e; r.HasEnvelope() {
				h.Trades++
			} else {
				h.UncomparedTrades++
			}
		}
		if n == 0 {
			h.SealedThrough, h.SealedFingerprint, h.waiting = seq, r.Fingerprint, 0
			if h.Deep != nil {
				h.compareDates(h.Actions.Times[i])
			}
		}
	}
	if r.Acted() && move == nil {
		h.NotShown++
	}
}
