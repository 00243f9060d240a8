//go:build unix

package soak

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/lease"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

func TestTwoProcessesRunTwentyDesksOnOneKeyForADay(t *testing.T) {
	t.Parallel()
	db, every := pgtest.New(t), time.Hour
	if *full {
		every = 5 * time.Minute
	}
	chain := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Still: true})
	cfg := &config.Config{Every: every, Chain: demo.ChainConfig(chain)}
	var addresses []base.Address
	for i := range 20 {
		desk := trading(openDesk(chain, fmt.Sprint("desk ", i+1)), cfg.Chain.Assets[i%4])
		cfg.Desks, addresses = append(cfg.Desks, desk), append(addresses, desk.Address)
	}
	clock := newClock(t, chain)
	workers := []*worker{newWorker(t, cfg, operator, db.URL, clock.url), newWorker(t, cfg, operator, db.URL, clock.url)}
	for _, w := range workers {
		w.start()
	}

	var shares [2]int
	start := chain.Now()
	for since := every; since <= 24*time.Hour+every; since += every {
		chain.AdvanceTo(start.Add(since))
		if since%(8*time.Hour) == 0 {
			for _, desk := range addresses {
				chain.Mint(chain.USDG, desk, devnet.Dollars(1000))
			}
		}
		// Both are told to look at every desk in every slot.
		o := order{Slot: base.Time(start.Add(since).UnixMilli()), Desks: addresses}
		var logs [2][]line
		var racing sync.WaitGroup
		for i, w := range workers {
			racing.Go(func() { logs[i], _ = w.do(o) })
		}
		racing.Wait()
		looks := map[string]int{}
		for i, log := range logs {
			for _, l := range log {
				switch {
				case l.Msg == "looked" && l.Error == "":
					looks[l.Desk]++
					shares[i]++
				case l.Error != "" && l.Error != lease.ErrDone.Error() && l.Error != lease.ErrHeld.Error():
					t.Errorf("after %s: %+v", since, l)
				}
			}
		}
		for _, desk := range addresses {
			if n := looks[desk.String()]; n != 1 {
				t.Fatalf("after %s, desk %s had %d looks in one slot", since, desk, n)
			}
		}
	}

	trades, key := 0, devnet.AddressOf(operator)
	for _, desk := range cfg.Desks {
		trades += checkBooks(t, chain, db.Pool, desk, key)
	}
	nonce, err := transport.RPC(chain.URL).Do(t.Context(), evm.Request{Method: "eth_getTransactionCount", Params: []any{key, evm.Latest}}).Number()
	must(t, err)
	signed, landed := count(t, db.Pool, `attempts`), count(t, db.Pool, `actions WHERE status = 'landed'`)
	if uint64(signed) != nonce || landed != signed || landed != count(t, db.Pool, `actions`) || trades != 4*20 {
		t.Errorf("%d transactions were signed, %d nonces used, and %d landed, of which %d are trades; want 80 trades and no waste", signed, nonce, landed, trades)
	}
	t.Logf("the processes made %v looks, and %d trades", shares, trades)
}
