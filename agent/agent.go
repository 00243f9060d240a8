// Package agent runs desks. A look pins a block, lets package rules decide,
// asks the advisor when they say so, appends the record, and only then sends
// the trade. No rule is written here: this is the I/O around them.
//
// Everything takes its time from [Options], so the demo and simulations make
// the very looks that `sealbook agent run` does.
package agent

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/agent/internal/advisor"
	"github.com/sealbook/sealbook/agent/internal/lease"
	"github.com/sealbook/sealbook/agent/internal/market"
	"github.com/sealbook/sealbook/agent/internal/schedule"
	"github.com/sealbook/sealbook/agent/internal/sender"
	"github.com/sealbook/sealbook/agent/internal/watch"
	"github.com/sealbook/sealbook/internal/agentstate"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

// Options give an agent its surroundings. The zero value is the real clock,
// the config's keys and no log.
type Options struct {
	Now   func() base.Time
	Sleep func(context.Context, time.Duration) error
	Log   *slog.Logger
	// Key, if not nil, is every desk's operator in place of the config's.
	Key *ecdsa.PrivateKey
}

// An Agent runs the desks of one config. It is safe for concurrent use, and any
// number of them, in any processes, may share a database and its desks.
type Agent struct {
	config *config.Config
	db     *pgxpool.Pool
	ledger *ledger.Ledger
	market *market.Reader
	watch  *watch.Watch
	now    func() base.Time
	log    *slog.Logger
	every  time.Duration
	desks  map[base.Address]*desk
}

type desk struct {
	*config.Desk
	state    agentstate.Desk
	advisor  advisor.Advisor
	sender   *sender.Sender
	operator base.Address // the key's; zero without one
	log      *slog.Logger
}

// trades reports whether the desk's mode moves real money.
func (d *desk) trades() bool { return d.Mode == "ask_first" || d.Mode == "on_its_own" }

// New opens the desks' keys and tells the ledger which desks are published. It
// asks nothing of the chain or the model yet.
func New(ctx context.Context, cfg *config.Config, db *pgxpool.Pool, o Options) (*Agent, error) {
	if o.Now == nil {
		o.Now = wallClock
	}
	a := &Agent{
		config: cfg, db: db, ledger: ledger.New(db), now: o.Now, every: cmp.Or(cfg.Every, 5*time.Minute),
		log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)), desks: map[base.Address]*desk{},
	}
	a.market = &market.Reader{RPC: transport.RPC(cfg.Chain.RPC), ChainID: cfg.Chain.ID, Multicall: cfg.Chain.Multicall, DB: db, Now: o.Now}
	senders := map[keys.Source]*sender.Sender{}
	var addresses []base.Address
	for i := range cfg.Desks {
		d, err := a.open(ctx, &cfg.Desks[i], o, senders)
		if err != nil {
			return nil, fmt.Errorf("desk %q: %w", cfg.Desks[i].Name, err)
		}
		a.desks[d.Address], addresses = d, append(addresses, d.Address)
	}
	a.watch = watch.New(db, cfg.Webhook, a.log, addresses...)
	return a, nil
}

func wallClock() base.Time { return base.Time(time.Now().UnixMilli()) }

func (a *Agent) open(ctx context.Context, settings *config.Desk, o Options, senders map[keys.Source]*sender.Sender) (*desk, error) {
	d := &desk{
		Desk: settings, state: agentstate.Desk{DB: a.db, Address: settings.Address},
		advisor: advisor.New(settings.Model), log: a.log.With("desk", settings.Name),
	}
	if !d.Deployed && d.Mode != "paper" {
		return nil, fmt.Errorf("mode %q needs a Desk contract: run `sealbook desk deploy`, or go back to \"paper\"", d.Mode)
	}
	mandate := a.config.Mandate(settings, 1)
	if _, err := record.ParseMandate(mandate.Bytes()); err != nil {
		return nil, fmt.Errorf("its mandate cannot be followed: %w", err)
	}
	var source keys.Source // a desk without a contract never signs, so its key stays shut
	if d.Deployed {
		source = d.Operator
	}
	if d.sender = senders[source]; d.sender == nil {
		key, err := o.Key, error(nil)
		if key == nil {
			if key, err = source.Load(); err != nil && !errors.Is(err, keys.ErrNone) {
				return nil, fmt.Errorf("the operator's key: %w", err)
			}
		}
		d.sender = sender.New(sender.Config{Pool: a.db, RPC: a.market.RPC, ChainID: a.config.Chain.ID, Key: key, Now: o.Now, Sleep: o.Sleep, Log: a.log})
		senders[source] = d.sender
	}
	switch {
	case d.sender.Key != nil:
		d.operator = keys.AddressOf(d.sender.Key)
	case d.trades():
		return nil, fmt.Errorf("mode %q needs the operator's key: set %s, or name a keystore under [operator]", d.Mode, source.Env)
	case d.Deployed:
		d.log.Warn("there is no operator's key, so this desk's records will not be sealed")
	}
	return d, errors.Join(a.ledger.SetPublished(ctx, d.Address, d.Publish), a.ledger.SetHasContract(ctx, d.Address, d.Deployed))
}

// Run looks at each desk in every time slot, until ctx ends.
func (a *Agent) Run(ctx context.Context) error {
	var desks []schedule.Desk
	for _, d := range a.desks {
		d.log.Info("running", "address", d.Address, "mode", d.Mode, "strategy", d.Strategy, "advisor", cmp.Or(d.Model.Name, "builtin"), "every", a.every.String())
		desks = append(desks, schedule.Desk{
			Address: d.Address, Every: a.every,
			Look: func(ctx context.Context, slot base.Time) error { return a.Look(ctx, d.Address, slot) },
			Settle: func(ctx context.Context) error {
				return errors.Join(d.sender.Settle(ctx, d.Address), a.hearOwner(ctx, d))
			},
		})
	}
	return schedule.Run(ctx, a.db, desks, a.log)
}

// hearOwner makes a look as soon as the owner has spoken, while an approved quote
// is still good. The time of the word is its slot, so it too happens once.
func (a *Agent) hearOwner(ctx context.Context, d *desk) error {
	word, err := d.state.Word(ctx)
	slot := word.Newest()
	if err != nil || a.now()-slot > base.Time(a.every.Milliseconds()) {
		return err
	}
	if _, wanted, err := lease.Wanted(ctx, a.db, d.Address, slot); err != nil || !wanted {
		return err
	}
	if _, err := a.look(ctx, d, slot, "owner"); !errors.Is(err, lease.ErrHeld) && !errors.Is(err, lease.ErrDone) {
		return err
	}
	return nil
}

// Look makes the desk's look for a time slot. It is an error if that look has
// happened already, or another at the same desk is going on.
func (a *Agent) Look(ctx context.Context, desk base.Address, slot base.Time) error {
	d, err := a.desk(desk)
	if err == nil {
		_, err = a.look(ctx, d, slot, "schedule")
	}
	return err
}

// A Report says what a look did.
type Report struct {
	// Records has a line for each record that it appended.
	Records []string
	// Stopped says why the desk does not trade, and what to do; "" if it runs.
	Stopped string
}

// Once makes a look now, outside the schedule.
func (a *Agent) Once(ctx context.Context, desk base.Address) (Report, error) {
	d, err := a.desk(desk)
	if err != nil {
		return Report{}, err
	}
	return a.look(ctx, d, a.now(), "manual")
}

func (a *Agent) desk(address base.Address) (*desk, error) {
	if d := a.desks[address]; d != nil {
		return d, nil
	}
	return nil, fmt.Errorf("the config has no desk %s", address)
}

// Metrics serves the desks' Prometheus metrics.
func (a *Agent) Metrics() http.Handler { return a.watch.Handler() }

// Resume is the owner's word that a desk may trade again. It reports whether
// there was a loss stop to lift, and whether the cross-check had stopped the desk.
func Resume(ctx context.Context, db *pgxpool.Pool, desk base.Address) (lossStop, crossCheck bool, err error) {
	if lossStop, err = (agentstate.Desk{DB: db, Address: desk}).LiftLossStop(ctx, wallClock()); err != nil {
		return false, false, err
	}
	crossCheck, err = sender.New(sender.Config{Pool: db}).Resume(ctx, desk)
	return lossStop, crossCheck, err
}

// TryModel makes one small call of the kind that a look makes, and says what is wrong with the answer.
func TryModel(ctx context.Context, settings config.Model) error {
	const want = `{"ok":true}`
	answer := advisor.NewModel(settings).Ask(ctx, &rules.Question{
		Prompt: rules.Prompt{Text: "Answer with the user's JSON object and nothing else."}, Snapshot: []byte(want),
		Schema: []byte(`{"type":"object","properties":{"ok":{"type":"boolean"}},"required":["ok"],"additionalProperties":false}`),
	})
	return answer.Trouble()
}
