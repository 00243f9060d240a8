package seal

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/internal/outbox"
	"github.com/sealbook/sealbook/internal/telegram"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

// alarms are the notices about a desk that another agent writes. Each trouble is told once, also across restarts.
type alarms struct {
	box  *outbox.Outbox
	desk base.Address
	name string
	on   map[string]bool // by kind, as last stored
}

func newAlarms(pool *pgxpool.Pool, t Target) (*alarms, error) {
	c := t.Config
	box := outbox.New(pool, c.Notices, c.Webhook, t.Log)
	box.Review = func(ctx context.Context, n *notify.Notice) (err error) {
		n.URL, err = deskstate.PageURL(ctx, ledger.New(pool), c.SiteURL, n.Desk, n.Seq)
		return err
	}
	if token := config.TelegramToken(); token != "" {
		client, err := telegram.NewClient(pool, token, c.TelegramAPI)
		if err != nil {
			return nil, err
		}
		box.Channels["telegram"] = &telegram.Bot{Client: client, Log: t.Log}
	}
	a := &alarms{box: box, desk: t.Desk, name: t.Desk.String(), on: map[string]bool{}}
	if entry := c.At(t.Desk); entry != nil {
		a.name = entry.Name
		if !entry.OwnAgent {
			clear(box.Channels) // Sealbook's agent tells of its own desks
		}
	}
	return a, nil
}

// set raises or ends an alarm. With no event, nothing is sent.
func (a *alarms) set(ctx context.Context, kind string, subject base.Address, on bool, event, text string) error {
	if was, known := a.on[kind]; known && was == on || !a.box.Wants(kind) {
		return nil
	}
	n := notify.New(event, a.desk, clock.Now(), fmt.Sprintf("Desk %q %s", a.name, text))
	err := pgx.BeginFunc(ctx, a.box.DB, func(tx pgx.Tx) error { return a.box.SetAlarm(ctx, tx, kind, subject, on, n) })
	if err == nil {
		a.on[kind] = on
	}
	return err
}

// report tells the log, the metrics and the owner how a round has ended.
func (s *Service) report(ctx context.Context, err error) {
	log := s.target.Log
	lowGas, lacksGas := errors.AsType[*LowGasError](err)
	s.lacksGas = lacksGas
	if lacksGas {
		s.gasIsLow = new(true)
		s.metrics.Gas(lowGas.Funding.Operator, lowGas.Balance)
	}
	if err == nil {
		s.trouble = ""
	} else if err.Error() != s.trouble {
		s.trouble = err.Error()
		switch {
		case lacksGas:
			fmt.Fprintln(s.out, lowGas.Funding)
			log.Warn("records are kept, but nothing is sealed until the operator has ETH", "has", transact.ExactETH(lowGas.Balance))
		case s.Refuse() != nil:
			log.Error("nothing may be recorded", "reason", s.Refuse())
		default:
			log.Warn("cannot seal; will try again", "error", err)
		}
	}
	s.metrics.Refusing(s.target.Desk, s.Refuse() != nil)
	if err := errors.Join(s.tellStopped(ctx), s.tellGas(ctx, lowGas), s.tellOverdue(ctx, err)); err != nil && ctx.Err() == nil {
		log.Warn("could not tell the owner", "error", err)
	}
	s.alarms.box.Deliver(ctx, s.target.Desk)
}

func (s *Service) tellStopped(ctx context.Context) error {
	desk := s.target.Desk
	if refusal := s.Refuse(); refusal != nil {
		return s.alarms.set(ctx, notify.Stopped, desk, true, notify.Stopped, "records nothing. "+refusal.Error())
	}
	if !s.onChain {
		return nil
	}
	return s.alarms.set(ctx, notify.Stopped, desk, false, notify.Running, "is recording again.")
}

func (s *Service) tellGas(ctx context.Context, lowGas *LowGasError) error {
	if s.gasIsLow == nil {
		return nil
	}
	operator := keys.AddressOf(s.target.Key)
	switch {
	case lowGas != nil:
		return s.alarms.set(ctx, notify.LowGas, operator, true, notify.LowGas, "cannot seal: "+lowGas.Error()+".")
	case *s.gasIsLow:
		text := fmt.Sprintf("is low on gas: its operator, %s, can pay for fewer than %d more seals. Send it ETH on chain %d.", operator, lowSeals, s.sealer.sender.ChainID)
		return s.alarms.set(ctx, notify.LowGas, operator, true, notify.LowGas, text)
	}
	return s.alarms.set(ctx, notify.LowGas, operator, false, "", "")
}

func (s *Service) tellOverdue(ctx context.Context, cause error) error {
	desk := s.target.Desk
	switch {
	case s.overdue && cause != nil:
		return s.alarms.set(ctx, notify.SealOverdue, desk, true, notify.SealOverdue, "has records that it could not seal: "+cause.Error())
	case s.overdue:
		return s.alarms.set(ctx, notify.SealOverdue, desk, true, notify.SealOverdue,
			"has records that are not sealed. `sealbook seal` tries now, and says what is in the way.")
	case s.waiting == 0 || s.alarms.on[notify.SealOverdue]:
		return s.alarms.set(ctx, notify.SealOverdue, desk, false, "", "")
	}
	return nil
}
