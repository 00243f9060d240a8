package view

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

const (
	maxChartPoints = 512
	maxMandates    = 512 // a summary lists the newest so many changes
)

// A Digest is what the files about a whole history need to know of it. It is
// small however long the history, and each record is added to it once.
type Digest struct {
	sync.Mutex // for callers that share one
	totals
}

type totals struct {
	records, forecasts      int64
	lastValued, lastAdvised int64
	pages                   []map[kindOfRow]int // for each file of records
	links                   []fileLinks         // likewise
	step                    int64               // records in each of the chart's runs
	runs                    []run
	mandates                []mandateChange
	unlinked                []seqRange // version 0 records with no prevHash
}

// fileLinks is how the records of one file are joined by their follows.
type fileLinks struct {
	joined     int     // how many follow another in the same file, and so share its line in the journal
	followedIn []int64 // the later files in which a record follows one of these
}

type kindOfRow struct{ outcome, symbol string }

// A run counts only paper trades in the digest: whether a real one landed is not in its record.
type run struct{ lastValued, lastTrade, buys, sells int64 }

func (r *run) addTrade(side string, seq int64) {
	switch side {
	case "buy":
		r.buys, r.lastTrade = r.buys+1, max(r.lastTrade, seq)
	case "sell":
		r.sells, r.lastTrade = r.sells+1, max(r.lastTrade, seq)
	}
}

type mandateChange struct {
	fingerprint base.Hash
	from        int64
}

type seqRange struct{ first, last int64 }

// NeedsDigest reports whether a file is made from the digest.
func NeedsDigest(name string) bool {
	return name == SummaryPath || name == ChartPath || name == JournalIndexPath
}

func (t *totals) catchUp(ctx context.Context, source Source, records int64) error {
	if t.records == 0 || t.records > records { // or an older backup has been restored
		*t = totals{step: 1}
	}
	return source.List(ctx, t.records, t.add)
}

func (t *totals) add(r ledger.Listing) {
	t.records = r.Seq
	for int64(len(t.pages)) <= archive.FileOf(r.Seq) {
		t.pages, t.links = append(t.pages, map[kindOfRow]int{}), append(t.links, fileLinks{})
	}
	kind := kindOfRow{label(r.Outcome), label(r.Symbol)}
	t.pages[len(t.pages)-1][kind]++
	if r.Follows > 0 && r.Follows < r.Seq {
		t.link(archive.FileOf(r.Follows), archive.FileOf(r.Seq))
	}

	if (r.Seq-1)/t.step >= maxChartPoints {
		t.halveRuns()
	}
	if (r.Seq-1)/t.step >= int64(len(t.runs)) {
		t.runs = append(t.runs, run{})
	}
	current := &t.runs[len(t.runs)-1]
	if r.Valued {
		t.lastValued, current.lastValued = r.Seq, r.Seq
	}
	if isPaperTrade(r.Paper, r.Outcome) {
		current.addTrade(r.Side, r.Seq)
	}

	if r.Forecast {
		t.forecasts++
	}
	if r.Advised {
		t.lastAdvised = r.Seq
	}
	if n := len(t.mandates); r.Mandate != (base.Hash{}) && (n == 0 || t.mandates[n-1].fingerprint != r.Mandate) {
		t.mandates = append(t.mandates[max(0, n+1-maxMandates):], mandateChange{r.Mandate, r.Seq})
	}
	if n := len(t.unlinked); !r.Linked && n > 0 && t.unlinked[n-1].last == r.Seq-1 {
		t.unlinked[n-1].last = r.Seq
	} else if !r.Linked {
		t.unlinked = append(t.unlinked, seqRange{r.Seq, r.Seq})
	}
}

func (t *totals) link(followed, file int64) {
	links := &t.links[followed]
	if followed == file {
		links.joined++
	} else if !slices.Contains(links.followedIn, file) {
		links.followedIn = append(links.followedIn, file)
	}
}

func (t *totals) halveRuns() {
	for i := range len(t.runs) / 2 {
		a, b := t.runs[2*i], t.runs[2*i+1]
		t.runs[i] = run{max(a.lastValued, b.lastValued), max(a.lastTrade, b.lastTrade), a.buys + b.buys, a.sells + b.sells}
	}
	t.runs, t.step = t.runs[:len(t.runs)/2], 2*t.step
}

// journalIndexFile counts each page's rows, so that a filter fetches only pages that match. It also counts each
// page's lines once those that follow one another are folded, and says where a record's followers may be.
func (t *totals) journalIndexFile() []byte {
	pages, lines := make([]canon.Value, len(t.pages)), make([]canon.Value, len(t.pages))
	followedIn, folds := canon.Object(), false
	for i, counts := range t.pages {
		rows, links := 0, t.links[i]
		for kind, count := range counts {
			pages[i] = pages[i].With(kind.outcome, pages[i].Get(kind.outcome).With(kind.symbol, count))
			rows += count
		}
		lines[i] = canon.Of(rows - links.joined)
		folds = folds || links.joined > 0 || len(links.followedIn) > 0
		if len(links.followedIn) > 0 {
			files := make([]canon.Value, len(links.followedIn))
			for j, file := range links.followedIn {
				files[j] = canon.Of(file)
			}
			followedIn = followedIn.With(strconv.Itoa(i), files)
		}
	}
	index := canon.Object("v", 1, "pages", pages)
	if folds {
		index = index.With("runs", lines).With("followedIn", followedIn)
	}
	return index.Bytes()
}
