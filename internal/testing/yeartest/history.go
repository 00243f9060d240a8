package yeartest

import (
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
	"github.com/sealbook/sealbook/shared/snapshot"
)

// A Size is how much a desk does, spread evenly over the blocks. The desk has
// four stock tokens and shares of the vault, and is Blocks old.
type Size struct {
	// Before is how many blocks the chain had when the desk was created.
	Before, Blocks uint64
	Trades, Flows  int
}

// tradeUSDG is the size of a trade, and the desk's cap on one.
const tradeUSDG = 100

// play shows look each of so many moments, and makes the flows between them.
func play(size Size, moments int, look func(c *Chain, n int)) *Chain {
	c := newChain(size.Before, size.Before+size.Blocks)
	c.flow(1_000_000)
	c.sweep(10_000)
	c.withdrawShares()
	flows := 2
	for n := 1; n <= moments; n++ {
		// The last few minutes are quiet, so that every block whose state an RPC keeps has the same.
		c.head = max(c.head, size.Before+uint64(n)*(size.Blocks-2*stateBlocks)/uint64(moments))
		for ; flows < size.Flows*n/moments; flows++ {
			c.flow([]int64{-3000, 5000}[flows%2])
		}
		look(c, n)
	}
	c.head = size.Before + size.Blocks
	return c
}

// Trading makes a desk that buys and sells, and has no records.
func Trading(size Size) *Chain {
	return play(size, size.Trades, func(c *Chain, n int) {
		i, buy, amount := n%len(assets), n%3 != 0, big.NewInt(tradeUSDG*1e6)
		if buy = buy || c.balance(assets[i].Token).Sign() == 0; !buy {
			amount.Rsh(c.balance(assets[i].Token), 2)
		}
		c.trade(i, buy, amount, desk.HandHash(c.head))
	})
}

// Published makes a desk that the newest rules run, with a seal each day, and
// writes its records to a folder, which it gives.
func Published(t testing.TB, size Size, records int) (*Chain, string) {
	p := &publisher{t: t, folder: filepath.Join(t.TempDir(), archive.DeskPath(Desk))}
	p.mandate = &record.Mandate{
		Version: 1, ChainID: known.ID, Desk: Desk, Name: "year", Strategy: "rebalance", Mode: "on_its_own",
		USDG: known.USDG, Quoter: known.Quoter, Limits: record.DefaultLimits(),
	}
	for _, a := range assets {
		p.mandate.Assets = append(p.mandate.Assets, record.Asset{Symbol: a.Symbol, Token: a.Token, Pool: a.Pool, Feed: a.Feed, FeeTier: a.FeeTier, TargetBps: 2000})
	}
	p.write(archive.MandatePath(p.mandate.Fingerprint()), p.mandate.Bytes())
	trades, sealed := 0, genesis
	c := play(size, records, func(c *Chain, n int) {
		// A little ahead, since the rules may hold a trade back.
		d := p.look(c, trades < min(size.Trades*n/records+size.Trades/50, size.Trades))
		switch order := d.Order; {
		case order != nil:
			c.trade(slices.IndexFunc(assets, func(a evm.Asset) bool { return a.Token == order.Token }), order.Side == rules.SideBuy, order.AmountIn, d.Fingerprint)
			trades++
		case n == records || timeOf(c.head) > sealed+base.Day:
			c.act(c.send(operator, Desk), evm.Checkpoint, base.Address{}, d.Fingerprint)
			sealed = timeOf(c.head)
		default:
			return
		}
		p.seqs = append(p.seqs, int64(n))
	})
	if trades != size.Trades {
		t.Fatalf("the rules made %d trades, not %d", trades, size.Trades)
	}
	p.finish(c)
	return c, p.folder
}

type publisher struct {
	t       testing.TB
	folder  string
	mandate *record.Mandate
	last    *rules.Decision
	lines   []byte  // of the records file that is not yet full
	seqs    []int64 // of the record behind each of the operator's actions
}

func (p *publisher) check(err error) {
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *publisher) write(name string, data []byte) {
	path := filepath.Join(p.folder, name)
	p.check(os.MkdirAll(filepath.Dir(path), 0o755))
	p.check(os.WriteFile(path, data, 0o644))
}

func (p *publisher) look(c *Chain, act bool) *rules.Decision {
	block := evm.Header{Number: c.head, Hash: c.hashOf(c.head), Time: timeOf(c.head)}
	reading := rules.Reading{Mandate: p.mandate, Block: block, Last: p.last}
	market, err := reading.Market(c.answerAll(reading.Calls()))
	p.check(err)
	look := rules.Look{Version: rules.Newest(), Market: market, Seq: 1, Last: p.last, Actions: c.actions, ScheduledFor: block.Time, Trigger: "schedule"}
	if p.last != nil {
		look.Seq, look.PrevHash, look.Actions = p.last.Seq+1, p.last.Fingerprint, c.actions[p.last.ActionsAfter():]
	}
	step, err := rules.Begin(look)
	p.check(err)
	step.Choose(c.answerAll(step.QuoteCalls()))
	var answer *rules.Answer
	if q := step.Question(); q != nil {
		p.write(archive.SnapshotPath(snapshot.Name(q.Snapshot)), q.Snapshot)
		option := map[bool]string{true: "ACT_NOW", false: "DECLINE"}[act]
		answer = &rules.Answer{Model: "stand-in", Mode: "raw", FinishReason: "stop", Raw: `{"option":"` + option +
			`","partPercent":null,"headline":"As planned","confidencePercent":70,"reasons":[{"text":"The gap is small.","evidenceIds":["price"]}],"rejected":[],"warnings":[]}`}
	}
	p.last = step.Finish(answer, block.Time)
	if p.lines = append(append(p.lines, p.last.Record...), '\n'); p.last.Seq%archive.LinesPerFile == 0 {
		p.flush()
	}
	return p.last
}

func (p *publisher) flush() {
	if len(p.lines) > 0 {
		p.write(archive.RecordsPath(archive.FileOf(int64(p.last.Seq))), p.lines)
		p.lines = nil
	}
}

func (p *publisher) finish(c *Chain) {
	p.flush()
	seqs := append([]int64{0}, p.seqs...) // the owner's sweep has no record
	files := map[string][]byte{}
	for i, e := range c.actions {
		seal := archive.Seal{ChainSeq: int64(e.Seq), DecisionHash: e.DecisionHash, TxHash: e.TxHash, BlockNumber: e.BlockNumber, RecordSeq: seqs[i]}
		name := archive.SealsPath(archive.FileOf(seal.ChainSeq))
		files[name] = append(append(files[name], seal.Value().Bytes()...), '\n')
	}
	headers := map[int64][][]byte{}
	for _, e := range c.actions {
		if file := archive.FileOf(int64(e.Seq)); e.Kind != evm.Checkpoint {
			headers[file] = append(headers[file], headerOf(e.BlockNumber))
		}
	}
	for file, list := range headers {
		files[archive.HeadersPath(file)] = archive.HeadersValue(list).Bytes()
	}
	files[archive.HeadPath] = archive.Head{ChainID: known.ID, Desk: Desk, Records: int64(p.last.Seq), Seals: int64(len(c.actions))}.Value().Bytes()
	for name, data := range files {
		p.write(name, data)
	}
}
