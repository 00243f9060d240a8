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
	"github.com/sealbook/sealbook/shared/statement/internal/explain"
	"github.com/sealbook/sealbook/shared/target"
)

// open gives a statement that has only its desk and chain, and a reader of that desk's past.
// Where there is no reader, the statement's summary says why. The error is that of [Read].
func open(ctx context.Context, location string, o *Options) (*Statement, *history.Reader, error) {
	s := &Statement{Verdict: Inconclusive}
	if err := rpcs.CheckURLs(o.RPC); err != nil {
		return nil, nil, err
	}
	err := s.locate(ctx, location, o)
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	if _, bad := err.(*InputError); bad { //nolint:errorlint // errors.As needs reflection
		return nil, nil, err
	}
	var set *rpcs.Set
	if err == nil {
		set, err = rpcs.Choose(o.Transport, s.ChainID, o.RPC, o.OfferedRPC)
		s.UnaskedRPC = set.Unasked
	}
	if err != nil {
		s.Summary = rpcs.Sentence(err)
		return s, nil, nil //nolint:nilerr // it is a verdict
	}
	return s, history.NewReader(set, s.Desk), nil
}

// parseAddress takes an address in any case, and names the option in its error.
func parseAddress(option, typed string) (base.Address, error) {
	address, err := base.ParseAddress(strings.Replace(strings.TrimSpace(typed), "0X", "0x", 1))
	if err != nil {
		return address, &InputError{Message: option + ": " + err.Error()}
	}
	return address, nil
}

// locate finds the desk's address and its chain, and takes in the RPCs that its site offers.
func (s *Statement) locate(ctx context.Context, location string, o *Options) error {
	var want base.Address
	var err error
	if o.Desk != "" {
		if want, err = parseAddress("desk", o.Desk); err != nil {
			return err
		}
	}
	if s.Desk, err = parseAddress("target", location); err == nil {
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
	s.Desk, s.ChainID, o.site = found.Head.Desk, found.Head.ChainID, &found
	o.OfferedRPC = append(slices.Concat(o.OfferedRPC, found.Place.RPC), found.Head.RPC)
	return nil
}
