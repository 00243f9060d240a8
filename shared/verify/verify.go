// Package verify checks a trading agent's records against the chain, without
// trusting whoever published them.
//
// [Check] judges one record, from a proof:
//
//  1. Each record is valid for its version.
//  2. Each next record has the same chain and desk, the next seq, no lower
//     version, and the fingerprint of the one before as its prevHash.
//  3. The RPC is on the record's chain.
//  4. The transaction succeeded, and the desk emitted the last record's
//     fingerprint in it.
//  5. If that was a trade or a vault move, the record describes it.
//  6. The record is not dated after its seal, and the snapshot and the mandate
//     are the ones that it names.
//  7. The rules, run again, give its outcome, and its prices were the pools'.
//
// [Audit] judges a desk's whole history, and so also shows that nothing is
// missing and that no record has a twin. It reads the files that the records name.
//
// Evidence of a fault outranks everything else, and absence is never evidence.
// The RPC is the root of trust: every RPC in use must answer and agree, and each
// report names them. The package opens no file or socket and reads no clock; it
// reaches the world through [Options.Files] and [Options.Transport].
package verify

import (
	"context"
	"io"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/evm"
)

// Options say how to reach the world, and what the reader expects. Callbacks
// are called one at a time.
type Options struct {
	// Transport posts to RPCs. Without one, the chain cannot be read.
	Transport evm.Transport
	// Files reads a target that is given by its location.
	Files archive.Fetcher

	// RPC lists the reader's own choice of RPCs, which replaces all others.
	RPC []string
	// OfferedRPC lists those that a site or a link offers. They are asked beside
	// the chain's built-in RPC, never in its place. Where there is none, only one on loopback is asked.
	OfferedRPC []string
	// Desk is the address whose records the reader expects, if any.
	Desk string
	// TrustKeys are Ed25519 public keys, in hex, whose signatures of answers count beside the
	// built-in ones. They must come from the provider, and never from the site.
	TrustKeys []string
	// OnStep is told of each step as it completes.
	OnStep func(Step)

	// Tx is the sealing transaction, for a bare record or in place of a proof's.
	Tx string
	// Finality is "safe" or "finalized" to require that of the seal.
	Finality string
	// Name is the file name of the bytes given to Check. A snapshot is known by it.
	Name string
	// Site is the location of the site that publishes the record given to Check. Its
	// files are read there, and so is its seal if what was given names none. For
	// a snapshot, the record that names it is looked for there, and checked.
	Site string
	// Shown holds the bytes that a page has drawn. Each that is set is judged in
	// place of what the target holds.
	Shown archive.Shown

	// RecordsOnly makes an audit leave out the files that the records name.
	RecordsOnly bool
	// Deep makes an audit check each record's date, rules and prices too.
	Deep bool
	// Sample, unless 0, makes an audit deep, but has it compare blocks, pool prices and
	// old state only for every trade and for so many records drawn at random.
	Sample int
	// Random is needed with Sample, and gives 32 bytes. The publisher must not be able to foresee them.
	Random io.Reader
	// Expect is a fingerprint that was kept from an earlier audit. A history without it fails.
	Expect string
	// OnProgress is told how far an audit has come.
	OnProgress func(Progress)
	// Parallel is how many files an audit scans at once. The default is 4.
	Parallel int
	// Scan, if set, must give what [Scan] gives. It lets an audit of the records only
	// use other threads or machines, and is called from Parallel goroutines.
	Scan func(ctx context.Context, location string, lines int) ([]byte, error)
}

// Progress is how far one phase of an audit has come.
type Progress struct {
	Phase       string // "chain", counting actions; in a deep audit, those of [statement.Progress]; and then "records"
	Done, Total int64
}

// An InputError is bad usage, or input that cannot be read. There is no verdict.
// It is never wrapped, so a type assertion finds it.
type InputError struct{ Message string }

func (e *InputError) Error() string { return e.Message }
