package statement

import (
	"context"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/history"
	"github.com/sealbook/sealbook/shared/rpcs"
	"github.com/sealbook/sealbook/shared/statement/internal/evidence"
	"github.com/sealbook/sealbook/shared/statement/internal/explain"
	"github.com/sealbook/sealbook/shared/statement/internal/judge"
	"github.com/sealbook/sealbook/shared/target"
)

// Options say how to reach the world.
type Options struct {
	// Transport posts to RPCs.
	Transport evm.Transport
	// Files reads a target that is not an address.
	Files archive.Fetcher

	// RPC lists the reader's own choice of RPCs, which replaces all others.
	RPC []string
	// OfferedRPC lists those that a site or a link offers. They are asked beside
	// the chain's built-in RPC, never in its place.
	OfferedRPC []string
	// ChainID is the chain of a target that is an address. The default is that
	// of the reader's RPC, or else Robinhood Chain.
	ChainID uint64
	// Desk picks one of a site's desks by its address.
	Desk string
	// TrustFeeds lists the addresses of feeds that the reader accepts though they are not built in. On a
	// known chain, a desk that has held a token with any other such feed has no statement.
	TrustFeeds []string
	// At lists the moments of claims to compare with, for [Statement.Earlier].
	At []Moment
	// CSVFor is the tax tool that [CSV] writes for, or "" for a spreadsheet.
	CSVFor string
	// OnProgress is told how far the work has come, one call at a time.
	OnProgress func(Progress)

	site *target.Desk // of a target that is not an address
}

// Progress is how far one phase of the work has come: in percent for the logs and
// the prices, and otherwise in calls.
type Progress struct {
	Phase       string // "logs", "prices" and "times" in turn; "gas" for [CSV]; "others" for [ReadOthers]
	Done, Total int64
}

func (o *Options) progress(phase string, done, total int64) {
	if o.OnProgress != nil {
		o.OnProgress(Progress{phase, done, total})
	}
}

// An InputError is bad usage, or input that cannot be read. There is no verdict.
// It is never wrapped, so a type assertion finds it.
type InputError = rpcs.InputError

// Read makes a desk's statement. The target is the desk's address, or the path or URL of its folder,
// its page or its site, which can move no figure. The error is an *InputError or the context's: all
// else is a verdict.
func Read(ctx context.Context, target string, o Options) (*Statement, error) {
	var trusted []base.Address
	for _, typed := range o.TrustFeeds {
		feed, err := parseAddress("a feed to trust", typed)
		if err != nil {
			return nil, err
		}
		trusted = append(trusted, feed)
	}
	s, from, err := open(ctx, target, &o)
	if from == nil {
		return s, err
	}
	s, _ = read(ctx, from, trusted, &o)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	s.OfferedRPC = o.OfferedRPC
	for i := 0; i < len(o.At) && s.Verdict == Verified; i++ {
		s.Earlier = append(s.Earlier, s.At(o.At[i]))
	}
	return s, nil
}

// ReadFrom is how package verify makes the statement that a deep audit carries;
// other programs use [Read]. The error, if any, is why the statement is inconclusive.
func ReadFrom(ctx context.Context, from *history.Reader, onProgress func(Progress)) (*Statement, error) {
	return read(ctx, from, nil, &Options{OnProgress: onProgress})
}

func read(ctx context.Context, from *history.Reader, trusted []base.Address, o *Options) (*Statement, error) {
	set := from.RPCs
	s := &Statement{Verdict: Inconclusive, ChainID: set.ChainID, Desk: from.Desk, RPCs: sources(set)}
	if set.BuiltIn != nil {
		s.Explorer = set.BuiltIn.Explorer
		if set.BuiltIn.Testnet {
			s.Caveats = append(s.Caveats, Caveat{ID: rpcs.TestnetCaveatID, Text: rpcs.TestnetCaveat})
		}
	}
	if text := set.PublisherCaveat(); text != "" {
		s.Caveats = append(s.Caveats, Caveat{rpcs.PublisherCaveatID, text})
	}
	options := evidence.Options{TrustFeeds: trusted, OnProgress: o.progress}
	if o.site != nil {
		options.Site = &o.site.Folder
	}
	e, err := evidence.Read(ctx, from, options)
	s.Block, s.Time = e.Block.Number, e.Block.Time
	if err != nil {
		s.Summary = rpcs.Sentence(err)
		return s, err
	}
	for _, asset := range e.Untrusted {
		s.UntrustedFeeds = append(s.UntrustedFeeds, Feed{asset.Token, asset.Feed, asset.Symbol})
	}
	if s.Summary = explain.NoStatement(e, s.Desk, s.ChainID); s.Summary != "" {
		return s, nil
	}
	s.fill(e, judge.Judge(&e.History), set.Known != nil)
	if o.site != nil && !evidence.Tied(ctx, o.site.Folder, o.site.Head, e.Actions) {
		s.Untie()
	}
	return s, nil
}

// Untie adds the caveat that none of a site's records was found sealed on the desk. It is the gravest.
func (s *Statement) Untie() {
	s.Caveats = append([]Caveat{Caveat(explain.UntiedSite)}, s.Caveats...)
}

func sources(set *rpcs.Set) (all []RPC) {
	for _, source := range set.Sources {
		all = append(all, RPC(source))
	}
	return all
}
