package seal

import (
	"context"
	"io"
	"log/slog"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

func TestEachRecordIsSealedWithinTheInterval(t *testing.T) {
	t.Parallel()
	const interval, span = 10 * time.Minute, 90 * time.Minute
	chain, pool, key := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Still: true}), pgtest.New(t).Pool, devnet.Key("operator")
	desk := chain.DeployDesk(contracts.Setup{
		Owner: devnet.AddressOf(devnet.Key("owner")), Operator: devnet.AddressOf(key), PerActionCap: new(big.Int), DailyCap: new(big.Int),
	})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	target := Target{Config: &config.Config{}, Desk: desk, ChainID: chain.ID, RPC: chain.URL, Key: key, Log: slog.New(slog.DiscardHandler)}
	service, err := NewService(ctx, pool, target, interval, io.Discard)
	if err != nil {
		t.Fatal(err)
	}

	sealer := service.sealer

	// Records arrive while the sealer sleeps, for an hour. Their own dates are months old.
	book, dice, start := ledger.New(pool), rand.New(rand.NewPCG(1, 0)), chain.Now()
	var arrived []base.Time
	sealer.sender.Now = func() base.Time { return base.Time(chain.Now().UnixMilli()) }
	sealer.sender.Sleep = func(ctx context.Context, pause time.Duration) error {
		if since := chain.Now().Sub(start); since > span {
			stop()
		} else if since < time.Hour && dice.IntN(6) == 0 {
			if _, err := book.Append(ctx, chain.ID, desk, ledgertest.Entry(desk, "a forecast", false)); err != nil {
				t.Error(err)
			}
			arrived = append(arrived, sealer.sender.Now())
		}
		chain.Advance(pause)
		return ctx.Err()
	}
	service.Run(ctx)

	seals, err := book.Seals(t.Context(), desk, 1, 1000)
	if err != nil || len(arrived) < 10 || len(seals) > 8 {
		t.Fatalf("%d seals for %d records in an hour: %v", len(seals), len(arrived), err)
	}
	for i, at := range arrived {
		for len(seals) > 0 && seals[0].RecordSeq <= int64(i) {
			seals = seals[1:]
		}
		if len(seals) == 0 || seals[0].At-at > base.Time(interval.Milliseconds()) {
			t.Fatalf("record %d arrived at %s, and its seals are %+v", i+1, at, seals)
		}
	}
}
