package verify

import (
	"math/big"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/snapshot"
)

// The rules in this file are those that a check and an audit share. Each gives
// the evidence of a fault, or "".

const (
	// A record's clock may run this far ahead of the chain's.
	clockSlack = base.Hour
	// A running agent seals daily, so a seal later than this needs explaining.
	lateAfter = 26 * base.Hour
)

func name(r *record.Record) string { return "Record " + itoa(r.Seq) }

// readFault grades the error of reading a record.
func readFault(err error) grade {
	if _, newer := err.(*record.NewerError); newer { //nolint:errorlint // it is never wrapped, and errors.As needs reflection
		return stuck
	}
	return broken
}

// A linker holds each record of a run to those before it: step 2.
type linker struct {
	last record.Record // the last that could be read
	// started is set once there is a last, and adjacent while it is the one just before.
	started, adjacent bool
	afterNewer        bool
}

// gap notes a record that could not be read.
func (l *linker) gap(newer bool) { l.adjacent, l.afterNewer = false, l.afterNewer || newer }

// next takes the following record. linked says that it commits to the one before.
func (l *linker) next(r *record.Record) (linked bool, fault string) {
	last := &l.last
	switch {
	case r.Seq == 1 && r.HasPrevHash && !r.PrevHash.IsZero():
		fault = "Record 1 must have zeros as its prevHash, but has " + r.PrevHash.String() + "."
	case l.afterNewer:
		fault = name(r) + " is of version " + itoa(int64(r.Version)) + ", but follows a record of a higher version."
	case !l.started:
	case r.ChainID != last.ChainID || r.Desk != last.Desk:
		fault = name(r) + " is of " + identity(r.Desk, r.ChainID) + ", but record " + itoa(last.Seq) + " is of " + identity(last.Desk, last.ChainID) + "."
	case r.Version < last.Version:
		fault = name(r) + " is of version " + itoa(int64(r.Version)) + ", but follows a record of version " + itoa(int64(last.Version)) + "."
	case !l.adjacent:
	case r.Seq != last.Seq+1:
		fault = name(r) + " follows record " + itoa(last.Seq) + ": records are left out, repeated or out of order."
	case r.HasPrevHash && r.PrevHash != last.Fingerprint:
		fault = name(r) + " has the prevHash " + r.PrevHash.String() + ", but record " + itoa(last.Seq) + " has the fingerprint " +
			last.Fingerprint.String() + ": one of the two has been changed."
	default:
		linked = r.HasPrevHash
	}
	l.last, l.started, l.adjacent, l.afterNewer = *r, true, true, false
	return linked, fault
}

func identity(desk base.Address, chainID int64) string {
	return "the desk " + desk.String() + " on chain " + itoa(chainID)
}

// orderFault holds an event to the actions that its record had seen: step 4.
func orderFault(r *record.Record, e *evm.Event) string {
	if r.Version == 0 || r.SeqBefore < 0 || e.Seq > uint64(r.SeqBefore) {
		return ""
	}
	return name(r) + " says that the desk had made " + count(r.SeqBefore, "action") + " already, yet action " + utoa(e.Seq) + " carries its fingerprint."
}

// Describes reports whether a record describes an action that carries its
// fingerprint, as step 5 requires. Any record describes a checkpoint, and one of
// version 0 any action.
func Describes(r *record.Record, e evm.Event) bool { return tradeFault(r, &e) == "" }

// tradeFault holds a trade or a vault move to its record: step 5.
func tradeFault(r *record.Record, e *evm.Event) string {
	if r.Version == 0 || e.Kind == evm.Checkpoint {
		return ""
	}
	in, out := e.Kind.Decimals()
	var says string
	switch {
	case !r.Acted():
		says = "its outcome is " + r.Outcome
	case r.Side == "":
		says = "it has no candidate"
	case r.Side != e.Kind.Side():
		says = "it says " + r.Side
	case (e.Kind == evm.Bought || e.Kind == evm.Sold) && r.Token != e.Token:
		says = "it names the token " + r.Token.String()
	case r.AmountIn == "":
		says = "it has no preview"
	case compareAmount(e.In, in, r.AmountIn) != 0:
		says = "it says " + clip(r.AmountIn, longestQuote) + " in"
	case compareAmount(e.Out, out, r.MinOut) < 0:
		says = "it wants at least " + clip(r.MinOut, longestQuote) + " out"
	default:
		return ""
	}
	return "Under the fingerprint of record " + itoa(r.Seq) + " the desk " + deed(e) + ", in transaction " + e.TxHash.String() + ", but " + says + "."
}

func twiceFault(r *record.Record, first, second *evm.Event) string {
	return name(r) + " stands behind two trades: actions " + utoa(first.Seq) + " and " + utoa(second.Seq) + ", the second in transaction " + second.TxHash.String() + "."
}

// compareAmount compares units with a record's decimal exactly, however many digits that has.
func compareAmount(units *big.Int, decimals int, text string) int {
	whole, fraction, _ := strings.Cut(text, ".")
	kept := min(len(fraction), decimals)
	floor, err := base.ParseDecimal(whole+"."+fraction[:kept]+"0", decimals)
	if err != nil {
		return -1 // past any amount that an event can hold
	}
	if order := units.Cmp(floor); order != 0 || strings.Trim(fraction[kept:], "0") == "" {
		return order
	}
	return -1
}

// How much is quoted of a record's own text, and of the list of its faults.
const longestQuote, longestFault = 100, 2000

func clip(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	for at := range text {
		if at >= longest {
			return text[:at] + "…"
		}
	}
	return text
}

// deed says what an action did.
func deed(e *evm.Event) string {
	if e.Kind == evm.Checkpoint {
		return "made a checkpoint"
	}
	inDecimals, outDecimals := e.Kind.Decimals()
	in, out := base.FormatDecimal(e.In, inDecimals), base.FormatDecimal(e.Out, outDecimals)
	switch e.Kind {
	case evm.Bought:
		return "bought " + out + " of the token " + e.Token.String() + " for " + in + " USDG"
	case evm.Sold:
		return "sold " + in + " of the token " + e.Token.String() + " for " + out + " USDG"
	case evm.Swept:
		return "put " + in + " USDG into the vault for " + out + " shares"
	default:
		return "took " + out + " USDG out of the vault for " + in + " shares"
	}
}

// dateFault holds a record's date to its seal: step 6.
func dateFault(seq int64, date, sealedAt base.Time) string {
	if date <= sealedAt+clockSlack {
		return ""
	}
	return "Record " + itoa(seq) + " is dated " + date.String() + ", more than an hour after the block that seals it, of " + toSecond(sealedAt) + "."
}

// snapshotFinding holds a snapshot, or nil, to the record that should name it: step 6.
func snapshotFinding(r *record.Record, data []byte) finding {
	switch {
	case data == nil && !r.HasSnapshot:
		return finding{skipped, "The record names no snapshot."}
	case data == nil:
		return finding{unchecked, name(r) + " names the snapshot " + r.Snapshot.Digits() + ", which was not supplied."}
	case !r.HasSnapshot:
		return finding{broken, "A snapshot is offered, but record " + itoa(r.Seq) + " names none."}
	case snapshot.Name(data) != r.Snapshot:
		return finding{broken, "The snapshot offered is not the one that record " + itoa(r.Seq) + " names: " + snapshot.Check(r.Snapshot, data).Error() + "."}
	}
	return finding{held, "Its SHA-256 is " + r.Snapshot.Digits() + ", as the record says."}
}

// mandateFinding does the same for a mandate, and gives its canonical bytes if it holds.
func mandateFinding(r *record.Record, mandate []byte) (finding, []byte) {
	want, named := r.Mandate, r.HasMandate
	if r.Version == 0 && mandate != nil {
		// That version has no such member, but allows any.
		hash, err := base.ParseHash(r.Value().Get("mandate").Get("fingerprint").Str())
		want, named = hash, err == nil
	}
	switch {
	case mandate == nil && !named:
		return finding{skipped, "The record names no mandate."}, nil
	case mandate == nil:
		return finding{unchecked, name(r) + " names the mandate " + want.String() + ", which was not supplied."}, nil
	case !named:
		return finding{broken, "A mandate is offered, but record " + itoa(r.Seq) + " names none."}, nil
	}
	text, err := canonical(mandate)
	if err != nil {
		return finding{broken, "The mandate offered for record " + itoa(r.Seq) + " cannot be read: " + err.Error() + "."}, nil
	}
	if got := base.Keccak(text); got != want {
		return finding{broken, name(r) + " names the mandate " + want.String() + ", but the one offered has the fingerprint " + got.String() + "."}, nil
	}
	return finding{held, "Its fingerprint is " + want.String() + ", as the record says."}, text
}

func canonical(saved []byte) ([]byte, error) {
	text, err := canon.Decode(saved)
	if err != nil {
		return nil, err
	}
	return canon.Canonical(text)
}
