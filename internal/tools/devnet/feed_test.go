package devnet_test

import (
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/evm"
)

func TestFeedsKeepTheirRounds(t *testing.T) {
	c := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Still: true})
	feed := c.Asset("SPY").Feed
	round := func(phase byte, n uint64) evm.Reply {
		id := evm.UintWord(n)
		id[23] = phase
		return ask(t, c, evm.Latest, evm.NewCall(feed, "getRoundData(uint80)", id))
	}
	latest := func() evm.Reply { return ask(t, c, evm.Latest, evm.NewCall(feed, "latestRoundData()")) }

	c.MisscaleFeed("SPY", true)
	c.SetPrice("SPY", 500)
	last := latest().Uint(0).Uint64()
	c.MisscaleFeed("SPY", false)
	c.NextFeedPhase("SPY")
	c.SleepFeed("SPY")
	c.Advance(time.Hour)

	if got := round(1, last).Int(1).Int64(); got != 500e16 {
		t.Errorf("the misscaled round gives %d", got)
	}
	if got := latest(); got.Word(0) != round(2, 1).Word(0) || got.Int(1).Int64() != 500e8 || got.Uint(3).Int64() != devnettest.Tuesday.Unix() {
		t.Errorf("the sleeping feed's newest round is %x", got.Data)
	}
	if missing := round(1, last+1); !missing.Has(5) || missing.Uint(3).Sign() != 0 || round(3, 1).OK {
		t.Error("a missing round must give zeros, and an unknown phase must revert")
	}
}
