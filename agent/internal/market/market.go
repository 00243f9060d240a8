// Package market reads what a look needs of the chain, all at one block, in
// three RPC calls however many assets there are: the header, and one Multicall3
// call each for the market and the quotes.
package market

import (
	"context"
	"fmt"
	"math/big"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

// Past this, either the clock is wrong or the RPC is serving the past.
const maxSkew = 2 * base.Minute

// A Reader reads one chain. It is safe for concurrent use.
type Reader struct {
	RPC       *evm.Client
	ChainID   uint64
	Multicall base.Address
	DB        *pgxpool.Pool
	Now       func() base.Time

	chainChecked atomic.Bool
}

// A View is the chain at one block.
type View struct {
	*rules.Market
	Block evm.Header
	// Owner and Operator are the Desk's; zero without one.
	Owner, Operator  base.Address
	Paused, SealOnly bool     // also the Desk's
	Gas              *big.Int // the key's, in wei; nil if it cannot be had

	reader *Reader
	quotes map[string]evm.Reply
}

// Read pins the newest block and reads the mandate's market there, with the
// balance of the account that pays for gas. last is the desk's newest decision, or nil.
func (r *Reader) Read(ctx context.Context, m *record.Mandate, last *rules.Decision, payer base.Address) (*View, error) {
	block, err := r.pin(ctx)
	if err != nil {
		return nil, err
	}
	own := []evm.Call{
		desk.At(m.Desk).Owner(), desk.At(m.Desk).Operator(),
		evm.NewCall(r.Multicall, "getEthBalance(address)", evm.AddressWord(payer)),
		desk.At(m.Desk).Paused(), desk.At(m.Desk).USDG(),
	}
	reading := rules.Reading{Mandate: m, Block: block, Last: last}
	replies, err := r.RPC.Multicall(ctx, r.Multicall, evm.At(block.Number), append(own, reading.Calls()...)...)
	if err != nil {
		return nil, fmt.Errorf("reading the market: %w", err)
	}
	v := &View{Block: block, Owner: replies[0].Address(0), Operator: replies[1].Address(0), reader: r, quotes: map[string]evm.Reply{}}
	v.Paused, v.SealOnly = !replies[3].Word(0).IsZero(), replies[4].Has(1) && replies[4].Word(0).IsZero()
	if replies[2].Has(1) {
		v.Gas = replies[2].Uint(0)
	}
	if v.Market, err = reading.Market(replies[len(own):]); err != nil {
		return nil, fmt.Errorf("%w; `sealbook doctor` says how to mend it", err)
	}
	if err := r.keepAverages(ctx, v); err != nil {
		return nil, fmt.Errorf("storing the pools' averages: %w", err)
	}
	if err := r.recallAverages(ctx, v); err != nil {
		return nil, fmt.Errorf("reading stored averages: %w", err)
	}
	return v, nil
}

func (r *Reader) pin(ctx context.Context) (evm.Header, error) {
	if !r.chainChecked.Load() {
		id, err := r.RPC.ChainID(ctx)
		if err != nil {
			return evm.Header{}, err
		}
		if id != r.ChainID {
			return evm.Header{}, fmt.Errorf("the RPC %s is on chain %d, not %d", r.RPC.Name(), id, r.ChainID)
		}
		r.chainChecked.Store(true)
	}
	block, err := r.RPC.Header(ctx, evm.Latest)
	if err != nil {
		return block, err
	}
	now := r.Now()
	if skew := max(now-block.Time, block.Time-now); skew > maxSkew {
		return block, fmt.Errorf("this machine's clock (%s) and the newest block (%s) are %s apart: set the clock, or use an RPC that is in step",
			now, block.Time, time.Duration(skew.Unix())*time.Second)
	}
	return block, nil
}

// Quote makes the calls at the view's block. Those that it has made before cost nothing.
func (v *View) Quote(ctx context.Context, calls []evm.Call) ([]evm.Reply, error) {
	key := func(c evm.Call) string { return string(c.To[:]) + string(c.Data) }
	var fresh []evm.Call
	for _, call := range calls {
		if _, ok := v.quotes[key(call)]; !ok {
			fresh = append(fresh, call)
		}
	}
	if len(fresh) > 0 {
		got, err := v.reader.RPC.Multicall(ctx, v.reader.Multicall, evm.At(v.Block.Number), fresh...)
		if err != nil {
			return nil, fmt.Errorf("reading quotes: %w", err)
		}
		for i, call := range fresh {
			v.quotes[key(call)] = got[i]
		}
	}
	replies := make([]evm.Reply, len(calls))
	for i, call := range calls {
		replies[i] = v.quotes[key(call)]
	}
	return replies, nil
}
