// Package owner is the owner's side of a Desk contract: it plans what
// the owner asks for as a list of transactions, and sends those, hands them to
// a browser's wallet, or prints them. It needs an RPC and nothing else: no database and no agent.
package owner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"

	"github.com/sealbook/sealbook/agent/owner/wallet"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Session is one of the owner's commands at work on one chain.
type Session struct {
	// With neither a Key nor a Wallet nothing is sent, and each transaction is printed.
	transact.Account
	Wallet *wallet.Page
	// Confirm is called once a plan has been shown. Its error leaves the plan unsent.
	Confirm func(context.Context) error

	Out io.Writer // results
	Log io.Writer // plans and progress

	walletBlock uint64 // one that shows the wallet's last transaction, which a replica that lags would not
}

// Sends reports whether transactions are sent, as against only printed.
func (x *Session) Sends() bool { return x.Key != nil || x.Wallet != nil }

// A plan is what a command will do.
type plan struct {
	title string
	from  base.Address
	steps []step
	notes []string
	// urgent plans move no money and are sent without asking.
	urgent bool
}

// A step is one transaction.
type step struct {
	says      string
	call      evm.Call // one to the zero address creates a contract
	value     *big.Int
	gasMargin uint64
	// emits is the topics of a log that shows the call was made. A zero one matches anything.
	emits []base.Hash
	// withDeadline gives the data of a call that carries a deadline, which is set only as it is sent.
	withDeadline func(deadline int64) []byte
	// optional steps may be refused without ending the plan.
	optional bool
}

// How long a transaction with a deadline stays good.
const (
	signedLife   = 5 * base.Minute
	unsignedLife = 30 * base.Minute
)

func planFor(s *deskstate.State, steps ...step) plan {
	return plan{title: "Desk " + s.Address.String(), from: s.Owner, steps: steps}
}

func (x *Session) say(format string, args ...any) { fmt.Fprintf(x.Log, format+"\n", args...) }

// perform shows a plan, and sends it or prints it. It gives the hash of the last transaction sent.
func (x *Session) perform(ctx context.Context, p plan) (last base.Hash, err error) {
	if x.Key != nil && keys.AddressOf(x.Key) != p.from {
		return last, fmt.Errorf("this key is %s's, but the Desk's owner is %s", keys.AddressOf(x.Key), p.from)
	}
	// Better to learn of a refusal before being asked. Later steps may rest on this one.
	if first := p.steps[0]; !first.optional {
		if _, err := x.try(ctx, p.from, first); err != nil {
			return last, fmt.Errorf("cannot %s: %w", first.says, err)
		}
	}
	x.say("%s on chain %d. As %s:", p.title, x.ChainID, p.from)
	for i, st := range p.steps {
		x.say("  %d. %s", i+1, st.says)
	}
	for _, note := range p.notes {
		x.say("%s", note)
	}
	switch {
	case !x.Sends():
		return last, x.printUnsigned(ctx, p)
	case x.Wallet != nil:
		err = x.Wallet.Show(p.forWallet()) // the page and the wallet do the asking
	case !p.urgent:
		err = x.Confirm(ctx)
	}
	if err != nil {
		return last, err
	}
	for i, st := range p.steps {
		if x.Wallet != nil {
			last, err = x.Wallet.Send(ctx, i, &walletStep{Session: x, step: st, from: p.from})
		} else {
			last, err = x.send(ctx, p.from, st)
		}
		switch _, refused := errors.AsType[refusal](err); {
		case err == nil:
			x.say("Step %d is done.", i+1)
		case st.optional && refused:
			x.say("Step %d was refused: %v", i+1, err)
		default:
			return last, fmt.Errorf("step %d of %d, %s: %w", i+1, len(p.steps), st.says, err)
		}
	}
	return last, nil
}

func (x *Session) do(ctx context.Context, p plan) error {
	_, err := x.perform(ctx, p)
	return err
}

// unsigned is a message as eth_sendTransaction takes it.
func (x *Session) unsigned(m transact.Message) canon.Value {
	return m.JSON().With("chainId", quantity(x.ChainID))
}

func quantity(n uint64) string { return "0x" + strconv.FormatUint(n, 16) }

// printUnsigned writes one line for each step.
func (x *Session) printUnsigned(ctx context.Context, p plan) error {
	timed := false
	for _, st := range p.steps {
		timed = timed || st.withDeadline != nil
		m, err := x.message(ctx, p.from, st, unsignedLife)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(x.Out, "%s\n", x.unsigned(m).Bytes()); err != nil {
			return err
		}
	}
	within := ""
	if timed {
		within = fmt.Sprintf(", within %d minutes", unsignedLife/base.Minute)
	}
	x.say("Nothing was sent. Send each line from that wallet, in order%s.", within)
	return nil
}
