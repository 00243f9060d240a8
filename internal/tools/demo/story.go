package demo

import (
	"context"
	"fmt"
	"log/slog"
	"math/big"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/rules"
)

// The market is calm enough that chance does not upset the story in happen.
const (
	seed       = 1
	volatility = 0.5
)

func instant(t time.Time) base.Time { return base.Time(t.UnixMilli()) }

// opening is the last 08:00 in New York, on a trading day, that leaves a history
// of at least this span. Counted from there, hours 2 to 4 are in the regular
// session, and hours 8 to 25 of every day are outside it, whatever the calendar.
func opening(end time.Time, span time.Duration) time.Time {
	open := func(t time.Time) bool { return rules.Session(instant(t)) == "regular" }
	t := end.Add(-span).Truncate(time.Hour)
	for open(t.Add(time.Hour)) || !open(t.Add(2*time.Hour)) {
		t = t.Add(-time.Hour)
	}
	return t
}

// happen is what the market and the owner do in the hour before a look. It only
// sets the scene: every decision is the agent's own.
func (d *Demo) happen(hour, hoursLeft int) {
	c := d.Chain
	gapAll := func(bps int) {
		for _, a := range c.Assets {
			c.SetGap(a.Symbol, bps)
		}
	}
	switch hour {
	case 0: // Dear before the bell, so its first buy waits.
		c.SetGap("AAPL", 250)
	case 2:
		c.SetGap("AAPL", 0)
		for _, a := range c.Assets { // The first prices of the morning's forecasts.
			c.SetPrice(a.Symbol, c.Price(a.Symbol))
		}
	case 3:
		c.SetPrice("AAPL", c.Price("AAPL")*0.9)
	case 4: // Past its weight, so some is sold.
		c.SetPrice("NVDA", c.Price("NVDA")*1.14)
	case 7: // A new version of the mandate, whose buy takes cash from the vault.
		d.Config.Desks[0].Assets = d.targets(25, 20, 15, 16)
	case 13: // New money, and one of its buys is blocked for an hour.
		d.deposit(d.Rebalance, 2500)
		c.PauseOracle("SPY", true)
	case 14:
		c.PauseOracle("SPY", false)
	case 19: // A thin night's spike, which the gate will not trade on.
		c.SetGap("NVDA", 1400)
	case 21:
		c.SetGap("NVDA", 0)
	case 36: // More money on a dear night. The daily seal comes due while it waits.
		d.deposit(d.Rebalance, 1500)
		gapAll(250)
	case 40:
		gapAll(0)
	case 60:
		d.Config.Desks[0].Assets = d.targets(30, 15, 20, 16)
	}
	if hour > 64 && hoursLeft == 5 { // Trades among the newest records, where a reader starts.
		d.deposit(d.Rebalance, 2500)
	}
	if hour%24 == 23 {
		const yieldsOneIn = 9000 // about 4% a year
		c.Mint(c.USDG, c.Vault, new(big.Int).Div(c.Balance(c.USDG, c.Vault), big.NewInt(yieldsOneIn)))
	}
}

func (d *Demo) deposit(desk base.Address, usdg int64) {
	d.Chain.Mint(d.Chain.USDG, desk, devnet.Dollars(usdg))
}

func (d *Demo) makeHistory(ctx context.Context, start time.Time) error {
	end := d.options.End
	other, stop, err := d.startForecaster(ctx)
	if err != nil {
		return err
	}
	defer stop()
	if err := other.begin(ctx); err != nil {
		return err
	}
	for hour, at := 0, start; at.Before(end); hour, at = hour+1, at.Add(time.Hour) {
		if err := other.forecast(ctx, hour); err != nil {
			return err
		}
		d.happen(hour, int(end.Sub(at).Hours()))
		d.Chain.AdvanceTo(at)
		if err := d.Look(ctx); err != nil {
			return err
		}
	}
	// A small deposit is a record with no trade. If the first is sealed because a
	// day has passed, the second is still left as an unsealed tail.
	d.Chain.AdvanceTo(end)
	for range 2 {
		d.deposit(d.Rebalance, 5)
		d.Chain.Advance(time.Millisecond)
		if err := d.Look(ctx); err != nil {
			return err
		}
	}
	return other.end(ctx)
}

// Look has the agent look at each desk at the chain's time, which must have
// moved on since the last look. It is not for use after Run.
func (d *Demo) Look(ctx context.Context) error {
	settings, err := agent.Configure(d.Config, d.Operator)
	if err != nil {
		return err
	}
	settings.Now = func() base.Time { return instant(d.Chain.Now()) }
	settings.Sleep = func(ctx context.Context, span time.Duration) error {
		d.Chain.Advance(span)
		return ctx.Err()
	}
	a, err := agent.New(ctx, d.DB.Pool, settings)
	if err != nil {
		return err
	}
	slot := settings.Now()
	var looks errgroup.Group
	for _, desk := range d.Config.Desks {
		looks.Go(func() error {
			if err := a.Look(ctx, desk.Address, slot); err != nil {
				return fmt.Errorf("the look at %q of %s: %w", desk.Name, slot, err)
			}
			return nil
		})
	}
	return looks.Wait()
}

// Run joins the real time, and runs the agent as `sealbook agent run` does until ctx ends.
func (d *Demo) Run(ctx context.Context) error {
	const (
		small, large = 5, 2000
		every        = 4 * time.Minute
	)
	d.Chain.FollowWallClock()
	d.Config.Every = time.Minute
	for i := range d.Config.Desks {
		d.Config.Desks[i].Model = d.options.Model
	}
	if !d.options.Model.Builtin() {
		// Both questions are put to the model at once: a new mandate needs a new target, and new money a trade.
		d.Config.Desks[1].Limits.QuestionMinutes = 60
		d.deposit(d.Rebalance, large)
	}
	settings, err := agent.Configure(d.Config, d.Operator)
	if err != nil {
		return err
	}
	settings.Log = slog.New(slog.NewTextHandler(d.options.News, d.Config.LogOptions(slog.LevelInfo)))
	live, err := agent.New(ctx, d.DB.Pool, settings)
	if err != nil {
		return err
	}
	// Left alone, the market gives no reason to trade for hours. A few deposits give a visitor something to watch.
	go func() {
		for _, usdg := range []int64{small, large, small, large, small} {
			select {
			case <-ctx.Done():
				return
			case <-time.After(every):
				d.deposit(d.Rebalance, usdg)
			}
		}
	}()
	return live.Run(ctx)
}
