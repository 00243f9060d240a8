package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"net/http/httptest"
	"testing"

	"golang.org/x/time/rate"

	"github.com/sealbook/sealbook/internal/testing/yeartest"
)

var busyYear = yeartest.Size{Blocks: yeartest.Year, Trades: 1000, Flows: 50}

// A reading is one run of the program against a simulated chain.
type reading struct {
	cost
	calls int
}

func (r reading) String() string {
	return fmt.Sprintf("%s calls, %.0f s, %d MB", grouped(r.calls), r.seconds, r.peakMB)
}

// readYear runs a command behind the public RPC's limits, and requires that it finds the desk's true
// value. Unless paced, the limit on calls a second is left out. Refused calls count too.
func readYear(b *testing.B, chain *yeartest.Chain, paced bool, args ...string) reading {
	rpc := &yeartest.RPC{Chain: chain}
	if paced && !testing.Short() {
		rpc.Rate = rate.NewLimiter(yeartest.CallsPerSecond, yeartest.CallsPerSecond)
	}
	server := httptest.NewServer(rpc)
	defer server.Close()
	var out bytes.Buffer
	c := sealbook(b, nil, &out, append(args, "--rpc", server.URL, "--json")...)
	type figures struct {
		ValueUsdg float64 `json:",string"`
	}
	var got struct {
		figures
		Statement figures
		Checks    []struct{ ID, Status, Detail string }
	}
	must(b, json.Unmarshal(out.Bytes(), &got))
	if value := max(got.ValueUsdg, got.Statement.ValueUsdg); math.Abs(value-chain.Value()) > 0.01 {
		b.Fatalf("the statement gives %f USDG, and the truth is %f", value, chain.Value())
	}
	for _, check := range got.Checks {
		// Only an archive RPC has the state of old blocks.
		if check.Status == "unknown" && check.ID != "state" {
			b.Fatalf("the audit left out %s: %s", check.ID, check.Detail)
		}
	}
	return reading{c, int(rpc.Calls.Load())}
}

// BenchmarkStatement reads a year of a desk with four tokens and vault shares, at 315 million blocks.
func BenchmarkStatement(b *testing.B) {
	command := []string{"statement", yeartest.Desk.String()}
	chain := yeartest.Trading(busyYear)
	year := readYear(b, chain, true, command...)
	table = append(table, row{
		work: "Statement of a year: 1,000 trades, 50 flows, at 10 calls a second", figure: year.String(),
		target: "2,000 calls, under 200 MB", met: year.calls <= 2000 && year.peakMB < 200,
	})
	published, folder := yeartest.Published(b, busyYear, 5000)
	site := readYear(b, published, true, "statement", folder)
	table = append(table, row{
		work: "The same from a site, which publishes block headers", figure: site.String(),
		target: "1,000 calls", met: site.calls <= 1000,
	})
	tenfold := busyYear
	tenfold.Trades *= 10
	small, large := readYear(b, chain, false, command...), readYear(b, yeartest.Trading(tenfold), false, command...)
	table = append(table, row{
		work: "Statement at 1,000 → 10,000 trades, with no limit on the rate", figure: small.String() + " → " + large.String(),
		target: "ten times the calls, under 200 MB", met: large.calls <= 10*small.calls && large.peakMB < 200,
	})
}

// BenchmarkSampledAudit audits such a year's records, each made by the real rules.
func BenchmarkSampledAudit(b *testing.B) {
	records := sized(100_000)
	chain, folder := yeartest.Published(b, busyYear, records)
	audit := readYear(b, chain, true, "audit", folder, "--deep", "--sample", "500")
	table = append(table, row{
		work: "Deep audit of that year's " + grouped(records) + " records with `--sample 500`, at 10 calls a second", figure: audit.String(),
		target: "8,000 calls, under 200 MB", met: audit.calls <= 8000 && audit.peakMB < 200,
	})
}
