package verify

import (
	"context"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rpcs"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
	"github.com/sealbook/sealbook/shared/verify/internal/explain"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

var statuses = [...]Status{judge.Skipped: Skip, judge.Passed: Pass, judge.Unchecked: Unknown, judge.Inconclusive: Unknown, judge.Failed: Fail}

// A run is what a check and an audit have in common.
type run struct {
	Options
	findings    *Findings
	outcome     judge.Outcome
	expected    []base.Address  // every desk that the reader has named
	chain       *evidence.Chain // nil until connect
	trustedKeys []base.Hash     // the reader's own
	// reachable is set once every RPC has answered from the right chain.
	reachable bool
}

func newRun(o Options, findings *Findings) (*run, error) {
	r := &run{Options: o, findings: findings}
	if o.Desk != "" {
		desk, err := base.ParseAddress(strings.Replace(o.Desk, "0X", "0x", 1))
		if err != nil {
			return nil, inputError("desk: " + err.Error())
		}
		r.expected = append(r.expected, desk)
	}
	if err := rpcs.CheckURLs(o.RPC); err != nil {
		return nil, inputError(err.Error())
	}
	var err error
	r.trustedKeys, err = parseKeys(o.TrustKeys)
	return r, err
}

// parseHash takes a hash as people paste it, with spaces or a line break in it.
func parseHash(pasted string) (base.Hash, error) {
	return base.ParseHash(slices.DeleteFunc([]byte(pasted), func(b byte) bool { return b <= ' ' }))
}

func inputError(message string) error { return &InputError{Message: message} }

var errNoFiles = inputError("Options.Files is needed to read a location")

// expect takes in what a location says that the reader expects.
func (r *run) expect(place archive.Place) {
	if place.HasDesk {
		r.expected = append(r.expected, place.Desk)
	}
	r.offer(place.RPC...)
}

func (r *run) offer(urls ...string) { r.OfferedRPC = append(slices.Clip(r.OfferedRPC), urls...) }

// classify turns an error of reading a file into an *InputError, unless it is
// the context's or says only that the file could not be had.
func classify(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil || evidence.IsMissing(err):
		return err
	}
	return inputError(err.Error())
}

func missing(err error) judge.Finding { return judge.Inconclusive.With(judge.MissingFile{Err: err}) }

// step reports one finished step.
func (r *run) step(which judge.Step, found judge.Finding) {
	step := Step{Status: statuses[found.Grade], Detail: explain.Detail(found.Cause)}
	step.ID, step.Title = explain.Step(which)
	r.findings.Checks = append(r.findings.Checks, step)
	r.outcome.Worst.Worsen(found)
	if r.OnStep != nil {
		r.OnStep(step)
	}
}

// connect picks the RPCs for the report's chain.
func (r *run) connect(patient bool) (err error) {
	r.chain, err = evidence.Connect(r.Transport, r.findings.ChainID, r.RPC, r.OfferedRPC, patient)
	for _, source := range r.chain.Sources {
		r.findings.RPCs = append(r.findings.RPCs, RPC(source))
	}
	r.findings.UnaskedRPC = r.chain.Unasked
	return err
}

// stepChain reports whether the RPCs are on the right chain, given the error of
// the first read. Any other error of that read goes to the step that it was for.
func (r *run) stepChain(readFor judge.Step, err error) {
	if evidence.IsChainError(err) {
		r.step(judge.Chain, judge.Inconclusive.With(err))
		return
	}
	r.step(judge.Chain, judge.Passed.With(judge.OnChain{RPCs: len(r.chain.Clients), ChainID: r.chain.ChainID}))
	if r.reachable = err == nil; err != nil {
		r.step(readFor, judge.Inconclusive.With(err))
	}
}

// conclude gives the verdict, with its words.
func (r *run) conclude(c explain.Conclusion) {
	f, o := r.findings, r.outcome
	switch {
	case o.Worst.Grade == judge.Failed:
		f.Verdict = Failed
	case o.Worst.Grade == judge.Inconclusive:
		f.Verdict = Inconclusive
	case !o.Sealed:
		f.Verdict = Unsealed
	default:
		f.Verdict = Verified
	}
	if f.Code = "unknown"; o.Recognised {
		f.Code = "recognised"
	}
	if chain := evm.BuiltInChain(f.ChainID); chain != nil {
		f.Explorer = chain.Explorer
		if chain.Testnet {
			c.Caveats = append(c.Caveats, explain.Caveat{ID: rpcs.TestnetCaveatID, Text: rpcs.TestnetCaveat})
		}
	}
	if r.chain != nil && r.chain.PublisherCaveat() != "" {
		c.Caveats = append(c.Caveats, explain.Caveat{ID: rpcs.PublisherCaveatID, Text: r.chain.PublisherCaveat()})
	}
	for _, caveat := range c.GravestFirst() {
		f.Caveats = append(f.Caveats, Caveat(caveat))
	}
	f.Summary, f.Next, f.Proven, f.NotProven, f.OperatorsWord = c.Summary, c.Next, c.Proven, c.NotProven, c.OperatorsWord
}
