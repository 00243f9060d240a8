package publish

import (
	"context"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

const (
	maxChartPoints = 512
	maxMandates    = 512 // a summary lists the newest so many changes
)

// A digest is what the files about a whole history need to know of it. It is
// small however long the history, and each record is added to it once.
type digest struct {
	sync.Mutex // for callers that share one
	totals
}

type totals struct {
	records                 int64
	lastValued, lastAdvised int64
	pages                   []map[kindOfRow]int // for each file of records
	step                    int64               // records in each of the chart's runs
	runs                    []run
	mandates                []mandateChange
	unlinked                []seqRange // version 0 records with no prevHash
}

type kindOfRow struct{ outcome, symbol string }

type run struct{ lastValued, lastTrade, buys, sells int64 }

type mandateChange struct {
	fingerprint base.Hash
	from        int64
}

type seqRange struct{ first, last int64 }

// A listed is a record's columns, which are far quicker to read than its body.
type listed struct {
	seq                            int64
	linked, paper, valued, advised bool
	outcome, symbol, mandate       []byte
	side                           string
}

// digested makes a file from the digest, once that has caught up with the view.
func (v *view) digested(ctx context.Context, file func(context.Context) ([]byte, error)) ([]byte, error) {
	t := &v.digest.totals
	if t.records == 0 || t.records > v.Records { // or an older backup has been restored
		*t = totals{step: 1}
	}
	// In slices, so that the database never has a whole history to sort.
	for t.records < v.Records {
		var r listed
		rows, _ := v.tx.Query(ctx, `SELECT seq, linked, paper, valued, advised, outcome, symbol, mandate, side
			FROM records WHERE desk = $1 AND seq > $2 AND seq <= $2 + 16384 ORDER BY seq`, v.Desk[:], t.records)
		added, err := pgx.ForEachRow(rows, []any{&r.seq, &r.linked, &r.paper, &r.valued, &r.advised, &r.outcome, &r.symbol, &r.mandate, &r.side},
			func() error { t.add(r); return nil })
		if err != nil {
			return nil, err
		}
		if added.RowsAffected() == 0 {
			break
		}
	}
	return file(ctx)
}

func (t *totals) add(r listed) {
	t.records = r.seq
	for int64(len(t.pages)) <= archive.FileOf(r.seq) {
		t.pages = append(t.pages, map[kindOfRow]int{})
	}
	kind := kindOfRow{label(string(r.outcome)), label(string(r.symbol))}
	t.pages[len(t.pages)-1][kind]++

	if (r.seq-1)/t.step >= maxChartPoints {
		t.halveRuns()
	}
	if (r.seq-1)/t.step >= int64(len(t.runs)) {
		t.runs = append(t.runs, run{})
	}
	current := &t.runs[len(t.runs)-1]
	if r.valued {
		t.lastValued, current.lastValued = r.seq, r.seq
	}
	if strings.HasPrefix(kind.outcome, "ACTED") || r.paper && kind.outcome == "WOULD_HAVE_ACTED" {
		switch r.side {
		case "buy":
			current.buys, current.lastTrade = current.buys+1, r.seq
		case "sell":
			current.sells, current.lastTrade = current.sells+1, r.seq
		}
	}

	if r.advised {
		t.lastAdvised = r.seq
	}
	if n := len(t.mandates); r.mandate != nil && (n == 0 || t.mandates[n-1].fingerprint != base.Hash(r.mandate)) {
		t.mandates = append(t.mandates[max(0, n+1-maxMandates):], mandateChange{base.Hash(r.mandate), r.seq})
	}
	if n := len(t.unlinked); !r.linked && n > 0 && t.unlinked[n-1].last == r.seq-1 {
		t.unlinked[n-1].last = r.seq
	} else if !r.linked {
		t.unlinked = append(t.unlinked, seqRange{r.seq, r.seq})
	}
}

func (t *totals) halveRuns() {
	for i := range len(t.runs) / 2 {
		a, b := t.runs[2*i], t.runs[2*i+1]
		t.runs[i] = run{max(a.lastValued, b.lastValued), max(a.lastTrade, b.lastTrade), a.buys + b.buys, a.sells + b.sells}
	}
	t.runs, t.step = t.runs[:len(t.runs)/2], 2*t.step
}

// journalIndexFile counts each page's rows, so that a filter fetches only pages that match.
func (v *view) journalIndexFile(context.Context) ([]byte, error) {
	pages := make([]canon.Value, len(v.digest.pages))
	for i, counts := range v.digest.pages {
		for kind, count := range counts {
			pages[i] = pages[i].With(kind.outcome, pages[i].Get(kind.outcome).With(kind.symbol, count))
		}
	}
	return canon.Object("v", 1, "pages", pages).Bytes(), nil
}
