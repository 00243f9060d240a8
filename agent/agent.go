// Package agent runs desks. A look pins a block, lets package rules decide,
// asks the advisor when they say so, appends the record, and only then sends
// the trade. No rule is written here: this is the I/O around them.
//
// Everything takes its time from the [Config], so the demo and simulations make
// the very looks that `sealbook agent run` does.
package agent

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/agent/advisor"
	"github.com/sealbook/sealbook/agent/internal/market"
	"github.com/sealbook/sealbook/agent/internal/schedule"
	"github.com/sealbook/sealbook/agent/internal/state"
	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/lease"
	"github.com/sealbook/sealbook/internal/metrics"
	"github.com/sealbook/sealbook/internal/outbox"
	"github.com/sealbook/sealbook/internal/sender"
	"github.com/sealbook/sealbook/internal/signer"
	"github.com/sealbook/sealbook/internal/telegram"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// A Config is the desks of one chain, and their surroundings.
type Config struct {
	ChainID   uint64
	RPC       *evm.Client
	Multicall base.Address // of Multicall3
	Desks     []Desk

	// The rest may be left out.
	Every    time.Duration // between looks; five minutes
	Webhook  string        // a URL that is sent the owner's notices
	Notices  []string      // the kinds that the owner wants, as docs/notices.md names them; nil means all
	SiteURL  string        // where the owner reads the site, for the links in notices
	Telegram Telegram
	Log      *slog.Logger
	Now      func() base.Time
	Sleep    func(context.Context, time.Duration) error
}

// A Desk is one mandate, and what it takes to follow it.
type Desk struct {
	// Mandate's Version is ignored: the agent counts on from the ledger's last whenever the rest has changed.
	Mandate record.Mandate
	// Deployed says that a contract is at the mandate's address. Only paper mode can do without.
	Deployed bool
	// Publish, if not nil, says whether the site and exports show the desk, as they do unless told otherwise.
	Publish *bool
	// Key is the operator's. Without one, nothing is traded or sealed.
	Key   *ecdsa.PrivateKey
	Model config.Endpoint
}

// An Agent is safe for concurrent use, and any number of them, in any
// processes, may share a database and its desks.
type Agent struct {
	db         *pgxpool.Pool
	ledger     *ledger.Ledger
	market     *market.Reader
	metrics    *metrics.Metrics
	outbox     *outbox.Outbox
	signatures *signer.Collector
	siteURL    string
	bot        *telegram.Bot // nil without a token
	now        func() base.Time
	log        *slog.Logger
	every      time.Duration
	desks      map[base.Address]*desk
}

type desk struct {
	Desk
	address  base.Address
	operator base.Address // the key's; zero without one
	state    state.Desk
	advisor  advisor.Advisor
	sender   *sender.Sender
	log      *slog.Logger

	balancesRead atomic.Pointer[glance] // what the look saw that last read them for the pages
}

// trades reports whether the desk's mode moves real money.
func (d *desk) trades() bool { return d.Mandate.Mode == "ask_first" || d.Mandate.Mode == "on_its_own" }

// New checks the desks and tells the ledger which are published. It asks nothing
// of the chain or the model yet. The database must have had [ledger.Ledger.Migrate].
func New(ctx context.Context, db *pgxpool.Pool, c Config) (*Agent, error) {
	if c.Now == nil {
		c.Now = clock.Now
	}
	a := &Agent{
		db: db, ledger: ledger.New(db), now: c.Now, siteURL: c.SiteURL, every: cmp.Or(c.Every, 5*time.Minute),
		log: cmp.Or(c.Log, slog.New(slog.DiscardHandler)), desks: map[base.Address]*desk{},
		market: &market.Reader{RPC: c.RPC, ChainID: c.ChainID, Multicall: c.Multicall, DB: db, Now: c.Now},
	}
	senders := map[base.Address]*sender.Sender{}
	var addresses []base.Address
	for _, settings := range c.Desks {
		d, err := a.add(ctx, settings)
		if err != nil {
			return nil, fmt.Errorf("desk %q: %w", settings.Mandate.Name, err)
		}
		if senders[d.operator] == nil {
			senders[d.operator] = sender.New(sender.Config{Pool: db, RPC: c.RPC, ChainID: c.ChainID, Key: d.Key, Now: c.Now, Sleep: c.Sleep, Log: a.log})
		}
		d.sender, addresses = senders[d.operator], append(addresses, d.address)
	}
	a.metrics, a.outbox = metrics.New(db, a.log, addresses...), a.newOutbox(c)
	a.signatures = a.newCollector()
	if c.Telegram.Token != "" {
		if err := a.addBot(c.Telegram); err != nil {
			return nil, err
		}
	}
	return a, nil
}

func (a *Agent) add(ctx context.Context, settings Desk) (*desk, error) {
	address, mode := settings.Mandate.Desk, settings.Mandate.Mode
	d := &desk{
		Desk: settings, address: address, state: state.Desk{DB: a.db, Address: address},
		advisor: a.newAdvisor(settings), log: a.log.With("desk", address),
	}
	d.Mandate.Version = 1
	switch _, err := record.ParseMandate(d.Mandate.Bytes()); {
	case err != nil:
		return nil, fmt.Errorf("its mandate cannot be followed: %w", err)
	case d.Mandate.ChainID != a.market.ChainID || a.desks[address] != nil:
		return nil, errors.New("it is for another chain, or has another desk's address")
	case !d.Deployed && mode != "paper":
		return nil, fmt.Errorf("mode %q needs a Desk contract: run `sealbook desk deploy`, or go back to \"paper\"", mode)
	case d.Key != nil:
		d.operator = base.Address(crypto.PubkeyToAddress(d.Key.PublicKey))
	case d.trades():
		return nil, fmt.Errorf("mode %q needs the operator's key: name a keystore under [operator], or set SEALBOOK_OPERATOR_KEY", mode)
	case d.Deployed:
		d.log.Warn("there is no operator's key, so this desk's records will not be sealed")
	}
	a.desks[address] = d
	if d.Publish != nil {
		if err := a.ledger.SetPublished(ctx, address, *d.Publish); err != nil {
			return nil, err
		}
	}
	return d, a.ledger.SetHasContract(ctx, address, d.Deployed)
}

// Run looks at each desk in every time slot, until ctx ends. It then starts
// nothing more, and returns once what is in flight has ended.
func (a *Agent) Run(ctx context.Context) error {
	var desks []schedule.Desk
	// In order, so that a desk keeps its turn in the slot over a restart.
	for _, d := range a.sortedDesks() {
		d.log.Info("running", "mode", d.Mandate.Mode, "strategy", d.Mandate.Strategy, "advisor", cmp.Or(d.Model.Name, "builtin"), "every", a.every.String())
		desks = append(desks, schedule.Desk{
			Address: d.address, Every: a.every,
			Look: func(ctx context.Context, slot base.Time) error { return a.Look(ctx, d.address, slot) },
			Between: func(ctx context.Context) error {
				defer a.outbox.Deliver(ctx, d.address)
				return errors.Join(d.sender.Settle(ctx, d.address), a.hearOwner(ctx, d))
			},
		})
	}
	ctx, stop := context.WithCancel(ctx)
	var beside sync.WaitGroup
	defer func() { stop(); beside.Wait() }()
	beside.Go(func() { a.signatures.Run(ctx) })
	if a.bot != nil {
		beside.Go(func() { a.bot.Run(ctx) })
	}
	return schedule.Run(ctx, a.db, desks, a.now, a.log)
}

func (a *Agent) sortedDesks() []*desk {
	return slices.SortedFunc(maps.Values(a.desks), func(x, y *desk) int { return bytes.Compare(x.address[:], y.address[:]) })
}

// hearOwner makes a look as soon as the owner has spoken, while an approved quote
// is still good. The time of the instruction is its slot, so it too happens once.
func (a *Agent) hearOwner(ctx context.Context, d *desk) error {
	instructions, err := d.state.Instructions(ctx)
	slot := instructions.Newest()
	if err != nil || a.now()-slot > base.Time(a.every.Milliseconds()) {
		return err
	}
	if _, wanted, err := lease.Wanted(ctx, a.db, d.address, slot); err != nil || !wanted {
		return err
	}
	if _, err := a.look(ctx, d.address, slot, "owner"); !errors.Is(err, lease.ErrHeld) && !errors.Is(err, lease.ErrDone) {
		return err
	}
	return nil
}

// Look makes the desk's look for a time slot. It is an error if that look has
// happened already, or another at the same desk is going on.
func (a *Agent) Look(ctx context.Context, desk base.Address, slot base.Time) error {
	_, err := a.look(ctx, desk, slot, "schedule")
	return err
}

// A Report says what a look did.
type Report struct {
	// Records has a line, for a person, about each record that it appended.
	Records []string
	// Stopped says why the desk does not trade, and what to do; "" if it runs.
	Stopped string
	// Withheld says why a vault move was neither recorded nor sent, and what to do; "" if none was held back.
	Withheld string
	// RetryAt is when a model that has failed is asked again; zero if it need not be waited for.
	RetryAt base.Time
}

// Once makes a look now, outside the schedule.
func (a *Agent) Once(ctx context.Context, desk base.Address) (Report, error) {
	return a.look(ctx, desk, a.now(), "manual")
}

// Metrics serves the desks' Prometheus metrics.
func (a *Agent) Metrics() http.Handler { return a.metrics.Handler() }
