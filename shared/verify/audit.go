package verify

import (
	"context"
	"errors"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// An audit's steps that many records bear on, in the order in which they are reported.
const (
	tallyFiles = iota
	tallyRecords
	tallyExpected
	tallyLinks
	tallySeals
	tallyHeads
	tallyTrades
	tallyComplete
	tallyDate // and from here on, for a deep audit only
	tallySnapshot
	tallyMandate
	tallyReplay
	tallyCarried
	tallyBlock
	tallyPrices
	tallyState
)

var tallyIDs = [...]string{
	"files", "records", "expected", "links", "seals", "heads", "trades", "complete",
	"date", "snapshot", "mandate", "replay", "carried", "block", "prices", "state",
}

// An auditor is the state of one audit. It grows with the desk's actions, and
// not with its records.
type auditor struct {
	*run
	report  *AuditReport
	folder  archive.Folder
	head    archive.Head
	seals   []archive.Seal
	tallies [len(tallyIDs)]finding

	// What the chain says. It is evidence only if chainRead.
	chainRead bool
	contract  contract
	events    []evm.Event // by seq, from 1
	times     []base.Time // of each event, for a deep audit
	recorded  []bool      // whether each event's hash is a record's

	merger
	deep deepState
}

// Audit judges a desk's whole history. location is the URL or the path, with
// forward slashes, of its folder data/<desk>, or the URL of its agent page. The
// error is an *InputError, the context's, or that of Options.Scan: all else is
// a verdict.
func Audit(ctx context.Context, location string, o Options) (*AuditReport, error) {
	report := &AuditReport{Deep: o.Deep}
	r, err := newRun(o, &report.Findings)
	if err != nil {
		return nil, err
	}
	place, err := r.visit(location)
	if err != nil {
		return nil, err
	}
	a := &auditor{run: r, report: report, folder: archive.Folder{Files: o.Files, Location: place.Folder}}
	a.head, err = a.folder.Head(ctx)
	if err = classify(ctx, err); isMissing(err) {
		a.step("files", missing(err))
	} else if err != nil {
		return nil, err
	} else if err := a.audit(ctx); err != nil {
		return nil, err
	}
	if err := a.conclude(ctx, report.SealedThrough > 0); err != nil {
		return nil, err
	}
	a.explain()
	return report, nil
}

func (a *auditor) audit(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	a.report.ChainID, a.report.Desk = a.head.ChainID, a.head.Desk
	a.offer(a.head.RPC)

	contracts := a.readContracts(ctx)
	files := a.scanAhead(ctx)
	if err := a.readSeals(ctx); err != nil {
		return err
	}
	if contracts != nil {
		a.readEvents(ctx, contracts)
	}
	if err := a.merge(ctx, files); err != nil {
		return err
	}
	a.settle(ctx)
	for i, id := range tallyIDs {
		if (i < tallyDate || a.Deep) && (i != tallyExpected || a.tallies[i].grade != skipped) {
			a.step(id, a.outcome(i))
		}
	}
	return ctx.Err()
}

// readContracts is step 3, and reads each RPC's view of the contract. It gives
// nil unless they all agree.
//
// A live desk may act between the reading of head.json and of the chain, so
// head.json is read again until the two stand still.
func (a *auditor) readContracts(ctx context.Context) []contract {
	const rounds = 3
	if problem := a.connect(a.head.ChainID); problem != "" {
		a.step("chain", finding{stuck, problem})
		return nil
	}
	contracts, offChain := make([]contract, len(a.clients)), make([]string, len(a.clients))
	for round := 1; ; round++ {
		problem := a.agree("the contract's state", func(i int, client *evm.Client) (digest, problem string) {
			problem, off := a.readContract(ctx, client, &contracts[i])
			if off {
				offChain[i] = problem
			}
			return contracts[i].digest(), problem
		})
		for _, problem := range offChain {
			if problem != "" {
				a.step("chain", finding{stuck, problem})
				return nil
			}
		}
		if problem != "" {
			a.step("chain", a.onChain())
			a.step("events", finding{stuck, problem})
			return nil
		}
		if seq := int64(contracts[0].seq); round == rounds || seq <= a.head.Seals || !a.rereadHead(ctx, seq) || a.head.Seals <= seq {
			a.step("chain", a.onChain())
			a.reachable = true
			return contracts
		}
	}
}

// rereadHead reports whether head.json has caught up with the contract's seq.
func (a *auditor) rereadHead(ctx context.Context, seq int64) bool {
	for try := range 2 {
		// A live site takes a moment to learn of an action.
		if try > 0 && (!archive.IsURL(a.folder.Location) || a.Transport.Wait(ctx, base.Second) != nil) {
			break
		}
		head, err := a.folder.Head(ctx)
		if err == nil && head.Desk == a.head.Desk && head.ChainID == a.head.ChainID && head.Records >= a.head.Records && head.Seals >= a.head.Seals {
			a.head = head
		}
		if a.head.Seals >= seq {
			return true
		}
	}
	return false
}

// maxMissing is how many files in a row may be missing before the rest are given up.
const maxMissing = 4

func (a *auditor) readSeals(ctx context.Context) error {
	for file, absent := int64(0), 0; file*archive.LinesPerFile < a.head.Seals && absent < maxMissing; file++ {
		seals, err := a.folder.Seals(ctx, file, a.head.Seals)
		if err = classify(ctx, err); isMissing(err) {
			a.tallies[tallyFiles].worsen(stuck, missing(err).detail)
		} else if err != nil {
			return err
		}
		if a.seals, absent = append(a.seals, seals...), absent+1; err == nil {
			absent = 0
		}
	}
	return nil
}

func (a *auditor) progress(phase string, done, total int64) {
	if a.OnProgress != nil {
		a.OnProgress(Progress{phase, done, total})
	}
}

// readEvents reads every action from every RPC, and judges the code behind them.
func (a *auditor) readEvents(ctx context.Context, contracts []contract) {
	a.contract = contracts[0]
	k := &a.contract
	a.report.Actions = int64(k.seq)
	if !k.exists {
		a.chainRead = true
		a.step("events", finding{skipped, "There is no contract at " + a.head.Desk.String() + "."})
		return
	}
	codes := make([]finding, len(contracts))
	problem := a.agree("the desk's events", func(i int, client *evm.Client) (digest, problem string) {
		reader := eventReader{client: client, desk: a.head.Desk, contract: &contracts[i], hints: a.seals, progress: func(found int64) {
			if i == 0 {
				a.progress("chain", found, int64(k.seq))
			}
		}}
		if problem := reader.read(ctx); problem != "" {
			return "", problem
		}
		var times []base.Time
		var err error
		if codes[i], err = a.readCode(ctx, &reader); err == nil && a.Deep {
			times, err = readTimes(ctx, client, reader.events)
		}
		if err != nil {
			return "", sentence(err.Error())
		}
		if i == 0 {
			a.events, a.times = reader.events, times
		}
		var sum base.Hash
		for j := 0; j < len(reader.events) && len(contracts) > 1; j++ {
			if sum = base.Keccak(sum[:], []byte(eventDigest(&reader.events[j]))); a.Deep {
				sum = evm.NextHead(sum, uint64(times[j]), sum)
			}
		}
		return sum.String(), ""
	})
	if problem != "" {
		a.events = nil
		a.step("events", finding{stuck, problem})
		return
	}
	a.chainRead = true
	a.step("events", finding{held, "The contract has made " + count(int64(k.seq), "action") + ", and their events rebuild its head(), " + k.head.String() + "."})
	var code finding
	for _, found := range codes {
		code.worsen(found.grade, found.detail)
	}
	if a.step("code", code); code.grade == held {
		a.report.Code = codeRecognised
	}
}

func (a *auditor) readCode(ctx context.Context, r *eventReader) (finding, error) {
	probe := a.probeCode(r.desk, r.contract.code, 0, r.desk)
	if probe.whose != "" && len(r.events) > 0 {
		first := &r.events[0]
		receipt, err := r.client.Receipt(ctx, first.TxHash)
		if err != nil && evm.Refusal(err) == nil && !errors.Is(err, evm.ErrNotFound) && !errors.Is(err, evm.ErrMalformed) {
			return finding{}, err
		}
		probe = a.probeCode(r.desk, r.contract.code, first.BlockNumber, receipt.To)
	}
	answers, err := r.client.Batch(ctx, probe.requests...)
	if err != nil {
		return finding{}, err
	}
	return probe.judge(answers, r.events), nil
}
