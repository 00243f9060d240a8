package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
)

// BenchmarkDesks starts "sealbook agent run" with 200 desks that look every minute, five
// times as often as by default, behind an RPC that takes 20 calls a second. It counts
// the looks of the first two whole slots. Each desk trades twice in its first look.
func BenchmarkDesks(b *testing.B) {
	desks, chain, db := sized(200), devnettest.StartRobinhood(b), durable(b)
	rpc := devnettest.NewProxy(b, chain, devnettest.Faults{Request: devnettest.RateLimit(20, devnettest.TooMany)})
	var file strings.Builder
	file.WriteString("look_minutes = 1\n")
	for i := range desks {
		fmt.Fprintf(&file, "[[desk]]\nname = 'desk %d'\ntargets = { SPY = 10, NVDA = 10 }\n", i)
		if i%10 > 0 {
			fmt.Fprintf(&file, "paper_address = '%s'\n", config.NewAddress())
			continue
		}
		// Every tenth trades for real, and all of those share one key.
		desk := chain.DeployDesk(chain.Setup(devnet.AddressOf(devnet.Key("owner")), devnet.AddressOf(devnet.Key("operator")), devnet.Dollars(100), devnet.Dollars(500)))
		chain.Mint(chain.USDG, desk, devnet.Dollars(1000))
		fmt.Fprintf(&file, "address = '%s'\nmode = 'on_its_own'\n", desk)
	}
	chain.Fund(devnet.AddressOf(devnet.Key("operator")))
	shell := doctest.Shell{Dir: doctest.TempDir(b), Env: []string{
		"DATABASE_URL=" + db.URL, "SEALBOOK_RPC_URL=" + rpc.URL, "SEALBOOK_OPERATOR_KEY=" + devnettest.KeyText("operator"),
	}}
	must(b, os.WriteFile(filepath.Join(shell.Dir, config.DefaultPath), []byte(file.String()), 0o600))
	agent := shell.Start(b, "sealbook agent run --listen 127.0.0.1:0")
	agent.Line("site: ")

	first := time.Now().Add(2 * time.Second).Truncate(time.Minute).Add(time.Minute)
	time.Sleep(time.Until(first))
	rpc.Take()
	time.Sleep(2 * time.Minute)
	calls, _ := rpc.Take()
	agent.Stop()
	var looks [2]int
	for i := range looks {
		must(b, db.Pool.QueryRow(b.Context(), `SELECT count(*) FROM looks WHERE done AND slot = $1`, first.Add(time.Duration(i)*time.Minute)).Scan(&looks[i]))
	}
	table = append(table, row{
		fmt.Sprintf("Looks of %d desks in each of two one-minute slots, at 20 calls a second", desks),
		fmt.Sprintf("%d and %d, with %.1f calls a second", looks[0], looks[1], float64(len(calls))/120), "", "all", min(looks[0], looks[1]) == desks,
	})
	if min(looks[0], looks[1]) < desks {
		b.Log(agent.Output())
	}
}
