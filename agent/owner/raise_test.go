package owner

import (
	"math"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/desk"
)

func TestWithdrawSellsInProportionWhenCashIsShort(t *testing.T) {
	b, ctx := newBench(t), t.Context()
	c := b.chain
	c.Mint(c.Asset("SPY").Token, b.desk, devnet.Units("2", 18))
	withdraw := func(amount string) error { return b.WithdrawSelling(ctx, b.state(), amount, desk.BandBps) }
	holds := func(wants map[string]float64) {
		t.Helper()
		s := b.state()
		for symbol, want := range wants {
			if got, _ := s.Holding(symbol).Value.Float64(); math.Abs(got/1e6-want) > 2 {
				t.Errorf("the Desk holds %.2f USDG of %s, not about %.0f:\n%s", got/1e6, symbol, want, &b.log)
			}
		}
	}
	height := c.Height()
	for amount, want := range map[string]string{"1700": "raising only 169", "all": "desk close", "0": "is zero"} {
		if err := withdraw(amount); err == nil || !strings.Contains(err.Error(), want) || c.Height() != height {
			t.Errorf("withdrawing %s gave %v, want %q and no transaction", amount, err, want)
		}
	}
	if err := b.Withdraw(ctx, b.state(), "1001", "USDG"); err == nil || !strings.Contains(err.Error(), "--sell") {
		t.Errorf("without --sell: %v", err)
	}

	// The vault is cash, so it goes first.
	if err := withdraw("1050"); err != nil {
		t.Fatal(err)
	}
	holds(map[string]float64{"USDG": 0, "vault": 50, "SPY": 300, "NVDA": 100})

	// What cannot be sold is passed over, and the rest make up for it.
	c.LendOutVault(true)
	c.PauseToken("AAPL", true)
	if err := withdraw("250"); err != nil || !strings.Contains(b.log.String(), "its cash is lent out") {
		t.Fatalf("%v:\n%s", err, &b.log)
	}
	holds(map[string]float64{"USDG": 1, "vault": 50, "SPY": 150, "NVDA": 50, "AAPL": 100, "MSFT": 50})
	b.ownerHas(1300)
}
