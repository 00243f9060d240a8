package verify

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/snapshot"
	"github.com/sealbook/sealbook/shared/target"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
	"github.com/sealbook/sealbook/shared/verify/internal/explain"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// The values of a report's Kind.
const kindRecord, kindSnapshot = "record", "snapshot"

// A checker is the state of one check.
type checker struct {
	*run
	report    *Report
	checked   judge.Checked
	tx        *archive.Transaction // the reader's, if any
	signature []byte               // the proof's, if any
	// These are set when the records come from a site, where one that cannot be read is a fault.
	folder      *archive.Folder
	expectedSeq int64
	// given are the files that came with a proof.
	given []*archive.ProofFile
}

func newChecker(o Options) (*checker, error) {
	report := &Report{Kind: kindRecord}
	r, err := newRun(o, &report.Findings)
	if err != nil {
		return nil, err
	}
	c := &checker{run: r, report: report}
	if o.Finality != "" && !slices.Contains(evidence.Finalities[:], o.Finality) {
		return nil, inputError("finality: want safe or finalized")
	}
	if o.Tx != "" {
		hash, err := parseHash(o.Tx)
		if err != nil {
			return nil, inputError("tx: " + err.Error())
		}
		c.tx = &archive.Transaction{Hash: hash}
	}
	return c, nil
}

// newCheckerAt is newChecker for what is at a location.
func newCheckerAt(location string, o Options) (*checker, archive.Place, error) {
	place, placeErr := archive.ParsePlace(location)
	c, err := newChecker(o)
	switch {
	case err != nil:
	case placeErr != nil:
		err = inputError(placeErr.Error())
	case o.Files == nil:
		err = errNoFiles
	default:
		c.expect(place)
	}
	return c, place, err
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
	c, place, err := newCheckerAt(location, o)
	if err != nil {
		return nil, err
	}
	if place.Seq != 0 {
		return c.page(ctx, place)
	}
	if page := strings.TrimSuffix(place.Name, ".html"); page == "agent" || place.HasDesk && strings.HasSuffix(place.Folder, page) || page == archive.HeadPath {
		return nil, inputError("this is an agent's whole history, and verify checks one decision. Give the same address to 'sealbook audit'")
	}
	if name, ok := snapshotName(place.Name); ok {
		return c.snapshotAt(ctx, location, place, name)
	}
	data, err := archive.ReadFile(ctx, o.Files, location, place.Name, archive.MaxFileSize)
	switch {
	case err == nil:
		return c.file(ctx, data, place.Name)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !archive.IsURL(location) || errors.Is(err, archive.ErrTooLarge) || errors.Is(err, archive.ErrMissing):
		return nil, inputError(err.Error())
	}
	c.step(judge.Files, missing(err))
	return c.finish(ctx)
}

// Proof draws the proof file of the decision whose page is at a URL. Beside an
// *InputError or the context's, its error may be an *archive.FileError.
func Proof(ctx context.Context, page string, o Options) ([]byte, error) {
	c, place, err := newCheckerAt(page, o)
	if err != nil {
		return nil, err
	}
	if place.Seq == 0 {
		return nil, inputError("want the URL of a decision page, which ends in decision.html?desk=0x…&seq=…")
	}
	proof, err := c.draw(ctx, place)
	if err != nil {
		return nil, err
	}
	if first, invalid := record.Parse(proof.Records[0]); invalid == nil {
		source := evidence.BodySource{Folder: &archive.Folder{Files: c.Files, Location: place.Folder}, Shown: c.Shown.Files}
		if proof.Files, err = evidence.ProofFiles(ctx, source, first); err != nil {
			return nil, classify(ctx, err)
		}
	}
	file, err := proof.Encode()
	if err != nil {
		return nil, inputError(err.Error())
	}
	return file, nil
}

// Describes reports whether a record describes an action that carries its
// fingerprint. Any record describes a checkpoint, and one of version 0 any action.
func Describes(r *record.Record, e evm.Event) bool {
	return judge.CompareTrade(r, &e).Grade != judge.Failed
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

func (c *checker) page(ctx context.Context, place archive.Place) (*Report, error) {
	c.folder, c.expectedSeq, c.checked.FromSite = &archive.Folder{Files: c.Files, Location: place.Folder}, place.Seq, true
	proof, err := c.draw(ctx, place)
	if evidence.IsMissing(err) {
		c.step(judge.Files, missing(err))
	} else if err != nil {
		return nil, err
	}
	if proof == nil {
		return c.finish(ctx)
	}
	return c.proof(ctx, proof)
}

func (c *checker) file(ctx context.Context, data []byte, name string) (*Report, error) {
	if want, ok := snapshotName(name); ok {
		return c.snapshot(ctx, data, want)
	}
	proof, err := archive.ParseProof(data)
	if errors.Is(err, archive.ErrNewer) {
		c.step(judge.Files, judge.Inconclusive.With(judge.NewerProof))
		return c.finish(ctx)
	} else if err != nil {
		return nil, inputError(err.Error())
	}
	c.given = proof.Files
	if proof.Show(c.Shown); c.Site != "" {
		return c.withSite(ctx, proof)
	}
	return c.proof(ctx, proof)
}

// withSite checks a proof with what its site publishes: the record's files, and
// its seal if the proof names none. A site that lacks the record adds nothing.
func (c *checker) withSite(ctx context.Context, proof *archive.Proof) (*Report, error) {
	if c.Files == nil {
		return nil, errNoFiles
	}
	r, err := record.Parse(proof.Records[0])
	if err != nil {
		return c.proof(ctx, proof)
	}
	site, err := target.Open(ctx, c.Files, c.Site, r.Desk)
	if err = classify(ctx, err); err != nil && !evidence.IsMissing(err) {
		return nil, err
	}
	if err != nil || site.Head.Desk != r.Desk || site.Head.Records < r.Seq {
		c.step(judge.Files, judge.Unchecked.With(judge.NotOnSite{Seq: r.Seq, Err: err}))
		return c.proof(ctx, proof)
	}
	c.offer(site.Place.RPC...)
	if proof.Signature == nil {
		proof.Signature, _ = site.Folder.Signature(ctx, site.Head, r) // no verdict rests on it
	}
	c.signature = proof.Signature
	if c.folder = &site.Folder; proof.Seal != nil || len(proof.Records) > 1 {
		c.offer(site.Head.RPC)
		return c.proof(ctx, proof)
	}
	c.Shown.Record, c.Shown.Snapshot, c.Shown.Mandate = proof.Records[0], proof.Snapshot, proof.Mandate
	return c.page(ctx, archive.Place{Folder: site.Folder.Location, Seq: r.Seq})
}

func (c *checker) proof(ctx context.Context, proof *archive.Proof) (*Report, error) {
	if c.tx != nil && (proof.Seal == nil || proof.Seal.Hash != c.tx.Hash) {
		proof.Seal = c.tx
	}
	if c.signature == nil {
		c.signature = proof.Signature
	}
	walk := judge.WalkThrough(proof.Records, c.expectedSeq)
	if walk.NotJSON != nil && c.expectedSeq == 0 {
		return nil, inputError("records[" + strconv.Itoa(walk.NotJSONAt) + "]: " + walk.NotJSON.Error())
	}
	r, first := c.report, walk.First
	for _, read := range walk.Read {
		r.Walk = append(r.Walk, Link{read.Seq, read.Fingerprint})
	}
	c.step(judge.Records, walk.Valid)
	if first != nil && len(c.expected) > 0 {
		c.step(judge.Expected, judge.Expect(judge.Identity{Desk: first.Desk, ChainID: first.ChainID, Seq: first.Seq}, c.expected, c.expectedSeq))
	}
	c.step(judge.Links, walk.Links)
	if first == nil {
		return c.finish(ctx)
	}
	r.Fingerprint, r.Seq, r.Desk, r.ChainID = first.Fingerprint, first.Seq, first.Desk, uint64(max(first.ChainID, 0))
	if proof.Snapshot != nil {
		r.Snapshot = snapshot.Name(proof.Snapshot)
	}
	c.outcome.Sealed = walk.Whole && proof.Seal != nil
	decided := sync.OnceValue(func() *judge.Decision { return judge.Decide(first, proof.Mandate, proof.Snapshot) })
	ahead := &readAhead{decided: decided}
	defer ahead.stop()
	c.seal(ctx, walk, proof.Seal, ahead)
	c.decision(ctx, decided(), ahead)
	return c.finish(ctx)
}

func (c *checker) finish(ctx context.Context) (*Report, error) {
	r, d := c.report, c.checked.Decision
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case d == nil:
	case c.checked.TradeMatched:
		r.Trade = "matched"
	case d.Record.Acted():
		r.Trade = "not_shown"
	default:
		r.Trade = "none"
	}
	if r.SealedAt, r.Late = c.checked.SealedAt, c.checked.Late(); r.Kind == kindSnapshot {
		c.conclude(explain.Snapshot(c.outcome))
	} else {
		conclusion := explain.Check(c.outcome, &c.checked)
		c.concludeSignature(&conclusion)
		c.conclude(conclusion)
	}
	return r, nil
}
