// Package wallet has a browser's wallet sign a command's transactions, through
// a page on loopback that lasts as long as the command. The page is never
// believed: only the chain says that a transaction is done.
package wallet

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

const (
	firstCheck = 250 * time.Millisecond
	slowCheck  = 2 * time.Second
)

// A Chain is the one that the wallet must be on.
type Chain struct {
	ID   uint64 `json:"id"`
	Name string `json:"name"`
	// RPC and Explorer are offered to a wallet that does not know the chain. Either may be empty.
	RPC      string `json:"rpc"`
	Explorer string `json:"explorer"`
}

// A Plan is what the page says will be signed.
type Plan struct {
	Title string       `json:"title"`
	From  base.Address `json:"from,omitzero"`
	Steps []Step       `json:"steps"`
	Notes []string     `json:"notes"`
}

// A Step is one transaction.
type Step struct {
	Says string       `json:"says"`
	To   base.Address `json:"to,omitzero"`
	// Status is empty until the step's turn, and then "ready", "handed", "sent", and "done" or "failed".
	Status string `json:"status"`
}

// A Transaction is a step's work on the chain.
type Transaction interface {
	// Prepare gives the argument of eth_sendTransaction. again says that the wallet may still hold an earlier one.
	Prepare(ctx context.Context, again bool) (canon.Value, error)
	// Check reports whether the chain shows it done. reported is the hash that the wallet gave, if it has given one.
	Check(ctx context.Context, reported base.Hash) (tx base.Hash, done bool, err error)
}

// ErrMayBeSent is Prepare's refusal to risk doing a step twice. It does not end the step.
var ErrMayBeSent = errors.New("the account has sent a transaction since, which may be this one. Wait, or cancel and look at `sealbook desk status`")

// A Page starts its server with the first plan. Its methods are for one goroutine.
type Page struct {
	Chain Chain
	// Open is given the page's URL, which holds its secret, once.
	Open func(url string)

	server   *http.Server
	messages chan message
	seenEnd  chan struct{}

	mu    sync.Mutex
	state state
}

// state is all that the page draws.
type state struct {
	Chain Chain `json:"chain"`
	Plan  Plan  `json:"plan"`
	// Turn counts the steps that have begun, so that a press in a stale tab signs nothing unread.
	Turn  int    `json:"turn"`
	Ended bool   `json:"ended"`
	Error string `json:"error"`
}

func (p *Page) change(edit func(*state)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit(&p.state)
}

// Show puts a plan on the page, in place of any before it.
func (p *Page) Show(plan Plan) error {
	p.change(func(s *state) { s.Chain, s.Plan = p.Chain, plan })
	if p.server != nil {
		return nil
	}
	return p.start()
}

// Account asks for a wallet to be connected, and gives its account.
func (p *Page) Account(ctx context.Context, title, note string) (base.Address, error) {
	if err := p.Show(Plan{Title: title, Notes: []string{note}}); err != nil {
		return base.Address{}, err
	}
	for {
		select {
		case <-ctx.Done():
			return base.Address{}, errors.New("interrupted; nothing was sent")
		case m := <-p.messages:
			switch {
			case m.Kind == "cancel":
				m.answer(canon.Value{}, nil)
				return base.Address{}, errors.New("cancelled on the page; nothing was sent")
			case m.Kind == "connect" && m.ChainID == p.Chain.ID && !m.Account.IsZero():
				m.answer(canon.Value{}, nil)
				return m.Account, nil
			}
			m.answer(canon.Value{}, errOutOfDate)
		}
	}
}

var errOutOfDate = errors.New("the page was out of date: read it again")

// A sending is one step on its way through the wallet.
type sending struct {
	page     *Page
	index    int
	tx       Transaction
	handed   int // requests that the wallet was given, and has not refused
	reported base.Hash
}

// Send has the wallet send one of the plan's steps, and waits until the chain
// shows it. It gives the hash of whatever it knows was sent, even with an error.
func (p *Page) Send(ctx context.Context, index int, tx Transaction) (base.Hash, error) {
	s := &sending{page: p, index: index, tx: tx}
	p.change(func(st *state) {
		st.Turn++
		st.Plan.Steps[index].Status = "ready"
	})
	hash, err := s.wait(ctx)
	if err != nil {
		s.setStatus("failed")
		return s.reported, err
	}
	s.setStatus("done")
	return hash, nil
}

func (s *sending) setStatus(status string) {
	s.page.change(func(st *state) { st.Plan.Steps[s.index].Status = status })
}

// wait checks the chain from the moment that the wallet has the transaction, since the page may be closed before it can tell.
func (s *sending) wait(ctx context.Context) (base.Hash, error) {
	for pause := firstCheck; ; {
		select {
		case <-ctx.Done():
			return base.Hash{}, s.givenUp("interrupted")
		case m := <-s.page.messages:
			if err := s.hear(ctx, m); err != nil {
				return base.Hash{}, err
			}
			pause = firstCheck
		case <-time.After(pause):
			pause = min(2*pause, slowCheck)
			if s.handed == 0 {
				continue
			}
			if hash, done, err := s.tx.Check(ctx, s.reported); done || err != nil {
				return hash, err
			}
		}
	}
}

func (s *sending) givenUp(how string) error {
	if s.handed == 0 {
		return errors.New(how + "; this step was not sent")
	}
	return errors.New(how + "; the wallet has this step and may yet send it, so look at `sealbook desk status` before you repeat it")
}

// hear answers one of the page's messages. Its error ends the step.
func (s *sending) hear(ctx context.Context, m message) (err error) {
	var answer canon.Value
	var refusal error
	switch shown := &s.page.state; {
	case m.Kind == "cancel":
		err = s.givenUp("cancelled on the page")
	case m.Turn != shown.Turn:
		refusal = errOutOfDate
	case m.Kind == "prepare" && (m.Account != shown.Plan.From || m.ChainID != shown.Chain.ID):
		refusal = errors.New("the wallet has another account or chain")
	case m.Kind == "prepare" && s.reported.IsZero():
		if answer, refusal = s.tx.Prepare(ctx, s.handed > 0); refusal == nil {
			s.handed++
			s.setStatus("handed")
		} else if !errors.Is(refusal, ErrMayBeSent) {
			err = refusal
		}
	case m.Kind == "rejected" && s.handed > 0 && s.reported.IsZero():
		if s.handed--; s.handed == 0 {
			s.setStatus("ready")
		}
	case m.Kind == "sent" && s.handed > 0:
		s.reported = m.Hash
		s.setStatus("sent")
	default:
		refusal = errOutOfDate
	}
	m.answer(answer, refusal)
	return err
}
