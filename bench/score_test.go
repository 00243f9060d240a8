package bench

import (
	"bytes"
	"encoding/json"
	"net/http/httptest"
	"testing"

	"golang.org/x/time/rate"

	"github.com/sealbook/sealbook/internal/testing/yeartest"
)

// BenchmarkScore scores a year of forecasts on ten feeds, each with a seal of its own.
func BenchmarkScore(b *testing.B) {
	forecasts := sized(2000)
	chain, folder := yeartest.Forecasting(b, yeartest.Year, forecasts)
	rpc := &yeartest.RPC{Chain: chain}
	if !testing.Short() {
		rpc.Rate = rate.NewLimiter(yeartest.CallsPerSecond, yeartest.CallsPerSecond)
	}
	server := httptest.NewServer(rpc)
	defer server.Close()
	var out bytes.Buffer
	run := reading{cost: sealbook(b, nil, &out, "score", folder, "--rpc", server.URL, "--json")}
	run.calls = int(rpc.Calls.Load())
	var got struct{ Right, Wrong, Even, Open, Void int }
	must(b, json.Unmarshal(out.Bytes(), &got))
	// Those that lie within a weekend are void.
	if scored := got.Right + got.Wrong + got.Even; scored+got.Open+got.Void != forecasts || scored < forecasts*3/4 {
		b.Fatalf("of %d forecasts: %+v", forecasts, got)
	}
	table = append(table, row{
		work: "Score of a year: " + grouped(forecasts) + " forecasts on ten feeds, at 10 calls a second", figure: run.String(),
		target: "3,000 calls, under 200 MB", met: run.calls <= 3000 && run.peakMB < 200,
	})
}
