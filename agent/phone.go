package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sealbook/sealbook/agent/internal/state"
	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/internal/telegram"
	"github.com/sealbook/sealbook/shared/base"
	contract "github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

// How long /status waits for the RPC to say whether a contract is paused.
const statusLimit = 5 * time.Second

// Telegram is the owner's bot. Without a Token there is none.
type Telegram struct {
	Token string
	API   string // the URL of a Bot API server; Telegram's own unless set
	RPC   string // the URL from which /profit reads the chain
}

// phone is what the owner can do through the bot. A desk may be another
// process's, so it reads the database and not the agent's own list.
type phone struct {
	agent *Agent
	rpc   string
}

var alarmsInWords = map[string]string{
	notify.ModelFailing:  "Its model is failing.",
	notify.LooksFailing:  "Its looks are failing.",
	notify.VaultRefusing: "Its vault refuses a move, so its buys may be waiting.",
	notify.SealOverdue:   "Its seal is overdue.",
}

func (a *Agent) addBot(settings Telegram) error {
	client, err := telegram.NewClient(a.db, settings.Token, settings.API)
	if err != nil {
		return err
	}
	a.bot = &telegram.Bot{Client: client, Agent: phone{a, settings.RPC}, Log: a.log}
	for _, d := range a.sortedDesks() {
		a.bot.Desks = append(a.bot.Desks, telegram.Desk{Address: d.address, ChainID: d.Mandate.ChainID, Name: d.Mandate.Name, Mode: d.Mandate.Mode})
	}
	a.outbox.Channels["telegram"] = a.bot
	return nil
}

func (p phone) owner(d telegram.Desk) Owner {
	return Owner{DB: p.agent.db, Desk: d.Address, Via: "telegram", Now: p.agent.now}
}

func (p phone) state(d telegram.Desk) state.Desk { return p.owner(d).state() }

// onChain reports whether the desk has real money that this process's RPC can see.
func (p phone) onChain(d telegram.Desk) bool {
	return d.Mode != "paper" && d.ChainID == p.agent.market.ChainID
}

func (p phone) Requests(ctx context.Context, d telegram.Desk) ([]telegram.Request, error) {
	open, err := p.owner(d).Requests(ctx)
	if err != nil {
		return nil, err
	}
	var requests []telegram.Request
	for _, r := range open {
		asked, err := p.agent.ledger.Record(ctx, d.Address, int64(r.Seq))
		if err != nil {
			return nil, err
		}
		requests = append(requests, telegram.Request{
			Seq: r.Seq, Fingerprint: asked.Fingerprint,
			Text: fmt.Sprintf("Desk %q asks to %s.\nRequest %d, open for %s. Its reason: %s",
				d.Name, r.Move, r.Seq, count(int((r.Expires-p.agent.now())/base.Minute), "more minute"), strings.TrimSpace(r.Why+"\n"+r.Cut)),
		})
	}
	return requests, nil
}

func (p phone) Answer(ctx context.Context, d telegram.Desk, seq uint64, approved bool) error {
	_, err := p.owner(d).Answer(ctx, seq, approved, "")
	return err
}

func (p phone) Status(ctx context.Context, d telegram.Desk) (string, error) {
	tip, tipErr := p.state(d).Tip(ctx)
	looked, lookErr := p.state(d).LastLook(ctx)
	stopped, stopErr := p.owner(d).Stopped(ctx)
	alarms, alarmErr := p.agent.outbox.Alarms(ctx, d.Address)
	sealed, sealErr := p.agent.ledger.SealedThrough(ctx, d.Address)
	page, pageErr := p.agent.pageOf(ctx, d.Address, 0)
	if err := errors.Join(tipErr, lookErr, stopErr, alarmErr, sealErr, pageErr); err != nil {
		return "", err
	}
	lines := []string{"Mode: " + d.Mode + "."}
	if stopped != "" {
		lines = append(lines, "Stopped. "+stopped)
	}
	if p.onChain(d) {
		if paused, err := p.paused(ctx, d); err != nil {
			lines = append(lines, "Its contract could not be read: "+err.Error())
		} else if paused {
			lines = append(lines, "Its contract is paused, until `sealbook desk resume`.")
		}
	}
	for _, kind := range alarms {
		lines = append(lines, alarmsInWords[kind])
	}
	if looked == 0 {
		lines = append(lines, "It has not completed a look yet.")
	} else {
		lines = append(lines, fmt.Sprintf("Last look: %s ago. It has %s, %d of them sealed.",
			count(int(max(0, p.agent.now()-looked)/base.Minute), "minute"), count(int(tip.Seq), "record"), sealed))
	}
	if last := tip.Decision; last != nil {
		lines = append(lines, strings.TrimSpace("Last decision: "+last.Outcome+" "+moveInWords(last.Summary().Move))+".", claim(last))
	}
	return strings.TrimSpace(strings.Join(append(lines, page), "\n")), nil
}

func (p phone) paused(ctx context.Context, d telegram.Desk) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, statusLimit)
	defer cancel()
	reader := p.agent.market
	replies, err := reader.RPC.Multicall(ctx, reader.Multicall, evm.Latest, contract.At(d.Address).Paused())
	return err == nil && !replies[0].Word(0).IsZero(), err
}

func (p phone) RequestPause(ctx context.Context, d telegram.Desk) error {
	return p.state(d).RequestPause(ctx)
}

// Pause hands the owner's request over to the contract where it can, since a
// paused contract also binds whoever else may hold the operator's key.
func (p phone) Pause(ctx context.Context, d telegram.Desk) (string, error) {
	const untilResumed = "The agent has stopped this desk, until `sealbook agent resume`."
	own := p.agent.desks[d.Address]
	switch {
	case d.Mode == "paper":
		return untilResumed, nil
	case own == nil || own.Key == nil:
		return untilResumed + " Its contract is not paused, since this process has no key for it; `sealbook desk pause` does that.", nil
	}
	if err := own.sender.Pause(ctx, d.Address); err != nil {
		return untilResumed + " Its contract could not be paused: " + err.Error(), nil
	}
	_, err := p.state(d).EndPauseRequest(ctx)
	return "The contract is paused. Only the owner's key can end that, with `sealbook desk resume`.", err
}
