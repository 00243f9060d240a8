// Package evidence reads from the chain all that a statement is worked out from.
// It reads state at one recent block only, and all of that first, since a public
// RPC soon forgets it.
package evidence

import (
	"context"
	"errors"
	"math/big"
	"slices"
	"sync"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/history"
	"github.com/sealbook/sealbook/shared/internal/recognise"
	"github.com/sealbook/sealbook/shared/statement/internal/judge"
)

// The phases of the reading.
const (
	PhaseLogs   = "logs"
	PhasePrices = "prices"
	PhaseTimes  = "times"
)

// Evidence is what the chain says of a desk as of one block.
type Evidence struct {
	Block evm.Header
	judge.Desk
	Operator base.Address
	Paused   bool
	// Approval is one that the desk gave to a stranger, or nil.
	Approval *recognise.Approval

	History judge.History

	// Where one of these is set there can be no statement, and the reading stopped there.
	NoContract   bool
	Unrecognised *recognise.Result
	Fault        *judge.Fault
	// Untrusted lists the tokens that the desk has held on a known chain, with feeds that only its owner vouches for.
	Untrusted []judge.Asset
}

// Options say what the reader accepts, and what may save calls.
type Options struct {
	// TrustFeeds lists the feeds that the reader accepts though they are not built in.
	TrustFeeds []base.Address
	// Site, if set, is where block headers may be published.
	Site       *archive.Folder
	OnProgress func(phase string, done, total int64)
}

// stopped reports whether the evidence so far shows that there can be no statement.
func (e *Evidence) stopped() bool {
	return e.NoContract || e.Unrecognised != nil || e.Fault != nil || len(e.Untrusted) > 0
}

// A reader gathers one desk's evidence.
type reader struct {
	*history.Reader
	*Evidence
	Options
	contract desk.Contract
	code     evm.Result
	router   base.Address
	// createdDirectly says that the desk's first log is from the transaction that created it, with no factory.
	createdDirectly bool

	// The replies at the pinned block, by token or by feed.
	balances, symbols, latest map[base.Address]evm.Reply
	sharePrice                *big.Int

	mu sync.Mutex // for OnProgress
}

// Read gathers a desk's evidence. With an error it gives as much as was read.
func Read(ctx context.Context, from *history.Reader, o Options) (*Evidence, error) {
	r := &reader{Reader: from, Evidence: &Evidence{}, Options: o}
	err := r.run(ctx,
		r.readState, r.readEvents, r.recognise, r.checkEvents, r.readTransfers, r.confirmLosses,
		r.readFeeds, r.readPublishedTimes, r.readTimes, r.readSenders, r.readApprovals,
	)
	if err != nil || r.NoContract || r.Unrecognised != nil {
		return r.Evidence, err
	}
	return r.Evidence, r.Confirm(ctx, r.Block)
}

// run reads one thing after another, until one fails or shows that there is no more to read.
func (r *reader) run(ctx context.Context, reads ...func(context.Context) error) error {
	for _, read := range reads {
		if err := read(ctx); err != nil || r.stopped() {
			return err
		}
	}
	return nil
}

// maxTokens bounds the calls that a desk's own list can demand.
const maxTokens = 200

func (r *reader) readState(ctx context.Context) (err error) {
	if r.Block, err = r.Pin(ctx); err != nil {
		return err
	}
	at := evm.At(r.Block.Number)
	code, err := history.Agreed(r.Reader, "the desk's code", func(first bool, client *evm.Client, digest *history.Digest) ([]byte, error) {
		answer := client.Do(ctx, evm.CodeRequest(r.Reader.Desk, at))
		code, err := answer.Bytes()
		if digest.Add(0, code); first {
			r.code = answer
		}
		return code, err
	})
	r.contract = desk.Identify(r.Reader.Desk, code, r.RPCs.Known)
	switch r.NoContract = err == nil && len(code) == 0; {
	case err != nil || r.NoContract:
		return err
	case r.contract.Code == desk.Shijima:
		r.Unrecognised = &recognise.Result{Shijima: true}
		return nil
	case r.contract.Code != desk.Release1:
		return r.recognise(ctx)
	}
	c := r.contract
	views, err := r.views(ctx, c.Seq(), c.Head(), c.Owner(), c.Operator(), c.Paused(), c.USDG(), c.Router(), c.Vault(), c.Tokens())
	if err != nil {
		return err
	}
	r.Seq, r.Head, r.Owner, r.Operator, r.Paused = views[0].Uint(0).Uint64(), views[1].Word(0), views[2].Address(0), views[3].Address(0), !views[4].Word(0).IsZero()
	r.USDG, r.router, r.Vault, r.Tokens = views[5].Address(0), views[6].Address(0), views[7].Address(0), desk.ParseTokens(views[8])
	if len(r.Tokens) > maxTokens {
		return errors.New("the desk lists over 200 tokens, which is past the limit")
	}
	var calls []evm.Call
	for _, token := range r.Tokens {
		calls = append(calls, c.Listing(token))
	}
	listings, err := r.views(ctx, calls...)
	for _, listing := range listings {
		r.Feeds = append(r.Feeds, desk.ParseListing(listing).Feed)
	}
	if err != nil || r.USDG.IsZero() {
		return err
	}
	return r.readMarket(ctx)
}

// views calls the desk, whose code is known to answer.
func (r *reader) views(ctx context.Context, calls ...evm.Call) ([]evm.Reply, error) {
	replies, err := r.Calls(ctx, evm.At(r.Block.Number), calls...)
	if slices.ContainsFunc(replies, func(reply evm.Reply) bool { return !reply.Has(1) }) {
		return nil, errors.New("the desk's state could not be read")
	}
	return replies, err
}

// readMarket reads the balances, the feeds' newest rounds and the vault's share price.
func (r *reader) readMarket(ctx context.Context) error {
	tokens, feeds := append([]base.Address{r.USDG, r.Vault}, r.Tokens...), slices.Clone(r.Feeds)
	if spy := builtInBenchmark(r.RPCs.Known); !spy.IsZero() {
		feeds = append(feeds, spy)
	}
	// Of 10^12 whole shares, so that the answer is a price with 18 decimals.
	shares := new(big.Int).Mul(big.NewInt(1e18), big.NewInt(1e12))
	calls := []evm.Call{evm.NewCall(r.Vault, "convertToAssets(uint256)", desk.AmountWord(shares))}
	for _, token := range tokens {
		calls = append(calls, r.BalanceCall(token), evm.NewCall(token, "symbol()"))
	}
	for _, feed := range feeds {
		calls = append(calls, history.LatestCall(feed))
	}
	replies, err := r.Calls(ctx, evm.At(r.Block.Number), calls...)
	if err != nil {
		return err
	}
	if replies[0].Has(1) {
		r.sharePrice = replies[0].Uint(0)
	}
	r.balances, r.symbols, r.latest = map[base.Address]evm.Reply{}, map[base.Address]evm.Reply{}, map[base.Address]evm.Reply{}
	for i, token := range tokens {
		r.balances[token], r.symbols[token] = replies[1+2*i], replies[2+2*i]
	}
	for i, feed := range feeds {
		r.latest[feed] = replies[1+2*len(tokens)+i]
	}
	return nil
}

func (r *reader) logMeter() *meter {
	// The desk, USDG, the vault and each token. A token takes two searches.
	return &meter{r, PhaseLogs, make([]uint64, 3+len(r.Tokens)), 2 * r.Block.Number}
}

func (r *reader) readEvents(ctx context.Context) error {
	meter := r.logMeter()
	whole := func(logs []evm.Log) (bool, error) { return r.findCreation(ctx, logs[0]) }
	logs, err := r.DeskLogs(ctx, r.Block.Number, whole, func(blocks uint64) { meter.set(0, 2*blocks) })
	r.Actions, r.Changes = evm.DeskEvents(r.contract.Address, logs), r.contract.Changes(logs)
	return err
}

// checkEvents requires that the desk's events account for its state, and lists its assets.
func (r *reader) checkEvents(context.Context) error {
	r.History.Assets, r.Fault = judge.Assets(&r.Evidence.Desk, r.RPCs.Known)
	if r.Fault != nil && r.Fault.Cause == judge.HeadDiffers {
		_ = r.Doubt(r.contract.Address, errors.New("the RPC left out some of the desk's own logs"))
	}
	return nil
}

func (r *reader) readTransfers(ctx context.Context) error {
	assets := r.History.Assets
	meter := r.logMeter()
	for i := range len(meter.done) - len(assets) {
		meter.set(i, meter.each)
	}
	created, _ := r.FirstLog()
	r.Created = created.Block
	err := together(ctx, len(assets), func(i int) error {
		asset := &assets[i]
		progress := func(blocks uint64) { meter.set(len(meter.done)-1-i, blocks) }
		ledger, err := r.ReadLedger(ctx, asset.Token, r.Block, r.balances[asset.Token], progress)
		if err == nil {
			asset.Transfers = ledger.Transfers
		}
		return err
	})
	if err != nil {
		return err
	}
	for i := range assets {
		judge.Name(assets, i, r.symbols[assets[i].Token], r.RPCs.Known)
	}
	r.History = judge.History{Assets: assets, Now: r.Block.Time, Times: map[uint64]base.Time{}}
	r.History.Steps, r.Fault = judge.Steps(&r.Evidence.Desk, assets)
	// Two logs that an RPC left out may cancel, so that the balance does not show it.
	if r.Fault != nil && r.Fault.Cause == judge.TransferMissing {
		_ = r.Doubt(r.Fault.Token, errors.New("the Transfer logs of the token "+r.Fault.Token.String()+" lack one that the desk's own events show"))
	}
	for i, asset := range assets {
		if r.RPCs.Known != nil && !asset.BuiltIn && r.History.Held(i) && !slices.Contains(r.TrustFeeds, asset.Feed) {
			r.Untrusted = append(r.Untrusted, asset)
		}
	}
	return nil
}

// readApprovals searches only up to the first action, from which on the code is known to be genuine.
// A factory can run other code at an address before it leaves a Desk there, and so before the desk's first log.
func (r *reader) readApprovals(ctx context.Context) (err error) {
	from, through := uint64(0), r.Block.Number
	if r.createdDirectly {
		from = r.Created
	}
	if len(r.Actions) > 0 {
		through = r.Actions[0].BlockNumber
	}
	var tokens []base.Address
	for _, asset := range r.History.Assets {
		tokens = append(tokens, asset.Token)
	}
	spenders := []base.Address{r.router}
	if r.RPCs.Known == nil || r.Vault == r.RPCs.Known.Vault {
		spenders = append(spenders, r.Vault)
	}
	r.Approval, err = history.Agreed(r.Reader, "the desk's approvals", func(_ bool, client *evm.Client, digest *history.Digest) (*recognise.Approval, error) {
		found, err := recognise.FindApproval(ctx, client, r.contract.Address, tokens, spenders, from, through)
		if found != nil {
			digest.Add(0, found.TxHash[:])
		}
		return found, err
	})
	return err
}
