package seal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/metrics"
	"github.com/sealbook/sealbook/internal/sender"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

// Daily is the interval of a desk that is sealed as seldom as Sealbook's agent seals.
const Daily = time.Duration(sender.SealEvery) * time.Millisecond

// A Service keeps one desk sealed, and tells its owner when it cannot.
// Recording never waits for it, but asks it for a reason to refuse.
type Service struct {
	target     Target
	ledger     *ledger.Ledger
	every      time.Duration
	startLimit time.Duration
	out        io.Writer // for the line that says what to fund

	sealer  *Sealer // nil if there is no chain to read
	cannot  error   // why this process seals nothing, or nil
	metrics *metrics.Metrics
	alarms  *alarms

	refusal atomic.Pointer[Refusal]
	wake    chan struct{}
	watcher
}

// NewService gives a Service that seals each record within an interval of its being appended.
// It asks nothing of the RPC yet.
func NewService(ctx context.Context, pool *pgxpool.Pool, t Target, every time.Duration, out io.Writer) (*Service, error) {
	s := &Service{
		target: t, ledger: ledger.New(pool), every: every, startLimit: startLimit, out: out,
		metrics: metrics.New(pool, t.Log, t.Desk), wake: make(chan struct{}, 1),
	}
	if err := t.publish(ctx, s.ledger); err != nil {
		return nil, err
	}
	var err error
	if s.alarms, err = newAlarms(pool, t); err != nil {
		return nil, err
	}
	switch s.sealer, err = t.sealer(ctx, pool); {
	case errors.Is(err, errNoContract) || errors.Is(err, ErrNoRPC):
		s.cannot = err
	case err != nil:
		return nil, err
	case t.Key == nil:
		s.cannot = fmt.Errorf("there is no operator's key: set %s, or run 'sealbook seal --watch' where the key is", keys.Operator("").Env)
	}
	return s, nil
}

// Seals reports whether this process has a key, a Desk and an RPC to seal with.
func (s *Service) Seals() bool { return s.cannot == nil }

// Admit comes before a gateway's first record, and gives an error if there must be none.
// An RPC that is down is no such reason.
func (s *Service) Admit(ctx context.Context) error {
	t := s.target
	if entry := t.Config.At(t.Desk); entry != nil && !entry.OwnAgent {
		t.Log.Warn("the config gives this desk to Sealbook's own agent, which cannot use it once the gateway has recorded; " +
			"'sealbook init --own-agent' makes a desk for the gateway")
	}
	if s.sealer != nil {
		err := s.inspect(ctx, true)
		if _, refused := errors.AsType[*Refusal](err); refused || errors.Is(err, ErrOtherChain) {
			s.report(ctx, err)
			return err
		}
	}
	if entry := t.Config.At(t.Desk); entry != nil && entry.Publish != nil {
		if err := s.ledger.SetPublished(ctx, t.Desk, *entry.Publish); err != nil {
			return err
		}
	}
	if s.cannot != nil {
		t.Log.Warn("the gateway records, but nothing is sealed: " + s.cannot.Error())
	}
	if errors.Is(s.cannot, errNoContract) {
		return s.ledger.SetHasContract(ctx, t.Desk, false)
	}
	return ctx.Err()
}

// Refuse gives the reason why nothing may be recorded now, or nil. It is quick, and safe beside Run.
func (s *Service) Refuse() error {
	if refusal := s.refusal.Load(); refusal != nil {
		return refusal
	}
	return nil
}

// SealNow asks Run for a seal without the usual wait. It does not block.
func (s *Service) SealNow() {
	s.hurry.Store(true)
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Metrics serves the metrics that Sealbook's agent does.
func (s *Service) Metrics() http.Handler { return s.metrics.Handler() }

// Run seals until ctx ends. It reports what fails, and carries on.
func (s *Service) Run(ctx context.Context) {
	for s.sealer != nil && ctx.Err() == nil {
		err := s.round(ctx)
		if ctx.Err() != nil {
			return
		}
		s.report(ctx, err)
		s.pause(ctx, s.nextRound(err))
	}
}

func (s *Service) pause(ctx context.Context, span time.Duration) {
	sleeping, stop := context.WithCancel(ctx)
	slept := make(chan struct{})
	go func() {
		_ = s.sealer.sender.Sleep(sleeping, span) // it fails only when it is woken
		close(slept)
	}()
	select {
	case <-s.wake:
	case <-slept:
	}
	stop()
	<-slept
}

// AwaitSeal has Run seal all that is recorded now, and waits for that, however long the ETH takes.
func (s *Service) AwaitSeal(ctx context.Context) error {
	stored, err := s.ledger.Desk(ctx, s.target.Desk)
	if err != nil && !errors.Is(err, ledger.ErrNotFound) {
		return err
	}
	s.SealNow()
	for {
		sealed, err := s.ledger.SealedThrough(ctx, s.target.Desk)
		if err != nil || sealed >= stored.Records {
			return err
		}
		if err := cmp.Or(s.cannot, s.Refuse(), transact.Sleep(ctx, 500*time.Millisecond)); err != nil {
			return err
		}
	}
}

// Finish seals what is left, once Run has returned and nothing more is recorded.
// It gives an error if records stay unsealed, or were being refused.
func (s *Service) Finish(ctx context.Context, limit time.Duration) error {
	ctx = context.WithoutCancel(ctx)
	left, err := s.unsealed(ctx)
	if err != nil || left == 0 {
		return cmp.Or(err, s.Refuse())
	}
	if err = s.cannot; err == nil {
		err = s.sealLast(ctx, limit)
		s.overdue = err != nil
		s.report(ctx, err)
	}
	if err != nil {
		return fmt.Errorf("the newest records are kept but not sealed, %d in all: %w\nOnce that is mended, 'sealbook seal' seals them", left, err)
	}
	return nil
}

func (s *Service) sealLast(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errSlow)
	defer cancel()
	err := s.sealer.checkChain(ctx)
	if err == nil {
		var seal ledger.Seal
		if seal, err = s.sealer.Seal(ctx); err == nil {
			s.target.Log.Info("sealed", "through", seal.RecordSeq, "tx", seal.TxHash)
		}
	}
	return whyEnded(ctx, err)
}

var errSlow = errors.New("the RPC did not answer in time")

// whyEnded puts a context's cause in place of the bare error of its deadline.
func whyEnded(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// unsealed counts the records that no seal covers.
func (s *Service) unsealed(ctx context.Context) (int64, error) {
	stored, err := s.ledger.Desk(ctx, s.target.Desk)
	if errors.Is(err, ledger.ErrNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	sealed, err := s.ledger.SealedThrough(ctx, s.target.Desk)
	return stored.Records - sealed, err
}

func milliseconds(span time.Duration) base.Time { return base.Time(span.Milliseconds()) }
