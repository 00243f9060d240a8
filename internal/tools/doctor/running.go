package doctor

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

// checkStopped reports a stop that the agent has made or been given.
func (e *exam) checkStopped(ctx context.Context, d *config.Desk) {
	if e.db == nil {
		return
	}
	if reason, err := (agent.Owner{DB: e.db.Pool, Desk: d.Address}).Stopped(ctx); err != nil {
		e.fail("database", err.Error(), "run `sealbook doctor` again")
	} else if reason != "" {
		e.fail("agent", d.Name+": it is stopped, and does not trade", reason)
	}
}

// checkActions finds a database that is behind its Desk, as after an older backup is restored.
func (e *exam) checkActions(ctx context.Context, d *config.Desk, s *deskstate.State) {
	if e.db == nil {
		return
	}
	book := ledger.New(e.db.Pool)
	last, err := book.LastSeal(ctx, d.Address)
	if err != nil && !errors.Is(err, ledger.ErrNotFound) || uint64(last.ChainSeq) >= s.Seq {
		return
	}
	found := fmt.Sprintf("%s: the Desk has made %d actions, and this database has read %d", d.Name, s.Seq, last.ChainSeq)
	if _, err := book.Last(ctx, d.Address); errors.Is(err, ledger.ErrNotFound) {
		e.fail("database", found+" and holds none of its records", "if the database was lost, run `sealbook restore` before the agent; if the actions were the owner's own, run `sealbook sync`")
	} else {
		e.warn("database", found, "run `sealbook sync`, which says whether each of them has its record here")
	}
}

// reservedBelow bounds the addresses at which Ethereum and Arbitrum have precompiles, the contracts that are built into a node.
const reservedBelow = 0x200

// checkPaperAddress wants an address where nothing answers, since the agent would take any answer for a Desk's.
func (e *exam) checkPaperAddress(ctx context.Context, d *config.Desk) {
	answers, err := e.rpc.Batch(ctx, evm.CodeRequest(d.Address, evm.Latest), evm.CallRequest(desk.At(d.Address).Seq(), evm.Latest))
	if !e.answered("contract", err) {
		return
	}
	code, _ := answers[0].Bytes()
	reply, refused := answers[1].Reply()
	answering := len(code) > 0 || refused != nil || !reply.OK || len(reply.Data) > 0
	found := fmt.Sprintf("%s: paper_address %s", d.Name, d.Address)
	remedy := fmt.Sprintf("set paper_address to a made-up one, such as %q, which starts a new paper book", config.NewAddress().String())
	switch reserved := new(big.Int).SetBytes(d.Address[:]).Cmp(big.NewInt(reservedBelow)) < 0; {
	case reserved && answering:
		e.fail("contract", found+" is a precompile, a contract that is built into the chain", remedy)
	case reserved:
		e.warn("contract", found+" is among the addresses that chains keep for precompiles, their built-in contracts", remedy)
	case len(code) > 0:
		e.fail("contract", found+" is a contract's", remedy)
	}
}
