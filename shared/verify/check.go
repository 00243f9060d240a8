package verify

import (
	"context"
	"errors"
	"slices"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/snapshot"
)

// The values of a report's Trade.
const (
	tradeMatched  = "matched"
	tradeNone     = "none"
	tradeNotShown = "not_shown"
)

// A checker is the state of one check.
type checker struct {
	*run
	report      *Report
	tx          *archive.Transaction // the reader's, if any
	expectedSeq int64
	published   bool // the records come from a site, where one that cannot be read is a fault
	first, last *record.Record
	decided     decision
}

func newChecker(o Options) (*checker, error) {
	report := &Report{Kind: kindRecord}
	r, err := newRun(o, &report.Findings)
	if err != nil {
		return nil, err
	}
	c := &checker{run: r, report: report}
	if o.Finality != "" && !slices.Contains(finalities[:], o.Finality) {
		return nil, &InputError{"finality: want safe or finalized"}
	}
	if o.Tx != "" {
		hash, err := base.ParseHash(o.Tx)
		if err != nil {
			return nil, &InputError{"tx: " + err.Error()}
		}
		c.tx = &archive.Transaction{Hash: hash}
	}
	return c, nil
}

// Check judges a proof file, a bare record, or a snapshot whose file name is in
// o.Name. Its error is an *InputError or the context's: all else is a verdict.
func Check(ctx context.Context, data []byte, o Options) (*Report, error) {
	c, err := newChecker(o)
	if err != nil {
		return nil, err
	}
	return c.file(ctx, data, o.Name)
}

// CheckAt is Check for the file at a URL or a path, or for the URL of a
// decision page, whose proof it draws from the published files.
func CheckAt(ctx context.Context, location string, o Options) (*Report, error) {
	c, err := newChecker(o)
	if err != nil {
		return nil, err
	}
	place, err := c.visit(location)
	if err != nil {
		return nil, err
	}
	if place.Seq != 0 {
		return c.page(ctx, place)
	}
	limit := archive.MaxFileSize
	_, isSnapshot := snapshotName(place.Name)
	if isSnapshot {
		c.report.Kind, limit = kindSnapshot, archive.MaxSnapshotSize
	}
	data, err := archive.ReadFile(ctx, o.Files, location, place.Name, limit)
	switch {
	case err == nil:
		return c.file(ctx, data, place.Name)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !archive.IsURL(location) || errors.Is(err, archive.ErrTooLarge) || errors.Is(err, archive.ErrMissing) && !isSnapshot:
		return nil, &InputError{err.Error()}
	}
	c.step("files", missing(err))
	return c.finish(ctx, false)
}

// Proof draws the proof file of the decision whose page is at a URL. Beside an
// *InputError or the context's, its error may be an *archive.FileError.
func Proof(ctx context.Context, page string, o Options) ([]byte, error) {
	c, err := newChecker(o)
	if err != nil {
		return nil, err
	}
	place, err := c.visit(page)
	if err != nil {
		return nil, err
	}
	if place.Seq == 0 {
		return nil, &InputError{"want the URL of a decision page, which ends in decision.html?desk=0x…&seq=…"}
	}
	proof, err := c.draw(ctx, place)
	if err != nil {
		return nil, err
	}
	file, err := proof.Encode()
	if err != nil {
		return nil, &InputError{err.Error()}
	}
	return file, nil
}

func (c *checker) draw(ctx context.Context, place archive.Place) (proof *archive.Proof, err error) {
	folder := archive.Folder{Files: c.Files, Location: place.Folder}
	head, err := folder.Head(ctx)
	if err == nil {
		c.offer(head.RPC)
		proof, err = folder.Proof(ctx, head, place.Seq, c.Shown)
	}
	return proof, classify(ctx, err)
}

// classify turns an error of package archive into an *InputError, unless it is
// the context's or says only that a file could not be had.
func classify(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil || isMissing(err) && !errors.Is(err, archive.ErrTooLarge):
		return err
	}
	return &InputError{err.Error()}
}

func isMissing(err error) bool {
	_, ok := err.(*archive.FileError) //nolint:errorlint // it is never wrapped, and errors.As needs reflection
	return ok
}

func missing(err error) finding { return finding{stuck, "Could not read " + err.Error() + "."} }

func (c *checker) page(ctx context.Context, place archive.Place) (*Report, error) {
	c.expectedSeq, c.published = place.Seq, true
	proof, err := c.draw(ctx, place)
	if err != nil && !isMissing(err) {
		return nil, err
	} else if err != nil {
		c.step("files", missing(err))
	}
	if proof == nil {
		return c.finish(ctx, false)
	}
	return c.proof(ctx, proof)
}

func (c *checker) file(ctx context.Context, data []byte, name string) (*Report, error) {
	if want, ok := snapshotName(name); ok {
		return c.snapshotAlone(ctx, data, want)
	}
	proof, err := archive.ParseProof(data)
	if errors.Is(err, archive.ErrNewer) {
		c.step("files", finding{stuck, "The proof's format is newer than this verifier."})
		return c.finish(ctx, false)
	} else if err != nil {
		return nil, &InputError{err.Error()}
	}
	proof.Show(c.Shown)
	return c.proof(ctx, proof)
}

func (c *checker) proof(ctx context.Context, proof *archive.Proof) (*Report, error) {
	if c.tx != nil && (proof.Seal == nil || proof.Seal.Hash != c.tx.Hash) {
		proof.Seal = c.tx
	}
	whole, err := c.walk(proof.Records)
	if err != nil {
		return nil, err
	}
	if c.first == nil {
		return c.finish(ctx, false)
	}
	c.seal(ctx, proof.Seal, whole)

	if proof.Snapshot != nil {
		c.report.Snapshot = snapshot.Name(proof.Snapshot)
	}
	c.step("snapshot", snapshotFinding(c.first, proof.Snapshot))
	found, mandate := mandateFinding(c.first, proof.Mandate)
	c.step("mandate", found)
	c.decide(ctx, mandate, proof.Snapshot)
	return c.finish(ctx, whole && proof.Seal != nil)
}

// walk is steps 1 and 2. whole says that the last record commits to the first.
func (c *checker) walk(texts [][]byte) (whole bool, err error) {
	var valid, links finding
	var linker linker
	whole = true
	for i, text := range texts {
		r := new(record.Record)
		if err := r.Read(text); err != nil {
			if _, unreadable := err.(*canon.Error); unreadable && !c.published { //nolint:errorlint // it is never wrapped
				return false, &InputError{"records[" + itoa(int64(i)) + "]: " + err.Error()}
			}
			valid.worsen(readFault(err), c.position(i, len(texts))+": "+clip(err.Error(), longestFault)+".")
			linker.gap(readFault(err) == stuck)
			c.last, whole = nil, false
			continue
		}
		linked, fault := linker.next(r)
		if fault != "" {
			links.worsen(broken, fault)
		} else if !linked && i > 0 && !r.HasPrevHash {
			links.worsen(unchecked, name(r)+" is of version 0 and has no prevHash, so it commits to nothing before it.")
		}
		if whole, c.last = whole && (linked || i == 0), r; i == 0 {
			c.identify(r)
		}
		c.report.Walk = append(c.report.Walk, Link{r.Seq, r.Fingerprint})
	}

	switch {
	case valid.grade != skipped:
		links.worsen(unchecked, "A link cannot be followed through a record that cannot be read.")
	case len(texts) == 1:
		valid = finding{held, name(c.first) + " is a valid record of version " + itoa(int64(c.first.Version)) + ", with the fingerprint " + c.first.Fingerprint.String() + "."}
		links.worsen(held, "There is one record, so there are no links to follow.")
	default:
		valid = finding{held, "All " + itoa(int64(len(texts))) + " records are valid. " + name(c.first) + " has the fingerprint " + c.first.Fingerprint.String() + "."}
		links.worsen(held, "Each record up to "+itoa(c.last.Seq)+" holds the fingerprint of the one before, back to record "+itoa(c.first.Seq)+".")
	}
	c.step("records", valid)
	if c.first != nil && len(c.expected) > 0 {
		c.step("expected", c.expectation())
	}
	c.step("links", links)
	return whole, nil
}

func (c *checker) position(i, total int) string {
	switch {
	case c.expectedSeq != 0:
		return "Record " + itoa(c.expectedSeq+int64(i))
	case total == 1:
		return "The record"
	}
	return "Item " + itoa(int64(i+1)) + " of the proof's " + itoa(int64(total)) + " records"
}

func (c *checker) identify(first *record.Record) {
	r := c.report
	c.first, r.Fingerprint, r.Seq, r.Desk, r.ChainID = first, first.Fingerprint, first.Seq, first.Desk, uint64(max(first.ChainID, 0))
	if r.Trade = tradeNone; first.Acted() {
		r.Trade = tradeNotShown
	}
}

func (c *checker) expectation() finding {
	if fault := c.unexpected(c.first.Desk); fault != "" {
		return finding{broken, "The record " + fault + "."}
	}
	if c.expectedSeq != 0 && c.first.Seq != c.expectedSeq {
		return finding{broken, "This is record " + itoa(c.first.Seq) + ", shown in the place of record " + itoa(c.expectedSeq) + "."}
	}
	return finding{held, "It is record " + itoa(c.first.Seq) + " of " + identity(c.first.Desk, c.first.ChainID) + "."}
}

func (c *checker) finish(ctx context.Context, sealed bool) (*Report, error) {
	if err := c.conclude(ctx, sealed); err != nil {
		return nil, err
	}
	c.explain()
	return c.report, nil
}
