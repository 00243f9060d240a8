package reveal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// A File is one of a record's salted files.
type File struct {
	Seq  int64
	Name string
	// Size and Start, which is untrusted text, are known only of one that can be published.
	Size  int64
	Start string
}

// A Plan is what becomes of the chosen files that are not public yet, in the order of their records.
type Plan struct {
	Publish   []File
	Lost      []File
	NeverKept []File
	unsealed  []File

	ledger        *ledger.Ledger
	desk          base.Address
	choice        Choice
	sealedThrough int64
	names         []string // of all the chosen records' files
}

// Prepare publishes nothing. It refuses a choice that names a record that is not sealed:
// whoever read its files before its seal could not be shown that they were written earlier.
func Prepare(ctx context.Context, l *ledger.Ledger, address base.Address, choice Choice) (*Plan, error) {
	desk, err := l.Desk(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("desk %s: %w", address, err)
	}
	spans, err := choice.spans(desk.Records)
	if err != nil {
		return nil, err
	}
	p := &Plan{ledger: l, desk: address, choice: choice}
	if p.sealedThrough, err = l.SealedThrough(ctx, address); err != nil {
		return nil, fmt.Errorf("reading the seals: %w", err)
	}
	const page = 256
	for _, span := range spans {
		for first := span[0]; first <= span[1]; first += page {
			if err := p.read(ctx, first, min(first+page-1, span[1])); err != nil {
				return nil, fmt.Errorf("reading the records: %w", err)
			}
		}
	}
	if choice.ranges == nil {
		return p, nil
	}
	for _, name := range choice.files {
		if !slices.Contains(p.names, name) {
			return nil, fmt.Errorf("these records have no file named %q, only %q; nothing was revealed", name, p.names)
		}
	}
	if p.unsealed != nil {
		return nil, fmt.Errorf("%w; nothing was revealed", p.Shortfall())
	}
	return p, nil
}

func (p *Plan) read(ctx context.Context, first, last int64) error {
	records, err := p.ledger.Records(ctx, p.desk, first, last)
	if err != nil {
		return err
	}
	records = slices.DeleteFunc(records, func(r *record.Record) bool { return r.Date >= p.choice.before })
	held, err := p.ledger.SaltedFiles(ctx, p.desk, records)
	if err != nil {
		return err
	}
	for _, r := range records {
		for _, f := range r.Files() {
			if !slices.Contains(p.names, f.Name) {
				p.names = append(p.names, f.Name)
			}
			if f.Salted && p.choice.takesFile(f.Name) {
				p.add(r, f.Name, held[f.SHA256])
			}
		}
	}
	return nil
}

func (p *Plan) add(r *record.Record, name string, held ledger.SaltedFile) {
	f := File{Seq: r.Seq, Name: name, Size: held.Size, Start: strings.ToValidUTF8(string(held.Start), "")}
	if int64(len(held.Start)) < held.Size {
		f.Start += "…"
	}
	switch {
	case held.Revealed:
	case held.Withheld && r.Seq > p.sealedThrough:
		p.unsealed = append(p.unsealed, f)
	case held.Withheld:
		p.Publish = append(p.Publish, f)
	case r.Value().Get("call").Get("heldCredential").Bool():
		p.NeverKept = append(p.NeverKept, f)
	default:
		p.Lost = append(p.Lost, f)
	}
}

// Apply publishes the files for good, and calls revealed after each record.
func (p *Plan) Apply(ctx context.Context, revealed func(seq int64)) error {
	for i, f := range p.Publish {
		if i > 0 && p.Publish[i-1].Seq == f.Seq {
			continue
		}
		if _, err := p.ledger.Reveal(ctx, p.desk, f.Seq, p.choice.files...); err != nil {
			return fmt.Errorf("revealing record %d: %w", f.Seq, err)
		}
		revealed(f.Seq)
	}
	return nil
}

// Shortfall says why the plan does less than was asked, if it does. A choice by
// age takes the same old records every time, so their absent files do not count.
func (p *Plan) Shortfall() error {
	switch {
	case p.unsealed != nil:
		return fmt.Errorf("record %d is not sealed yet, so nothing proves when it was written: run 'sealbook seal' first", p.unsealed[0].Seq)
	case p.choice.ranges != nil && (p.Lost != nil || p.NeverKept != nil && p.Publish == nil):
		return errors.New("not every file can be revealed")
	}
	return nil
}
