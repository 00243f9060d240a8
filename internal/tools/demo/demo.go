// Package demo runs all of Sealbook on one machine: a local chain, Postgres, the
// agent and the site, with four desks and some days of history. That history is made by
// the agent's own looks and by calls through the gateway, on a clock that starts in the past.
package demo

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/gofrs/flock"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/server/serve"
	"github.com/sealbook/sealbook/shared/base"
)

// In the demo's folder. They are named so that a real agent's files are never taken for them.
const (
	configName   = "demo.toml"
	dataName     = "demo-data"
	practiceName = "practice.key"
)

// Options shape a demo. The zero value is the one that `sealbook demo` runs.
type Options struct {
	Dir         string       // for its files; a temporary folder unless set
	DatabaseURL string       // a private Postgres unless set
	Site        net.Listener // a free port on loopback unless set
	// History is the least span that is made up; four days unless set. One day has
	// every kind of record, and two have a live desk's wait sealed by a checkpoint.
	History time.Duration
	End     time.Time    // where the history ends; now unless set
	Model   config.Model // asked from Run on; the history is the built-in advisor's
	News    io.Writer    // is told of slow steps, and of each record from Run on
}

// A Demo has its history, and serves its site. Its clock stands still until Run.
type Demo struct {
	SiteURL string // ends in a slash
	Dir     string
	Chain   *devnet.Chain
	DB      *pg.DB
	Config  *config.Config
	// The desks: a live rebalance with a vault, a live thesis, and a paper one with a Desk.
	Rebalance, Thesis, Paper base.Address
	// Gateway is the desk of another agent, which is fed through the gateway. It is not in Config.
	Gateway base.Address
	// One owner has every desk, and one operator serves those in Config. Both keys are new each time.
	Owner, Operator *ecdsa.PrivateKey

	options Options
	closers []func()
}

// Start makes the history and serves the site, until Close.
func Start(ctx context.Context, o Options) (_ *Demo, err error) {
	o.History, o.News = cmp.Or(o.History, 4*24*time.Hour), cmp.Or(o.News, io.Discard)
	if o.End.IsZero() {
		o.End = clock.Time()
	}
	d := &Demo{options: o}
	defer func() {
		if err != nil {
			d.Close()
		}
	}()
	if err := d.takeFolder(); err != nil {
		return nil, err
	}
	// The chain lives in memory, and records that outlived it could not be checked.
	d.DB, err = pg.Open(ctx, pg.Options{URL: o.DatabaseURL, Dir: filepath.Join(d.Dir, dataName, "postgres"), Throwaway: true, Log: o.News})
	if err != nil {
		return nil, err
	}
	d.closers = append(d.closers, d.DB.Close)
	start := opening(o.End, o.History)
	if d.Chain, err = devnet.Start(ctx, devnet.Options{Start: start.Add(-time.Hour), Seed: seed, Volatility: volatility}); err != nil {
		return nil, err
	}
	d.closers = append(d.closers, func() { _ = d.Chain.Close() })
	for _, step := range []func(context.Context) error{d.clearDatabase, d.openDesks} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	fmt.Fprintf(o.News, "Making %d days of history for four desks on a local chain...\n", int(o.End.Sub(start).Hours()/24))
	if err := d.makeHistory(ctx, start); err != nil {
		return nil, err
	}
	if err := errors.Join(config.WriteChain(d.ConfigPath(), dataName, d.Config.Chain), d.writePracticeKey(), d.serve(ctx)); err != nil {
		return nil, err
	}
	return d, nil
}

// writePracticeKey gives a visitor an owner's key with play money, to rehearse the way to a live desk.
func (d *Demo) writePracticeKey() error {
	key := devnet.Key(rand.Text())
	d.Chain.Fund(devnet.AddressOf(key))
	d.Chain.Mint(d.Chain.USDG, devnet.AddressOf(key), devnet.Dollars(10_000))
	return os.WriteFile(filepath.Join(d.Dir, practiceName), []byte(base.Hex(crypto.FromECDSA(key))+"\n"), 0o600)
}

// ConfigPath names a config file, with no desks, that leads other commands to the demo's chain and private database.
func (d *Demo) ConfigPath() string { return filepath.Join(d.Dir, configName) }

func (d *Demo) takeFolder() (err error) {
	if d.Dir = d.options.Dir; d.Dir == "" {
		if d.Dir, err = os.MkdirTemp("", "sealbook-demo-"); err != nil {
			return err
		}
		d.closers = append(d.closers, func() { _ = os.RemoveAll(d.Dir) })
		// Under root, Postgres runs as another user, who must be able to pass through.
		if err := os.Chmod(d.Dir, 0o755); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Join(d.Dir, dataName), 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(d.Dir, dataName, "lock"))
	if free, err := lock.TryLock(); err != nil {
		return err
	} else if !free {
		return fmt.Errorf("another demo is running in %s: stop it, or give this one its own --dir", d.Dir)
	}
	d.closers = append(d.closers, func() { _ = lock.Close() })
	return nil
}

// clearDatabase readies a database that has been used before. Records can never
// be removed, so made-up ones must not join a real agent's; those of an earlier
// demo, whose chain is gone, are unpublished.
func (d *Demo) clearDatabase(ctx context.Context) error {
	book := d.ledger()
	desks, err := book.Desks(ctx)
	if err != nil {
		return err
	}
	for _, desk := range desks {
		if desk.Records == 0 || desk.ChainID == d.Chain.ID {
			continue
		}
		last, err := book.Last(ctx, desk.Address)
		if err != nil {
			return err
		}
		if last.HasFiles() || last.NamesRules() {
			return errors.New("DATABASE_URL names a database in which a real agent runs; unset it, and the demo makes one of its own")
		}
	}
	for _, desk := range desks {
		if desk.ChainID == d.Chain.ID && desk.PublicRPC != "" {
			err = errors.Join(err, book.SetPublished(ctx, desk.Address, false))
		}
	}
	return err
}

func (d *Demo) serve(ctx context.Context) (err error) {
	listener := d.options.Site
	if listener == nil {
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
	}
	d.SiteURL = serve.URL(listener)
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		log := slog.New(slog.NewTextHandler(d.options.News, &slog.HandlerOptions{Level: slog.LevelWarn}))
		if err := serve.Run(ctx, listener, d.DB.Pool, serve.Options{Log: log}); err != nil {
			log.Error("the site has stopped", "error", err)
		}
	}()
	d.closers = append(d.closers, func() { stop(); <-ended })
	return nil
}

// Close stops everything that Start started.
func (d *Demo) Close() {
	for len(d.closers) > 0 {
		last := len(d.closers) - 1
		d.closers[last]()
		d.closers = d.closers[:last]
	}
}
