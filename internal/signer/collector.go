package signer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common/lru"

	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/ledger"
)

const (
	// Briefly is how long a command that is about to end waits for its last signatures.
	Briefly = 15 * time.Second

	// A model's own host keeps a signature for 20 minutes. Nothing says how long the provider's gateway does.
	eagerFor, giveUpAfter = 20 * time.Minute, 24 * time.Hour
	// A signature usually takes a few seconds. One that takes this long is worth a warning, and no waiting.
	overdue = time.Minute

	pollEvery     = 500 * time.Millisecond
	fetchesAtOnce = 16
	keysKept      = 4096
)

// A Collector fetches the signatures that the ledger awaits, apart from the calls
// themselves. It is safe for concurrent use, by any number of processes.
type Collector struct {
	ledger    *ledger.Ledger
	log       *slog.Logger
	providers map[ledger.Signer]Provider
	signers   []ledger.Signer

	// The keys that a gateway's clients sent, which are never stored. That of
	// an empty id is the signer's newest, for answers from before a restart.
	keys    *lru.Cache[answer, string]
	hurried atomic.Bool // all that is awaited has had a turn since the start, or since the first key came
	warned  sync.Map    // of ledger.Signer, until it next gives a signature
}

type answer struct {
	ledger.Signer
	id string
}

// NewCollector starts nothing. With no providers, its methods do nothing.
func NewCollector(l *ledger.Ledger, providers map[ledger.Signer]Provider, log *slog.Logger) *Collector {
	return &Collector{
		ledger: l, log: log, providers: providers, signers: slices.Collect(maps.Keys(providers)),
		keys: lru.NewCache[answer, string](keysKept),
	}
}

// UseKey says with which API key an answer was had.
func (c *Collector) UseKey(signer ledger.Signer, answerID, key string) {
	first := !c.keys.Contains(answer{Signer: signer})
	c.keys.Add(answer{signer, answerID}, key)
	c.keys.Add(answer{Signer: signer}, key)
	if first {
		c.hurried.Store(false)
	}
}

// Run collects until ctx ends.
func (c *Collector) Run(ctx context.Context) {
	failing := false
	for len(c.signers) > 0 {
		err := c.collect(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			c.log.Warn("cannot look for signatures to fetch; will try again", "error", err)
		}
		failing = err != nil
		if transact.Sleep(ctx, pollEvery) != nil {
			return
		}
	}
}

// Finish collects until no recent answer lacks its signature, for at most so long. The next start takes up the rest.
func (c *Collector) Finish(ctx context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for len(c.signers) > 0 {
		if c.collect(ctx) == nil {
			if left, err := c.ledger.CountAwaited(ctx, c.signers, overdue); err == nil && left == 0 {
				return
			}
		}
		if transact.Sleep(ctx, pollEvery) != nil {
			break
		}
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		c.log.Warn("not every signature has come; the next start asks again, and the provider may keep them for only 20 minutes")
	}
}

// collect gives a turn to each that is due.
func (c *Collector) collect(ctx context.Context) error {
	if !c.hurried.Swap(true) {
		if err := c.ledger.HurrySignatures(ctx, c.signers); err != nil {
			c.hurried.Store(false)
			return err
		}
	}
	for {
		due, err := c.ledger.DueSignatures(ctx, c.signers, eagerFor, fetchesAtOnce)
		var fetching sync.WaitGroup
		for _, d := range due {
			fetching.Go(func() { c.try(ctx, d) })
		}
		fetching.Wait()
		if err != nil || len(due) < fetchesAtOnce {
			return err
		}
	}
}

func (c *Collector) try(ctx context.Context, d ledger.DueSignature) {
	signer := ledger.Signer{Desk: d.Desk, Upstream: d.Upstream}
	err := c.fetch(ctx, signer, d)
	log := c.log.With("desk", d.Desk, "seq", d.Seq, "error", err)
	switch {
	case err == nil:
		c.warned.Delete(signer)
	case ctx.Err() != nil:
	case d.Age > giveUpAfter:
		// If this fails, the next turn gives up again.
		if c.ledger.GiveUpSignature(ctx, d.Desk, d.Seq) == nil {
			log.Warn("an answer stays unsigned, since its signature never came")
		}
	case d.Age > overdue:
		if _, warned := c.warned.LoadOrStore(signer, nil); !warned {
			log.Warn("an answer's signature has not come yet; will try again")
		}
	}
}

func (c *Collector) fetch(ctx context.Context, signer ledger.Signer, d ledger.DueSignature) error {
	provider := c.providers[signer]
	if key, known := c.keys.Get(answer{signer, d.AnswerID}); known {
		provider.Key = key
	} else if provider.Key == "" {
		provider.Key, _ = c.keys.Get(answer{Signer: signer})
	}
	s, err := provider.Fetch(ctx, d.Awaited)
	if err != nil {
		return err
	}
	if err := c.ledger.PutSignature(ctx, d.Desk, d.Seq, s); err != nil {
		return fmt.Errorf("storing it: %w", err)
	}
	return nil
}
