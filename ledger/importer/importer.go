// Package importer appends JSON Lines to the ledger, as 'sealbook append' does.
package importer

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

const (
	// maxLine has room for a record, a result and a private part, all written with escapes.
	maxLine = 8 * record.MaxBytes
	// A transaction takes the lines that are waiting, up to these limits.
	batchLines = 512
	batchBytes = 4 << 20
)

// A ReadError is a failure to read the input at all.
type ReadError struct{ error }

func (e ReadError) Unwrap() error { return e.error }

type line struct {
	entry   ledger.Entry
	number  int
	unknown string // a member beside the record that was ignored
	err     error
}

// Import appends each line in turn, and calls committed for each group that is.
// It never waits for a further line before it commits, so a program may write one
// line and wait for the answer. It stops at the first bad line, which its error names.
func Import(ctx context.Context, l *ledger.Ledger, chainID uint64, desk base.Address, input io.Reader, warnings io.Writer, committed func([]ledger.Appended) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	q := newQueue()
	go q.fill(ctx, input)
	for warned := false; ; {
		lines, err := q.take(ctx)
		if err != nil {
			return err
		}
		entries := make([]ledger.Entry, 0, len(lines))
		for _, each := range lines {
			// A misspelt member must not be dropped without a word.
			if each.unknown != "" && !warned {
				warned = true
				fmt.Fprintf(warnings, "warning: line %d: %.64q is ignored; beside record, only result, private and key are read\n", each.number, each.unknown)
			}
			if each.err == nil {
				entries = append(entries, each.entry)
			}
		}
		done, err := l.AppendAll(ctx, chainID, desk, entries)
		if unsaid := committed(done); unsaid != nil {
			return unsaid
		}
		if len(done) == len(lines) {
			continue
		}
		bad := lines[len(done)]
		if err == nil {
			err = bad.err
		}
		if errors.Is(bad.err, io.EOF) {
			return nil
		}
		if unreadable, ok := errors.AsType[*canon.Error](err); ok && unreadable.Line > 0 {
			unreadable.Line = bad.number // it saw the line alone
		}
		return fmt.Errorf("line %d: %w", bad.number, err)
	}
}

// A queue holds the lines that have been read ahead, up to one transaction's worth.
type queue struct {
	waiting chan []line // holds one group, to which the reader adds
	taken   chan struct{}
}

func newQueue() queue { return queue{make(chan []line, 1), make(chan struct{}, 1)} }

// fill reads until the first error, io.EOF included, which is the last line that it queues.
func (q queue) fill(ctx context.Context, input io.Reader) {
	lines := canon.NewLines(input, maxLine)
	for size := 0; ctx.Err() == nil; {
		text, number, err := lines.Next()
		next := line{number: number, err: err}
		if err == nil {
			next.entry, next.err = next.parse(text)
		} else if !errors.Is(err, io.EOF) {
			next.err = ReadError{err}
		}
		var group []line
		select {
		case group = <-q.waiting:
		default:
			size = 0
		}
		group, size = append(group, next), size+len(text)
		full := len(group) >= batchLines || size >= batchBytes
		q.waiting <- group
		if next.err != nil {
			return
		}
		for full && len(q.waiting) > 0 && ctx.Err() == nil {
			select {
			case <-q.taken:
			case <-ctx.Done():
			}
		}
	}
}

func (q queue) take(ctx context.Context) ([]line, error) {
	select {
	case lines := <-q.waiting:
		select {
		case q.taken <- struct{}{}:
		default:
		}
		return lines, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// parse reads a record, or {"record":…,"result":…,"private":…,"key":…}.
func (l *line) parse(text []byte) (ledger.Entry, error) {
	v, err := canon.Parse(text)
	if err != nil {
		return ledger.Entry{}, err
	}
	// A version 0 record may have a member of its own called record.
	if v.Has("schemaVersion") || !v.Has("record") {
		return ledger.Entry{Record: v.Raw()}, checkDate(v)
	}
	for _, name := range v.Keys() {
		if name != "record" && name != "result" && name != "private" && name != "key" {
			l.unknown = name
		}
	}
	key := v.Get("key")
	if !key.IsNull() && key.Str() == "" {
		return ledger.Entry{}, &canon.Error{Cause: "key must be a string that is not empty"}
	}
	return ledger.Entry{Record: v.Get("record").Raw(), Result: v.Get("result").Raw(), Private: v.Get("private").Raw(), Key: key.Str()}, checkDate(v.Get("record"))
}

// checkDate refuses a record that could not be sealed now, and would hold up the seal of every later one.
func checkDate(body canon.Value) error {
	now := clock.Now()
	if date := record.DateOf(body); date > now+record.MaxLead {
		return fmt.Errorf("the record is dated %s, in the future, since this machine's clock says %s: one of the two clocks is wrong", date, now)
	}
	return nil
}
