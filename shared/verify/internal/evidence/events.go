package evidence

import (
	"context"
	"errors"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

const (
	// maxUnpublished bounds the actions that are read past those published, so
	// that a contract's word alone cannot claim the reader's memory.
	maxUnpublished = 100_000
	// maxWindows bounds a search for events that no seals line points to.
	maxWindows = 1000
	// hintsAtOnce is how many blocks or receipts are asked for between two reports of progress.
	hintsAtOnce = 100
)

var errEnough = errors.New("enough")

// An eventReader gathers all of a desk's events from one RPC. The seals files
// only say where to look: what is found counts once it rebuilds head().
type eventReader struct {
	client   *evm.Client
	contract *Contract
	block    uint64 // as of which this RPC gave the contract's state
	hints    []archive.Seal
	progress func(found int64)

	events   []evm.Event // by seq, from 1; one not yet found has no Kind
	found    int64
	conflict bool
	refusal  error
}

func (r *eventReader) read(ctx context.Context) error {
	k := r.contract
	if k.Seq > uint64(len(r.hints))+maxUnpublished {
		return errors.New("the contract has made " + utoa(k.Seq) + " actions, far more than are published")
	}
	r.events = make([]evm.Event, k.Seq)
	for _, search := range [...]func(context.Context) error{r.searchWide, r.searchBlocks, r.searchReceipts, r.searchGaps} {
		if r.found == int64(k.Seq) {
			break
		}
		// An RPC that refuses one way of asking may allow the next.
		if err := search(ctx); errors.Is(err, evm.ErrUnreachable) || ctx.Err() != nil && err != nil {
			return err
		} else if err != nil && !errors.Is(err, errEnough) {
			r.refusal = err
		}
	}
	if r.found < int64(k.Seq) && r.refusal != nil {
		return r.refusal
	}
	var head base.Hash
	for i := range r.events {
		e := &r.events[i]
		if e.Kind == 0 {
			return rpcError(r.client, "shows no event for action "+utoa(uint64(i+1))+" of the contract's "+utoa(k.Seq))
		}
		// Only in the chain's own order does the first event's code vouch for the rest.
		if before := &r.events[max(i-1, 0)]; i > 0 && (e.BlockNumber < before.BlockNumber || e.BlockNumber == before.BlockNumber && e.LogIndex <= before.LogIndex) {
			r.conflict = true
		}
		head = evm.NextHead(head, e.Seq, e.DecisionHash)
	}
	if head != k.Head || r.conflict {
		return errors.New("the events from the RPC at " + r.client.Name() + " do not rebuild the contract's head(), " + k.Head.String())
	}
	return nil
}

func (r *eventReader) take(logs []evm.Log) {
	for _, e := range evm.DeskEvents(r.contract.Address, logs) {
		switch {
		case e.BlockNumber > r.block:
		case e.Seq == 0 || e.Seq > r.contract.Seq:
			r.conflict = true
		case r.events[e.Seq-1].Kind == 0:
			r.events[e.Seq-1] = e
			r.found++
		case eventDigest(&e) != eventDigest(&r.events[e.Seq-1]):
			r.conflict = true
		}
	}
	r.progress(r.found)
}

// searchWide reads the whole range of blocks, unless the RPC's windows are so
// narrow that asking for each seal apart takes fewer requests.
func (r *eventReader) searchWide(ctx context.Context) error {
	filter := evm.Filter{Address: r.contract.Address, To: r.block}
	if len(r.hints) > 0 && r.hints[0].BlockNumber <= filter.To {
		filter.From = r.hints[0].BlockNumber
	}
	return r.client.ScanLogs(ctx, filter, func(window evm.Filter, logs []evm.Log) error {
		r.take(logs)
		missing := r.contract.Seq - uint64(r.found)
		if missing == 0 || (filter.To-window.To)/(window.To-window.From+1) > missing {
			return errEnough
		}
		return nil
	})
}

func (r *eventReader) searchBlocks(ctx context.Context) error {
	return r.followHints(ctx, func(hint archive.Seal) evm.Request {
		block := min(hint.BlockNumber, r.block)
		return evm.LogsRequest(evm.Filter{Address: r.contract.Address, From: block, To: block})
	}, evm.Result.Logs)
}

func (r *eventReader) searchReceipts(ctx context.Context) error {
	return r.followHints(ctx, func(hint archive.Seal) evm.Request { return evm.ReceiptRequest(hint.TxHash) },
		func(answer evm.Result) ([]evm.Log, error) {
			receipt, err := answer.Receipt()
			if !receipt.OK {
				receipt.Logs = nil
			}
			return receipt.Logs, err
		})
}

// followHints asks after each missing event that a seals line points to.
func (r *eventReader) followHints(ctx context.Context, ask func(archive.Seal) evm.Request, read func(evm.Result) ([]evm.Log, error)) error {
	for hints := r.hints; len(hints) > 0; {
		var requests []evm.Request
		for ; len(hints) > 0 && len(requests) < hintsAtOnce; hints = hints[1:] {
			if seq := hints[0].ChainSeq; seq <= int64(len(r.events)) && r.events[seq-1].Kind == 0 {
				requests = append(requests, ask(hints[0]))
			}
		}
		answers, err := r.client.Batch(ctx, requests...)
		if err != nil {
			return err
		}
		refused := 0
		for _, answer := range answers {
			if logs, err := read(answer); err == nil {
				r.take(logs)
			} else if answer.Err != nil {
				if refused++; refused == len(answers) {
					return err
				}
			}
		}
	}
	return nil
}

// searchGaps looks for each run of missing events between the blocks of its neighbours.
func (r *eventReader) searchGaps(ctx context.Context) error {
	windows := 0
	for start := 0; start < len(r.events); start++ {
		if r.events[start].Kind != 0 {
			continue
		}
		end, filter := start, evm.Filter{Address: r.contract.Address, To: r.block}
		for end < len(r.events) && r.events[end].Kind == 0 {
			end++
		}
		if start > 0 {
			filter.From = r.events[start-1].BlockNumber
		}
		if end < len(r.events) {
			filter.To = max(r.events[end].BlockNumber, filter.From)
		}
		goal := r.found + int64(end-start)
		err := r.client.ScanLogs(ctx, filter, func(window evm.Filter, logs []evm.Log) error {
			r.take(logs)
			windows++
			hopeless := (filter.To-window.To)/(window.To-window.From+1) > 10*maxWindows
			if r.found >= goal || windows >= maxWindows || hopeless {
				return errEnough
			}
			return nil
		})
		if r.found < goal || err != nil && !errors.Is(err, errEnough) {
			return err
		}
		start = end
	}
	return nil
}
