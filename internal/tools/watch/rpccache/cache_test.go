package rpccache_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/tools/watch/rpccache"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/evm"
)

func save(path string, data []byte) error { return os.WriteFile(path, data, 0o644) }

func TestItAnswersAsTheChainDoesThroughGrowthAndReorganisations(t *testing.T) {
	chain := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Still: true})
	proxy, dir, random := devnettest.NewProxy(t, chain, devnettest.Faults{}), t.TempDir(), rand.New(rand.NewPCG(1, 2))
	url, direct, start := proxy.URL+"/?key=hunter2", transport.RPC(chain.URL), chain.Height()
	grow := func() {
		for range 1 + random.IntN(3) {
			chain.Mint(chain.USDG, devnet.AddressOf(devnet.Key("holder")), devnet.Dollars(1+random.Int64N(99)))
		}
	}
	asked, sent := 0, 0
	for round := range 12 {
		if grow(); round%4 == 3 {
			chain.Reorg(5, true)
		}
		cache := rpccache.Open(transport.Native{}, dir)
		client := evm.NewClient(cache, url)
		if _, err := client.Header(t.Context(), evm.Latest); err != nil {
			t.Fatal(err)
		}
		grow()
		proxy.Take()
		for range 15 {
			from := start + random.Uint64N(chain.Height()-start)
			filter := evm.Filter{Address: chain.USDG, From: from, To: min(from+random.Uint64N(12), chain.Height())}
			requests := []evm.Request{evm.LogsRequest(filter), evm.HeaderRequest(evm.At(from))}
			got, err := client.Batch(t.Context(), requests...)
			want, _ := direct.Batch(t.Context(), requests...)
			if err != nil {
				t.Fatal(err)
			}
			for i := range want {
				if asked++; got[i].Err != nil || !reflect.DeepEqual(got[i].Value.Bytes(), want[i].Value.Bytes()) {
					t.Fatalf("round %d, %+v: got %s, %v\nwant %s", round, filter, got[i].Value.Bytes(), got[i].Err, want[i].Value.Bytes())
				}
			}
		}
		calls, _ := proxy.Take()
		sent += len(calls)
		if err := cache.Save(save); err != nil {
			t.Fatal(err)
		}
	}
	if sent > asked*2/3 {
		t.Errorf("%d of %d calls reached the RPC", sent, asked)
	}
	files, _ := filepath.Glob(dir + "/*")
	if data, err := os.ReadFile(files[0]); err != nil || strings.Contains(files[0]+string(data), "hunter2") {
		t.Errorf("the RPC's key was saved, or nothing was: %v", err)
	}
}
