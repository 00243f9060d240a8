package statement

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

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
	// Files reads the head.json of a target that is not an address.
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
	// OnProgress is told how far the work has come, one call at a time.
	OnProgress func(Progress)
}

// Progress is how far one phase of the work has come: in percent for the logs and
// the prices, and otherwise in calls.
type Progress struct {
	Phase       string // "logs", "prices" and "times" in turn, or "gas" for [CSV]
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

// Read makes a desk's statement. The target is the desk's address, or the path or
// URL of its folder, its page or its site, of which only the address and the
// chain are taken. The error is an *InputError or the context's: all else is a verdict.
func Read(ctx context.Context, target string, o Options) (*Statement, error) {
	s := &Statement{Verdict: Inconclusive}
	if err := rpcs.CheckURLs(o.RPC); err != nil {
		return nil, err
	}
	err := s.locate(ctx, target, &o)
	if _, bad := err.(*InputError); bad && ctx.Err() == nil { //nolint:errorlint // errors.As needs reflection
		return nil, err
	}
	var set *rpcs.Set
	if err == nil {
		set, err = rpcs.Choose(o.Transport, s.ChainID, o.RPC, o.OfferedRPC)
	}
	if err == nil {
		s, _ = ReadFrom(ctx, history.NewReader(set, s.Desk), o.OnProgress)
		s.OfferedRPC = o.OfferedRPC
	} else {
		s.Summary = rpcs.Sentence(err)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return s, nil
}

// locate finds the desk's address and its chain, and takes in the RPCs that its site offers.
func (s *Statement) locate(ctx context.Context, location string, o *Options) error {
	var want base.Address
	var err error
	if o.Desk != "" {
		if want, err = base.ParseAddress(strings.Replace(o.Desk, "0X", "0x", 1)); err != nil {
			return &InputError{Message: "desk: " + err.Error()}
		}
	}
	if s.Desk, err = base.ParseAddress(strings.Replace(location, "0X", "0x", 1)); err == nil {
		if !want.IsZero() && want != s.Desk {
			return &InputError{Message: "desk: it is another address than the target"}
		}
		if s.ChainID = o.ChainID; s.ChainID == 0 && len(o.RPC) > 0 && o.Transport != nil {
			s.ChainID, err = evm.NewClient(o.Transport, o.RPC[0]).ChainID(ctx)
			return err
		}
		s.ChainID = cmp.Or(s.ChainID, evm.RobinhoodChainID)
		return nil
	}
	if o.Files == nil {
		return &InputError{Message: "the target is not an address of 0x and 40 hex digits, and Options.Files is needed to read a location"}
	}
	found, err := target.Open(ctx, o.Files, location, want)
	if _, absent := err.(*archive.FileError); absent && !errors.Is(err, archive.ErrTooLarge) { //nolint:errorlint // errors.As needs reflection
		return errors.New("could not read " + err.Error())
	} else if err != nil {
		return &InputError{Message: err.Error()}
	}
	for _, named := range [...]base.Address{found.Place.Desk, want} {
		if !named.IsZero() && named != found.Head.Desk {
			return errors.New(explain.OtherDesk(named, found.Head.Desk))
		}
	}
	s.Desk, s.ChainID = found.Head.Desk, found.Head.ChainID
	o.OfferedRPC = append(slices.Concat(o.OfferedRPC, found.Place.RPC), found.Head.RPC)
	return nil
}

// ReadFrom is how package verify makes the statement that a deep audit carries;
// other programs use [Read]. The error, if any, is why the statement is inconclusive.
func ReadFrom(ctx context.Context, from *history.Reader, onProgress func(Progress)) (*Statement, error) {
	set, o := from.RPCs, Options{OnProgress: onProgress}
	s := &Statement{Verdict: Inconclusive, ChainID: set.ChainID, Desk: from.Desk}
	for _, source := range set.Sources {
		s.RPCs = append(s.RPCs, RPC(source))
	}
	if set.BuiltIn != nil {
		s.Explorer = set.BuiltIn.Explorer
		if set.BuiltIn.Testnet {
			s.Caveats = append(s.Caveats, Caveat{ID: rpcs.TestnetCaveatID, Text: rpcs.TestnetCaveat})
		}
	}
	if text := set.PublisherCaveat(); text != "" {
		s.Caveats = append(s.Caveats, Caveat{rpcs.PublisherCaveatID, text})
	}
	e, err := evidence.Read(ctx, from, o.progress)
	s.Block, s.Time = e.Block.Number, e.Block.Time
	if err != nil {
		s.Summary = rpcs.Sentence(err)
	} else if s.Summary = explain.NoStatement(e, s.Desk, s.ChainID); s.Summary == "" {
		s.fill(e, judge.Judge(&e.History, e.Benchmark), set.Known != nil)
	}
	return s, err
}
