package verify

import (
	"context"

	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

const (
	// readsAtOnce is how many records' files are on their way at the same time.
	// They are small, so the wait for each is what an audit's time goes on.
	readsAtOnce = 32
	// Only so many are on their way at first, and again after a large file:
	// many of those would fill the reader's memory, and outlast their time limits.
	fewReads  = 4
	largeFile = 1 << 20
	// maxQueued bounds the records that wait behind one whose files are slow to come.
	maxQueued = 1024
	// maxHostFailures is for how many records in a row the host may fail before it is left alone.
	maxHostFailures = 2 * readsAtOnce
)

// A fileQueue holds the records whose files are being read, in order.
type fileQueue struct {
	reads    []*fileRead
	running  int
	extra    int // how many may run beyond fewReads
	failures int // of the host, in a row
}

type fileRead struct {
	evidence.Named
	seq     int64
	signing judge.Signing
	done    chan struct{} // nil if there is nothing to wait for
}

// queueFiles starts to read the files of the records from place seq on, in an audit that is not deep.
func (a *auditor) queueFiles(ctx context.Context, records []*record.Record, seq int64) error {
	q := &a.files
	for i, r := range records {
		// Before version 3, a record does not promise that what it names is published.
		if r == nil || !r.HasInputs() && !r.HasFiles() {
			a.countAnswer(r, judge.Signing{})
			continue
		}
		if q.failures >= maxHostFailures {
			a.history.Note(judge.Files, 0, judge.Inconclusive.With(judge.HostGaveUp{Seq: r.Seq}))
			return nil
		}
		read := &fileRead{Named: a.published.WithMandate(ctx, r), seq: seq + int64(i)}
		q.reads = append(q.reads, read)
		if read.HasOwnFiles() {
			read.done = make(chan struct{})
			q.running++
			go func() {
				read.signing = a.readOwnFiles(ctx, &read.Named)
				close(read.done)
			}()
		}
		for q.running >= fewReads+q.extra || len(q.reads) == maxQueued {
			if err := a.takeFiles(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeFiles waits for the files of the first record in the queue, and adds them to the history.
func (a *auditor) takeFiles(ctx context.Context) error {
	q := &a.files
	read := q.reads[0]
	q.reads[0], q.reads = nil, q.reads[1:]
	if read.done != nil {
		<-read.done
		q.running--
		q.extra = min(q.extra+1, readsAtOnce-fewReads)
		if read.HasBodyOver(largeFile) {
			q.extra = 0
		}
		if read.HostFailed() {
			q.failures++
		} else if q.failures < maxHostFailures {
			q.failures = 0
		}
	}
	if read.seq%readsAtOnce == 0 || len(q.reads) == 0 {
		a.progress("records", read.seq, a.history.Head.Records)
	}
	a.countAnswer(read.Record, read.signing)
	files := a.history.Named.Compare(&read.Named)
	return a.addFiles(ctx, &read.Named, read.seq, &files)
}

// addFiles adds one record's files to the history, in any audit that reads them.
func (a *auditor) addFiles(ctx context.Context, n *evidence.Named, seq int64, files *judge.ComparedFiles) error {
	err := classify(ctx, n.Err)
	if err != nil && !evidence.IsMissing(err) {
		return err
	}
	a.history.AddFiles(seq, files, err)
	if a.onFiles != nil && n.Record.HasFiles() {
		a.onFiles(n.Record, files.Bodies)
	}
	return nil
}
