package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/yeartest"
)

// BenchmarkBacktest simulates half a year of four assets, with a look every five minutes and 20 rounds a session.
func BenchmarkBacktest(b *testing.B) {
	rpc := &yeartest.RPC{Chain: yeartest.Trading(yeartest.Size{Blocks: yeartest.Year * 51 / 100})}
	server := httptest.NewServer(rpc)
	defer server.Close()
	b.Setenv("SEALBOOK_RPC_URL", server.URL)
	to := "2026-12-31"
	if testing.Short() {
		to = "2026-07-09"
	}
	for _, strategy := range [][]string{{"rebalance"}, {"thesis", "--thesis", "Own what rises."}} {
		config := filepath.Join(b.TempDir(), "sealbook.toml")
		sealbook(b, nil, nil, append([]string{"init", "--config", config}, strategy[1:]...)...)
		// One day is enough to fill the cache.
		before := rpc.Calls.Load()
		sealbook(b, nil, nil, "backtest", "--config", config, "--from", "2026-07-01", "--to", "2026-07-01")
		calls := rpc.Calls.Load() - before
		var out bytes.Buffer
		c := sealbook(b, nil, &out, "backtest", "--config", config, "--from", "2026-07-01", "--to", to, "--json")
		var got struct {
			To     string
			Trades int
		}
		if err := json.Unmarshal(out.Bytes(), &got); err != nil || got.To != to || got.Trades == 0 {
			b.Fatalf("the backtest fell short: %s", &out)
		}
		table = append(table, row{
			work:   "Backtest of half a year of four assets under `" + strategy[0] + "`, once cached",
			figure: fmt.Sprintf("%.1f s, %d MB; %d calls fill the cache", c.seconds, c.peakMB, calls),
			target: "10 s", met: c.seconds <= 10,
		})
	}
}
