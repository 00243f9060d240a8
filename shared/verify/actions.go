package verify

import (
	"context"
	"errors"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A contract is what one RPC says of a desk, as of one block.
type contract struct {
	block           uint64
	code            evm.Result
	exists          bool
	seq             uint64
	head            base.Hash
	owner, operator base.Address
}

// readContract pins the RPC's newest block and reads the desk there. offChain
// says that the problem is with the RPC itself.
func (a *auditor) readContract(ctx context.Context, client *evm.Client, k *contract) (problem string, offChain bool) {
	answers, err := client.Batch(ctx, chainIDRequest, evm.HeaderRequest(evm.Latest))
	if err != nil {
		return sentence(err.Error()), true
	}
	if problem := otherChain(client, answers[0], a.head.ChainID); problem != "" {
		return problem, true
	}
	header, err := answers[1].Header()
	if err != nil {
		return sentence(err.Error()), false
	}
	desk, at := a.head.Desk, evm.At(header.Number)
	requests := []evm.Request{evm.CodeRequest(desk, at)}
	for _, view := range [...]string{"seq()", "head()", "owner()", "operator()"} {
		requests = append(requests, evm.CallRequest(evm.NewCall(desk, view), at))
	}
	if answers, err = client.Batch(ctx, requests...); err != nil {
		return sentence(err.Error()), false
	}
	code, err := answers[0].Bytes()
	var views [4]evm.Reply
	for i := 0; i < len(views) && err == nil && len(code) > 0; i++ {
		views[i], err = answers[1+i].Reply()
	}
	if err != nil {
		return sentence(err.Error()), false
	}
	seq := views[0].Uint(0)
	if len(code) > 0 && (!views[0].Has(1) || !views[1].Has(1) || seq.BitLen() > 53) {
		return "The contract at " + desk.String() + " does not answer seq() and head() as a desk does.", false
	}
	*k = contract{header.Number, answers[0], len(code) > 0, seq.Uint64(), views[1].Word(0), views[2].Address(0), views[3].Address(0)}
	return "", false
}

func (k *contract) digest() string {
	return k.code.Value.Str() + utoa(k.seq) + k.head.String() + k.owner.String() + k.operator.String()
}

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
	desk     base.Address
	contract *contract
	hints    []archive.Seal
	progress func(found int64)

	events   []evm.Event // by seq, from 1; one not yet found has no Kind
	found    int64
	conflict bool
	refusal  error
}

// read gives why the events cannot be had, or "".
func (r *eventReader) read(ctx context.Context) string {
	k := r.contract
	if k.seq > uint64(len(r.hints))+maxUnpublished {
		return "The contract has made " + utoa(k.seq) + " actions, far more than are published."
	}
	r.events = make([]evm.Event, k.seq)
	for _, search := range [...]func(context.Context) error{r.searchWide, r.searchBlocks, r.searchReceipts, r.searchGaps} {
		if r.found == int64(k.seq) {
			break
		}
		// An RPC that refuses one way of asking may allow the next.
		if err := search(ctx); evm.Refusal(err) != nil {
			r.refusal = err
		} else if err != nil && !errors.Is(err, errEnough) {
			return sentence(err.Error())
		}
	}
	if r.found < int64(k.seq) && r.refusal != nil {
		return sentence(r.refusal.Error())
	}
	var head base.Hash
	for i := range r.events {
		e := &r.events[i]
		if e.Kind == 0 {
			return "The RPC at " + r.client.Name() + " shows no event for action " + itoa(int64(i+1)) + " of the contract's " + utoa(k.seq) + "."
		}
		// Only in the chain's own order does the first event's code vouch for the rest.
		if before := &r.events[max(i-1, 0)]; i > 0 && (e.BlockNumber < before.BlockNumber || e.BlockNumber == before.BlockNumber && e.LogIndex <= before.LogIndex) {
			r.conflict = true
		}
		head = evm.NextHead(head, e.Seq, e.DecisionHash)
	}
	if head != k.head || r.conflict {
		return "The events from the RPC at " + r.client.Name() + " do not rebuild the contract's head(), " + k.head.String() + "."
	}
	return ""
}

func (r *eventReader) take(logs []evm.Log) {
	for _, e := range evm.DeskEvents(r.desk, logs) {
		switch {
		case e.BlockNumber > r.contract.block:
		case e.Seq == 0 || e.Seq > r.contract.seq:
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
	filter := evm.Filter{Address: r.desk, To: r.contract.block}
	if len(r.hints) > 0 && r.hints[0].BlockNumber <= filter.To {
		filter.From = r.hints[0].BlockNumber
	}
	return r.client.ScanLogs(ctx, filter, func(window evm.Filter, logs []evm.Log) error {
		r.take(logs)
		missing := r.contract.seq - uint64(r.found)
		if missing == 0 || (filter.To-window.To)/(window.To-window.From+1) > missing {
			return errEnough
		}
		return nil
	})
}

func (r *eventReader) searchBlocks(ctx context.Context) error {
	return r.followHints(ctx, func(hint archive.Seal) evm.Request {
		block := min(hint.BlockNumber, r.contract.block)
		return evm.LogsRequest(evm.Filter{Address: r.desk, From: block, To: block})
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
			} else if evm.Refusal(err) != nil {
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
		end, filter := start, evm.Filter{Address: r.desk, To: r.contract.block}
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

// readTimes gives the time of each event's block.
func readTimes(ctx context.Context, client *evm.Client, events []evm.Event) ([]base.Time, error) {
	times := make([]base.Time, 0, len(events))
	for len(times) < len(events) {
		part := events[len(times):min(len(times)+hintsAtOnce, len(events))]
		requests := make([]evm.Request, len(part))
		for i := range part {
			requests[i] = evm.HeaderRequest(evm.At(part[i].BlockNumber))
		}
		answers, err := client.Batch(ctx, requests...)
		if err != nil {
			return nil, err
		}
		for i, answer := range answers {
			header, err := answer.Header()
			if err != nil {
				return nil, err
			}
			if header.Hash != part[i].BlockHash {
				return nil, errors.New("the chain reorganised at block " + utoa(header.Number) + " during the audit")
			}
			times = append(times, header.Time)
		}
	}
	return times, nil
}
