// Package doctor checks all that an agent depends on, and says how to mend what is wrong. It sends no transaction.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"time"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Doctor examines one config.
type Doctor struct {
	Config   *config.Config
	Desks    []config.Desk // those of the config to examine
	Database pg.Options
	Out      io.Writer
	// SealEvery is the interval whose cost is given for another agent's desk; the gateway's default unless set.
	SealEvery time.Duration
}

// An exam is one run of a Doctor.
type exam struct {
	Doctor
	rpc      *evm.Client
	db       *pg.DB // nil unless it can be read
	block    evm.Header
	gasPrice *big.Int
	factory  base.Address
	// sealsOnly says that every desk is another agent's, so that no market and no fresh block is needed.
	sealsOnly bool
	failures  int
	warnings  int
}

// Run prints one line for each check as it ends, and the remedy under each that did not pass.
// Its error says how many failed; warnings are not counted.
func (d Doctor) Run(ctx context.Context) error {
	d.SealEvery = cmp.Or(d.SealEvery, gateway.DefaultSealEvery)
	e := &exam{Doctor: d, rpc: transport.RPC(d.Config.Chain.RPC)}
	e.sealsOnly = len(d.Desks) > 0 && !slices.ContainsFunc(d.Desks, func(desk config.Desk) bool { return !desk.OwnAgent })
	onChain, hasMarket := e.checkRPC(ctx), !e.sealsOnly && d.Config.Chain.HasMarket()
	if onChain && hasMarket {
		onChain = e.checkContracts(ctx)
	}
	if onChain && hasMarket {
		e.checkAssets(ctx)
	}
	e.checkDatabase(ctx)
	defer e.closeDatabase()
	if onChain {
		e.checkModels(ctx)
	}
	for i := 0; onChain && i < len(d.Desks); i++ {
		e.checkDesk(ctx, &d.Desks[i])
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !onChain:
		return errors.New("the pools, feeds, model, gas and Desks can be checked once the chain is mended")
	case e.failures > 0:
		return fmt.Errorf("checks that failed: %d", e.failures)
	case e.warnings > 0:
		fmt.Fprintln(d.Out, "\nThe agent can run, but read the warnings.")
	default:
		fmt.Fprintln(d.Out, "\nAll is well.")
	}
	return nil
}

func (e *exam) line(status, topic, text string) {
	fmt.Fprintf(e.Out, "%-4s  %-9s %s\n", status, base.PlainLine(topic), base.PlainLine(text))
}

func (e *exam) ok(topic, format string, args ...any) {
	e.line("ok", topic, fmt.Sprintf(format, args...))
}

// warn is for what the agent can run with.
func (e *exam) warn(topic, found, remedy string) {
	e.warnings++
	e.line("warn", topic, found)
	e.line("", "", "-> "+remedy)
}

func (e *exam) fail(topic, found, remedy string) {
	e.failures++
	e.line("FAIL", topic, found)
	e.line("", "", "-> "+remedy)
}

const anotherRPC = "name another RPC in " + config.EnvRPC + ", or as `rpc` under [chain]"

// answered reports whether the RPC gave what was asked, and fails the topic if not.
func (e *exam) answered(topic string, err error) bool {
	if err != nil {
		e.fail(topic, err.Error(), "try again, or "+anotherRPC)
	}
	return err == nil
}
