package evidence

import (
	"context"
	"errors"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// Named is a record with the files that it names.
type Named struct {
	Record            *record.Record
	Mandate, Snapshot []byte // nil if it names none, or one could not be had
	Bodies            []Body
	Err               error // of reading the mandate or the snapshot
}

// WithMandate starts on the files of a record. Many records share a mandate, so it is read once.
func (p *Published) WithMandate(ctx context.Context, r *record.Record) Named {
	if !r.HasMandate {
		return Named{Record: r}
	}
	n, ok := p.mandates[r.Mandate]
	// The lack of a mandate is an error only for a record that names its rules.
	if !ok || n.Mandate == nil && (n.Err != nil) != r.NamesRules() {
		if p.mandates == nil || len(p.mandates) >= maxCached {
			p.mandates = map[base.Hash]Named{}
		}
		n.Mandate, n.Err = p.Mandate(ctx, r)
		p.mandates[r.Mandate] = n
	}
	n.Record = r
	return n
}

// HasOwnFiles reports whether [Named.ReadOwnFiles] may have anything to read.
func (n *Named) HasOwnFiles() bool { return n.Record.HasSnapshot || n.Record.HasFiles() }

// ReadOwnFiles reads the snapshot or the bodies. Many may run at once.
func (n *Named) ReadOwnFiles(ctx context.Context, folder *archive.Folder, keepContent bool) {
	if n.Record.HasSnapshot {
		var err error
		if n.Snapshot, err = folder.Snapshot(ctx, n.Record); err != nil {
			n.Err = err
		}
	}
	n.Bodies = Bodies(ctx, BodySource{Folder: folder, KeepContent: keepContent}, n.Record)
}

// HostFailed reports whether the host failed to say whether it has one of the record's own files.
func (n *Named) HostFailed() bool {
	for i := range n.Bodies {
		if b := &n.Bodies[i]; b.Err != nil && !b.Absent {
			return true
		}
	}
	return n.Record.HasSnapshot && n.Snapshot == nil && !isAbsent(n.Err)
}

// HasBodyOver reports whether a body of more than so many bytes was read.
func (n *Named) HasBodyOver(size int) bool {
	for i := range n.Bodies {
		if n.Bodies[i].size > size {
			return true
		}
	}
	return false
}

// isAbsent takes in 403, which some hosts answer for a file that they lack.
func isAbsent(err error) bool {
	return errors.Is(err, archive.ErrMissing) || errors.Is(err, archive.StatusError(403))
}
