// Package backtest runs a mandate over the feeds' past answers. Each look is
// package loop's, on paper, with a model of the pools in place of the chain.
// It opens no database, and the same history always gives the same report.
package backtest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sealbook/sealbook/agent/advisor"
	"github.com/sealbook/sealbook/agent/loop"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// cacheFolder lies beside the config, so that a rehearsal's prices never pass for the real chain's.
const cacheFolder = "sealbook-cache"

// The rules trade nothing until a pool has an average over this long.
const warmUp = 30 * base.Minute

// Options choose the period, and say where progress goes.
type Options struct {
	// From and To are the starts of the first and the last day, in UTC. Zero
	// means the first day that all the feeds cover, and the last whole day.
	From, To base.Time
	// Progress is told of each look, and Note of each stage and of what the user should know.
	Progress func(done, total int64)
	Note     func(text string)
}

// A PeriodError says that the feeds do not cover the days that were asked for.
type PeriodError string

func (e PeriodError) Error() string { return string(e) }

// A Backtest is a mandate and a period whose prices have been read.
type Backtest struct {
	options    Options
	mandate    record.Mandate
	model      config.Endpoint
	cache      cache
	histories  []*history // of each of the mandate's assets
	every      base.Time
	start, end base.Time // the first look's time, and the time that no look reaches
}

// Prepare reads what the desk's backtest needs, from the cache or else from the chain.
func Prepare(ctx context.Context, c *config.Config, d *config.Desk, o Options) (*Backtest, error) {
	if o.To != 0 && o.To < o.From {
		return nil, PeriodError("--to is before --from")
	}
	onPaper := *d
	onPaper.Mode = "paper"
	b := &Backtest{
		options: o,
		mandate: c.Mandate(&onPaper, 1),
		model:   d.Model.Endpoint(),
		cache:   cache{folder: filepath.Join(filepath.Dir(c.Path), cacheFolder), note: o.Note},
		every:   base.Time(c.Every.Milliseconds()),
	}
	if err := b.readHistories(ctx, transport.RPC(c.Chain.RPC)); err != nil {
		return nil, err
	}
	return b, b.choosePeriod()
}

func (b *Backtest) choosePeriod() error {
	from, to := b.options.From, b.options.To
	covered, known, youngest := base.Time(0), b.histories[0].Through, ""
	for i, h := range b.histories {
		if first := h.Prices[0].At; first > covered {
			covered, youngest = first, b.mandate.Assets[i].Symbol
		}
		known = min(known, h.Through)
	}
	if from != 0 && from < dayOf(covered) {
		return PeriodError(fmt.Sprintf("%s's feed begins on %s, so --from can be no earlier", youngest, base.FormatDate(covered)))
	}
	b.start = (max(from, covered+warmUp) + b.every - 1) / b.every * b.every
	b.end = dayOf(known)
	if to != 0 {
		b.end = min(to+base.Day, known)
	}
	if b.start >= b.end {
		return PeriodError(fmt.Sprintf("that leaves no time to simulate: the feeds cover %s to %s, and --to defaults to the last whole day",
			base.FormatDate(covered), base.FormatDate(known)))
	}
	return nil
}

func dayOf(t base.Time) base.Time { return t - t%base.Day }

// Run makes every look of the period, with the built-in advisor.
func (b *Backtest) Run(ctx context.Context) (*Report, error) {
	return b.run(ctx, advisor.Builtin{}, builtin)
}

// AskModel is Run with the desk's model. Its answers are cached, so a second run costs nothing.
func (b *Backtest) AskModel(ctx context.Context) (*Report, error) {
	return b.run(ctx, cachedAdvisor{advisor.New(b.model, nil), b.model, &b.cache}, b.model.Name)
}

func (b *Backtest) run(ctx context.Context, asked advisor.Advisor, name string) (*Report, error) {
	looks := int64((b.end - b.start + b.every - 1) / b.every)
	b.options.Note(fmt.Sprintf("Simulating %d looks, from %s to %s.", looks, base.FormatDate(b.start), base.FormatDate(b.end-1)))
	m := newMarket(&b.mandate, b.histories)
	m.moveTo(b.start)
	t := newTally(m, b.end)
	d := &desk{advisor: asked, tally: t}
	var tip loop.Tip
	for slot := b.start; slot < b.end; slot += b.every {
		m.moveTo(slot)
		look := loop.Look{
			Market: m, Store: d, Advisor: d, Sender: d, Now: m.now,
			Mandate: &b.mandate, Slot: slot, Trigger: "schedule", Tip: tip,
		}
		if err := look.Run(ctx, ctx); errors.Is(err, context.Canceled) {
			return nil, errors.New("interrupted")
		} else if err != nil {
			return nil, fmt.Errorf("the look of %s: %w", slot, err)
		}
		tip = look.Tip
		t.looked()
		b.options.Progress(int64((slot-b.start)/b.every)+1, looks)
	}
	report := t.finish()
	report.Advisor = name
	report.DepthAt = slices.MinFunc(b.histories, func(x, y *history) int { return int(x.LiquidityAt - y.LiquidityAt) }).LiquidityAt
	report.LeavesOut = leavesOut(report)
	return report, nil
}
