package owner

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"io"
	"math/big"

	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Session is one of the owner's commands at work on one chain.
type Session struct {
	RPC     *evm.Client
	ChainID uint64

	// Key signs. Without one nothing is sent, and each transaction is printed for a wallet.
	Key *ecdsa.PrivateKey
	// Confirm is called once a plan has been shown. Its error leaves the plan unsent.
	Confirm func(context.Context) error

	Out io.Writer // results
	Log io.Writer // plans and progress

	nextNonce uint64 // a replica that lags would give one that this session has used
}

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
	says  string
	to    base.Address // zero creates a contract
	value *big.Int
	data  []byte
	// timed gives the data of a call that carries a deadline, which is set only as it is sent.
	timed func(deadline *big.Int) []byte
	// spare steps may be refused without ending the plan.
	spare bool
}

// How long a transaction with a deadline stays good.
const (
	signedLife   = 5 * base.Minute
	unsignedLife = 30 * base.Minute
)

func (s *State) plan(steps ...step) plan {
	return plan{title: "Desk " + s.Address.String(), from: s.Owner, steps: steps}
}

func (s *State) step(says, function string, args ...any) step {
	return step{says: says, to: s.Address, data: s.call(function, args...).Data}
}

func (x *Session) say(format string, args ...any) { fmt.Fprintf(x.Log, format+"\n", args...) }

// perform shows a plan, and sends it or prints it. It gives the hash of the last transaction sent.
func (x *Session) perform(ctx context.Context, p plan) (last base.Hash, err error) {
	if x.Key != nil && keys.AddressOf(x.Key) != p.from {
		return last, fmt.Errorf("this key is %s's, but the Desk's owner is %s", keys.AddressOf(x.Key), p.from)
	}
	// Better to learn of a refusal before being asked. Later steps may rest on this one.
	if first := p.steps[0]; !first.spare {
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
	if x.Key == nil {
		return last, x.printUnsigned(ctx, p)
	}
	if !p.urgent {
		if err := x.Confirm(ctx); err != nil {
			return last, err
		}
	}
	for i, st := range p.steps {
		last, err = x.send(ctx, st)
		switch _, refused := errors.AsType[refusal](err); {
		case err == nil:
			x.say("Step %d is done.", i+1)
		case st.spare && refused:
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

// printUnsigned writes one line for each step, as eth_sendTransaction takes it.
func (x *Session) printUnsigned(ctx context.Context, p plan) error {
	timed := false
	for _, st := range p.steps {
		timed = timed || st.timed != nil
		st, err := x.date(ctx, st, unsignedLife)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(x.Out, "%s\n", st.request(p.from).With("chainId", quantity(new(big.Int).SetUint64(x.ChainID))).Bytes()); err != nil {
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

// request is a step as the RPC and wallets take it.
func (st step) request(from base.Address) canon.Value {
	tx := canon.Object("from", from, "data", base.Hex(st.data), "value", quantity(st.value))
	if !st.to.IsZero() {
		tx = tx.With("to", st.to)
	}
	return tx
}

func quantity(n *big.Int) string {
	if n == nil {
		return "0x0"
	}
	return "0x" + n.Text(16)
}
