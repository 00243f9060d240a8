package verify

import (
	"context"
	"errors"
	"math/big"
	"slices"
	"strings"
	"sync"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// What a decision's facts are judged under.
const (
	factBlock = iota
	factPrices
	factState
)

// reorgSlack is how far the time of a block may be from that of the one it replaced.
const reorgSlack = 5 * base.Minute

// facts are how a record's inputs stand against the chain.
type facts struct {
	found [3]finding
	// canonical says that the chain has the record's block.
	canonical bool
}

// A witness is one RPC, and what has been learnt of it. It is safe for concurrent use.
type witness struct {
	client *evm.Client
	known  *evm.Chain

	mu    sync.Mutex
	lost  error // the failure after which it is asked no more
	pools map[string]poolFinding
}

func (r *run) newWitnesses() (witnesses []*witness) {
	for _, client := range r.clients {
		witnesses = append(witnesses, &witness{client: client, known: r.known, pools: map[string]poolFinding{}})
	}
	return witnesses
}

// holdFacts is the half of step 7 that needs the chain. What one RPC holds
// against a record is evidence only if every other does too.
func (r *run) holdFacts(ctx context.Context, witnesses []*witness, d *decision) {
	if !r.reachable {
		d.facts = unread("The chain could not be read.")
		return
	}
	all := make([]facts, len(witnesses))
	together(len(all), len(all), func(i int) { all[i] = witnesses[i].testify(ctx, d) })
	d.facts = all[0]
	for i, other := range all {
		d.canonical = d.canonical && other.canonical
		for j, found := range other.found {
			if (found.grade == broken) != (all[0].found[j].grade == broken) {
				d.found[j] = finding{stuck, r.disagreement(0, i, "block "+utoa(d.block.Number))}
			} else if d.found[j].grade != stuck {
				d.found[j].worsen(found.grade, found.detail)
			}
		}
	}
}

func unread(why string) facts {
	return facts{found: [...]finding{{unchecked, why}, {unchecked, why}, {unchecked, why}}}
}

func (w *witness) batch(ctx context.Context, requests ...evm.Request) ([]evm.Result, error) {
	w.mu.Lock()
	err := w.lost
	w.mu.Unlock()
	if err != nil {
		return nil, err
	}
	answers, err := w.client.Batch(ctx, requests...)
	if err != nil && !errors.Is(err, evm.ErrTooLarge) {
		w.mu.Lock()
		w.lost = err
		w.mu.Unlock()
	}
	return answers, err
}

// calls makes each call by itself.
func (w *witness) calls(ctx context.Context, block evm.Block, calls ...evm.Call) ([]evm.Reply, error) {
	requests := make([]evm.Request, len(calls))
	for i, call := range calls {
		requests[i] = evm.CallRequest(call, block)
	}
	answers, err := w.batch(ctx, requests...)
	replies := make([]evm.Reply, len(answers))
	for i := 0; i < len(answers) && err == nil; i++ {
		replies[i], err = answers[i].Reply()
	}
	return replies, err
}

// testify holds a decision against one RPC.
func (w *witness) testify(ctx context.Context, d *decision) facts {
	var calls []evm.Call
	for _, c := range d.claims {
		calls = append(calls, evm.NewCall(c.Pool, "slot0()"))
	}
	if d.rerun != nil {
		calls = append(calls, d.rerun.FactCalls()...)
	}
	at := evm.At(d.block.Number)
	// Multicall3 has one address on every chain that has it.
	multicall := evm.Aggregate3(evm.KnownChain(evm.RobinhoodChainID).Multicall, calls)
	answers, err := w.batch(ctx, []evm.Request{evm.HeaderRequest(at), evm.CallRequest(multicall, at)}[:1+min(len(calls), 1)]...)
	var header evm.Header
	if err == nil {
		header, err = answers[0].Header()
	}
	if err != nil {
		return unread("Block " + utoa(d.block.Number) + " could not be read: " + err.Error() + ".")
	}
	f := facts{canonical: header.Hash == d.block.Hash}
	f.found[factPrices].detail = "The record has no prices that name their pools."
	f.found[factState].detail = "The record's inputs cannot be read without its rules."
	if len(calls) > 0 {
		pools := w.holdPools(ctx, d)
		f.found[factPrices], f.found[factState] = w.holdInputs(ctx, d, pools.usdg, calls, answers[1])
		if f.canonical && (f.found[factPrices].grade == broken || f.found[factState].grade == broken) {
			// The answers were about this block only if it still stands.
			again, err := w.client.Header(ctx, at)
			f.canonical = err == nil && again.Hash == header.Hash
		}
		for i := range f.found {
			if found := &f.found[i]; found.grade == broken && !f.canonical {
				*found = finding{stuck, found.detail + " But the chain has another block at that number, so a reorganisation may explain it."}
			}
		}
		f.found[factPrices].worsen(pools.grade, pools.detail)
		if f.found[factState].grade == held && w.known != nil {
			f.found[factState] = strangers(w.known, d.mandate, f.found[factState])
		}
	}
	switch subject := "Record " + itoa(d.seq) + " quotes block " + utoa(d.block.Number); {
	case !f.canonical && max(header.Time-d.block.Time, d.block.Time-header.Time) > reorgSlack:
		// Or a made-up hash would let an old block's prices pass for fresh ones.
		f.found[factBlock] = finding{stuck, subject + " with the time " + d.block.Time.String() + ", but the chain has another block at that number, of " + toSecond(header.Time) + "."}
	case !f.canonical:
		f.found[factBlock] = finding{unchecked, subject + " with the hash " + d.block.Hash.String() + ", but the chain has another block at that number."}
	case header.Time != d.block.Time:
		f.found[factBlock], f.canonical = finding{broken, subject + " with the time " + d.block.Time.String() + ", but that block's time is " + toSecond(header.Time) + "."}, false
	default:
		f.found[factBlock] = finding{held, subject + " by its hash, so it was made after " + toSecond(header.Time) + "."}
	}
	return f
}

// holdInputs holds a decision to the state at its block, given the answer to
// all the calls at once; without that state, its prices to the pools' logs.
func (w *witness) holdInputs(ctx context.Context, d *decision, usdg base.Address, calls []evm.Call, answer evm.Result) (prices, state finding) {
	reply, err := answer.Reply()
	if err == nil {
		if replies, err := evm.ParseAggregate3(reply, len(calls)); err == nil {
			if prices, state = compareState(d, usdg, replies); prices.grade != broken && state.grade != broken {
				return prices, state
			}
		}
	}
	// Inside Multicall3 a call that runs out of gas looks like one that reverts,
	// so a difference counts only if each call by itself shows it too.
	if _, err = w.calls(ctx, evm.At(d.block.Number), calls[0]); err == nil {
		var replies []evm.Reply
		replies, err = w.calls(ctx, evm.At(d.block.Number), calls...)
		// Some nodes answer with nothing where they have no state.
		if err == nil && slices.ContainsFunc(replies, func(r evm.Reply) bool { return r.Has(1) }) {
			return compareState(d, usdg, replies)
		}
	}
	state = finding{unchecked, "The RPC does not give the state of block " + utoa(d.block.Number) + ". An archive RPC would."}
	if d.rerun == nil {
		state = noInputs
	}
	return w.holdToSwaps(ctx, d, usdg), state
}

var noInputs = finding{skipped, "The record's other inputs cannot be read without its rules."}

func compareState(d *decision, usdg base.Address, replies []evm.Reply) (prices, state finding) {
	actual := make([]*big.Int, len(d.claims))
	for i := range actual {
		actual[i] = replies[i].Uint(0)
	}
	prices = comparePrices(d, usdg, actual, "its pool's slot0 at block "+utoa(d.block.Number))
	if d.rerun == nil {
		return prices, noInputs
	}
	subject := "Record " + itoa(d.seq) + " is not what the chain held at block " + utoa(d.block.Number) + ": "
	switch differences, err := d.rerun.CompareFacts(replies[len(actual):]); {
	case err != nil:
		return prices, finding{broken, subject + err.Error() + "."}
	case len(differences) > 0:
		return prices, finding{broken, subject + list(differences) + "."}
	case d.mandate.Paper != nil:
		return prices, finding{held, "The averages, feeds and quotes are those of block " + utoa(d.block.Number) + ". The balances are on paper."}
	}
	return prices, finding{held, "The balances, caps, averages, feeds and quotes are those of block " + utoa(d.block.Number) + "."}
}

// comparePrices takes each pool's true sqrtPriceX96, or nil where it was not found.
func comparePrices(d *decision, usdg base.Address, actual []*big.Int, source string) finding {
	if usdg.IsZero() {
		return finding{unchecked, "Nothing says which token is USDG on this chain, so no pool's price can be read."}
	}
	var faults, unfound []string
	for i := range d.claims {
		if c := &d.claims[i]; actual[i] == nil {
			unfound = append(unfound, c.Symbol)
		} else if fault := c.fault(usdg, actual[i]); fault != "" {
			faults = append(faults, fault)
		}
	}
	switch {
	case len(faults) > 0:
		return finding{broken, "In record " + itoa(d.seq) + ", at block " + utoa(d.block.Number) + ", " + strings.Join(faults, "; ") + "."}
	case len(unfound) > 0:
		return finding{unchecked, "The RPC gives neither the state of block " + utoa(d.block.Number) + " nor a swap before it for " + strings.Join(unfound, ", ") + "."}
	}
	return finding{held, "Each of " + count(int64(len(actual)), "price") + " is that of " + source + "."}
}
