package bench

import (
	"fmt"
	"os"
	"testing"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/pg"
)

// What two runs of the same work may differ by.
const slack = 1.3

// Ten times the records should take ten times as long, in the same memory.
func BenchmarkScale(b *testing.B) {
	var histories [2]history
	for i, size := range [...]int{100_000, 1_000_000} {
		histories[i] = newHistory(b, sized(size), drafts)
	}
	at := " at " + grouped(histories[0].records) + " → " + grouped(histories[1].records) + " records"
	inProportion("Audit of the records only"+at, auditCosts(b, histories))

	var dbs [2]*pg.DB
	var imports, exports [2]cost
	for i, h := range histories {
		dbs[i] = durable(b)
		imports[i] = h.load(b, dbs[i])
		must(b, os.RemoveAll(h.folder)) // 3 GB at a million
	}
	inProportion("Import"+at, imports)

	ms := appendTimes(b, histories, dbs)
	table = append(table, row{"One append" + at, fmt.Sprintf("%.2f ms → %.2f ms", ms[0], ms[1]), "", "no longer", ms[1] <= slack*ms[0]})

	for i, db := range dbs {
		exports[i] = sealbook(b, nil, nil, "export", "--db", db.URL, "--out", b.TempDir())
	}
	inProportion("Export"+at, exports)
}

func inProportion(work string, costs [2]cost) {
	small, large := costs[0], costs[1]
	figure, target := fmt.Sprintf("%.1f s → %.1f s", small.seconds, large.seconds), "in proportion"
	if large.peakMB > 0 {
		figure, target = fmt.Sprintf("%s; %d MB → %d MB", figure, small.peakMB, large.peakMB), target+", under 200 MB"
	}
	table = append(table, row{work, figure, "", target, large.seconds <= slack*10*small.seconds && large.peakMB < 200})
}

// auditCosts are the median time and the highest peak of memory.
func auditCosts(b *testing.B, histories [2]history) (costs [2]cost) {
	audit := func(i int) func() float64 {
		return func() float64 {
			c := histories[i].audit(b)
			costs[i].peakMB = max(costs[i].peakMB, c.peakMB)
			return c.seconds
		}
	}
	for i, middle := range medians(5, audit(0), audit(1)) {
		costs[i].seconds = middle
	}
	return costs
}

// appendTimes are medians in milliseconds. An append waits for the disk, so the two
// databases take turns: each then finds it equally busy.
func appendTimes(b *testing.B, histories [2]history, dbs [2]*pg.DB) []float64 {
	next := func(h history, db *pg.DB) func() float64 {
		l, left := ledger.New(db.Pool), drafts(h.desk)
		return func() float64 {
			entry := ledger.Entry{Record: left[0].Bytes()}
			left = left[1:]
			return 1000 * seconds(func() {
				_, err := l.Append(b.Context(), h.chain.ID, h.desk, entry)
				must(b, err)
			})
		}
	}
	return medians(1000, next(histories[0], dbs[0]), next(histories[1], dbs[1]))
}
