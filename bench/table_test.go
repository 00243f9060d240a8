package bench

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/ledger/pg"
)

// A row has no peer and no target where a figure is only reported.
type row struct {
	work, figure, peer, target string
	met                        bool
}

var table []row

func TestMain(m *testing.M) {
	pg.RunKeeperIfAsked()
	code := m.Run()
	if len(table) > 0 {
		fmt.Printf("\n%s on %s/%s, %d cores\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
		fmt.Println("| Work | Sealbook | Beside | Target |\n|---|---|---|---|")
	}
	for _, r := range table {
		if r.target != "" {
			r.target += map[bool]string{true: ": met", false: ": **missed**"}[r.met]
		}
		fmt.Println("| " + strings.Join([]string{r.work, r.figure, r.peer, r.target}, " | ") + " |")
	}
	os.Exit(code)
}

// sized is n, or with -short, which only shows that the parts work, a twentieth of it.
func sized(n int) int {
	if testing.Short() {
		return max(n/20, 1)
	}
	return n
}

func report(work, figure string) { table = append(table, row{work: work, figure: figure}) }

// compare adds a row for a rate that should be at least so many times its peer's.
func compare(work string, rate float64, peer string, peerRate, atLeast float64) {
	table = append(table, row{
		work, fmt.Sprintf("%s (%.2f×)", perSecond(rate), rate/peerRate), peer + ": " + perSecond(peerRate),
		fmt.Sprintf("%.3g×", atLeast), rate >= atLeast*peerRate,
	})
}

// perSecond keeps three digits, which is more than two runs agree on.
func perSecond(rate float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(rate, 'e', 2, 64), 64)
	return grouped(int(rounded)) + "/s"
}

func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}

// medians takes each measure in turn, round after round, so that a machine whose
// speed drifts favours none of them.
func medians(rounds int, measures ...func() float64) []float64 {
	samples := make([][]float64, len(measures))
	for range sized(rounds) {
		for i, measure := range measures {
			samples[i] = append(samples[i], measure())
		}
	}
	middles := make([]float64, len(measures))
	for i := range samples {
		middles[i] = median(samples[i])
	}
	return middles
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func seconds(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
