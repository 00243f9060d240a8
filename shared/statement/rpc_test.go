package statement_test

import (
	"bytes"
	"context"
	"errors"
	"math/big"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/statement"
)

func wantInconclusive(t *testing.T, s *statement.Statement, why string) {
	t.Helper()
	if s.Verdict != statement.Inconclusive || !strings.Contains(s.Summary, why) || s.Value != nil || s.ReturnBps != nil || len(s.Entries) > 0 {
		t.Errorf("want no figures, and %q: %s", why, s.JSON())
	}
}

func TestContractsThatHaveNoStatement(t *testing.T) {
	w := newWorld(t)
	const headSlot, tokensSlot = 2, 10
	otherFeed := w.setup(devnet.AddressOf(owner), "NVDA")
	otherFeed.Assets[0].Feed = w.Asset("OWN").Feed
	checkpoint := func(p *program.Program) {
		hash := base.Hash{1}
		head, topic := evm.NextHead(base.Hash{}, 1, hash), evm.Checkpoint.Topic()
		p.Sstore(headSlot, head[:]).Push(hash[:]).Push(1).Push(topic[:]).Op(vm.PUSH0, vm.PUSH0, vm.LOG3)
		p.Sstore(1, new(big.Int).Lsh(big.NewInt(1), 160)) // seq, beside the operator
	}
	for why, b := range map[string]*book{
		"There is no contract":        w.bookAt(t, base.Address{1, 2}),
		"not one that this verifier":  w.bookAt(t, w.USDG),
		"its feed for NVDA":           w.bookAt(t, w.create(contracts.Deploy(otherFeed))),
		"do not rebuild its head()":   w.rigged(t, func(p *program.Program) { p.Sstore(headSlot, 7) }),
		"do not match its tokens()":   w.rigged(t, func(p *program.Program) { p.Sstore(tokensSlot, 1) }),
		"while it is being created. ": w.rigged(t, checkpoint),
	} {
		wantInconclusive(t, b.read(wire{}), why)
	}
}

// without drops from an RPC's answers the Transfer logs of some blocks.
func without(blocks ...uint64) func(string, []byte, []byte) []byte {
	return func(_ string, asked, answer []byte) []byte {
		if !bytes.Contains(asked, []byte("eth_getLogs")) || !bytes.Contains(asked, []byte("0xddf252ad")) {
			return answer
		}
		v := must(canon.Parse(answer))
		var kept []canon.Value
		for _, log := range v.Get("result").All {
			if n := must(evm.Result{Value: log.Get("blockNumber")}.Number()); n != blocks[0] && n != blocks[len(blocks)-1] {
				kept = append(kept, log)
			}
		}
		return v.With("result", kept).Bytes()
	}
}

func TestThroughFaultyRPCs(t *testing.T) {
	b := newWorld(t).open(t)
	b.buy(operator, "NVDA", 300)
	b.deposit(77)
	b.withdraw(b.USDG, devnet.Dollars(77))
	b.shift("NVDA", 1.1)
	honest := b.wantTruth()
	read := func(o statement.Options) *statement.Statement {
		return must(statement.Read(t.Context(), b.address.String(), o))
	}
	same := func(t *testing.T, s *statement.Statement) {
		t.Helper()
		if s.RPCs = honest.RPCs; !bytes.Equal(s.JSON(), honest.JSON()) {
			t.Errorf("got %s\nwant %s", s.JSON(), honest.JSON())
		}
	}
	with := func(t *testing.T, faults devnettest.Faults) statement.Options {
		return statement.Options{Transport: wire{}, RPC: []string{devnettest.NewProxy(t, b.Chain, faults).URL}}
	}

	t.Run("a log left out", func(t *testing.T) {
		wantInconclusive(t, read(b.options(wire{without(honest.Entries[2].Block)})), "do not add up")
		wantInconclusive(t, read(b.options(wire{without(honest.Entries[2].Block, honest.Entries[3].Block)})), "do not show what the desk's own event says")
	})
	t.Run("a Withdrawn event left out", func(t *testing.T) {
		topic := []byte(desk.Withdrawn.Topic().Digits())
		wantInconclusive(t, read(b.options(wire{func(_ string, asked, answer []byte) []byte {
			if bytes.Contains(asked, []byte("eth_getLogs")) {
				return bytes.ReplaceAll(answer, topic, []byte(base.Hash{1}.Digits()))
			}
			return answer
		}})), "a withdrawal from a loss")
	})
	t.Run("a replica that lacks the newest rounds", func(t *testing.T) {
		behind := devnettest.NewProxy(t, b.Chain, devnettest.Faults{Behind: b.Height() - honest.Entries[1].Block}).URL
		same(t, read(b.options(wire{func(_ string, asked, answer []byte) []byte {
			if bytes.Contains(asked, []byte(base.Hex(evm.NewCall(b.USDG, "getRoundData(uint80)").Data)[2:])) && bytes.Contains(asked, []byte(`"latest"`)) {
				return must(wire{}.Post(t.Context(), behind, asked, 0)).Body
			}
			return answer
		}})))
	})
	t.Run("each log twice", func(t *testing.T) {
		same(t, read(b.options(wire{func(_ string, asked, answer []byte) []byte {
			if v := must(canon.Parse(answer)); bytes.Contains(asked, []byte("eth_getLogs")) {
				return v.With("result", append(v.Get("result").Items(), v.Get("result").Items()...)).Bytes()
			}
			return answer
		}})))
	})
	t.Run("narrow logs, small batches and throttling", func(t *testing.T) {
		same(t, read(with(t, devnettest.Faults{StateBlocks: 2, LogBlocks: 10, TooManyEvery: 7, Request: devnettest.BatchLimit(3, devnettest.ServerError)})))
	})
	t.Run("an outage", func(t *testing.T) {
		outage := func(requests int64) statement.Options {
			var n atomic.Int64
			return with(t, devnettest.Faults{Request: func([]devnettest.Call) devnettest.Fault {
				if since := n.Add(1) - 12; since > 0 && since <= requests {
					return devnettest.Gateway
				}
				return devnettest.Pass
			}})
		}
		// About a minute of tries, and then for good.
		same(t, read(outage(20)))
		wantInconclusive(t, read(outage(1000)), "HTTP 504")
	})
	t.Run("two RPCs", func(t *testing.T) {
		second := devnettest.NewProxy(t, b.Chain, devnettest.Faults{}).URL
		o := statement.Options{Transport: wire{}, RPC: []string{b.rpc.URL, second}}
		same(t, read(o))
		stamp := regexp.MustCompile(`("timestamp":"0x[0-9a-f]+)[0-9a-f]{2}"`)
		for about, edit := range map[string]func(string, []byte, []byte) []byte{
			"the logs of": without(honest.Entries[2].Block),
			"a block":     func(_ string, _, answer []byte) []byte { return stamp.ReplaceAll(answer, []byte(`${1}01"`)) },
		} {
			o.Transport = wire{func(url string, asked, answer []byte) []byte {
				if url == second {
					return edit(url, asked, answer)
				}
				return answer
			}}
			wantInconclusive(t, read(o), "disagree about "+about)
		}
		o = statement.Options{Transport: wire{}, RPC: []string{second, with(t, devnettest.Faults{Behind: 2}).RPC[0]}}
		if s := read(o); s.Block != honest.Block-2 || s.Value.Cmp(honest.Value) != 0 {
			t.Errorf("with an RPC that lags: %s", s.JSON())
		}
	})
	t.Run("another chain", func(t *testing.T) {
		o := b.options(wire{})
		o.ChainID = 5
		wantInconclusive(t, read(o), "not on chain 5")
	})
	t.Run("progress, and an end to the work", func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		o, last, phases := b.options(wire{}), statement.Progress{}, []string{}
		o.OnProgress = func(p statement.Progress) {
			if p.Phase != last.Phase {
				phases = append(phases, p.Phase)
			}
			if last = p; p.Done > p.Total {
				t.Errorf("progress %v", p)
			} else if p.Phase == "times" {
				stop()
			}
		}
		if _, err := statement.Read(ctx, b.address.String(), o); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		want(t, "phases", phases, "logs", "prices", "times")
	})
	t.Run("the CSV", func(t *testing.T) {
		rows := strings.Split(string(must(statement.CSV(t.Context(), honest.JSON(), b.options(wire{})))), "\r\n")
		buy := honest.Entries[1]
		receipt := must(evm.NewClient(wire{}, b.URL).Receipt(t.Context(), buy.TxHash))
		gas := base.FormatDecimal(new(big.Int).SetUint64(receipt.GasUsed*20_000_000), 18)
		want[any](t, "rows", []any{len(rows), rows[0], rows[2]}, 6, "date,kind,by,sent_amount,sent_asset,received_amount,received_asset,value_usd,gas_eth,transaction",
			"2026-09-22T15:01:00Z,buy,operator,300,USDG,"+base.FormatDecimal(buy.Received.Units, 18)+",NVDA,300,"+gas+","+buy.TxHash.String())
		for _, bad := range [][]byte{nil, bytes.ReplaceAll(honest.JSON(), []byte(`"NVDA"`), []byte(`"=1+1"`))} {
			if _, err := statement.CSV(t.Context(), bad, b.options(wire{})); !errors.As(err, new(*statement.InputError)) {
				t.Errorf("got %v", err)
			}
		}
	})
	t.Run("the CSV for a tax tool", func(t *testing.T) {
		buy := honest.Entries[1]
		bought := base.FormatDecimal(buy.Received.Units, 18)
		for tool, wanted := range map[string][]string{
			statement.Koinly: {
				"Date,Sent Amount,Sent Currency,Received Amount,Received Currency,Fee Amount,Fee Currency,Net Worth Amount,Net Worth Currency,Label,Description,TxHash",
				"2026-09-22 15:01:00 UTC,300,USDG," + bought + ",NVDA,,,300,USD,,buy," + buy.TxHash.String(),
			},
			statement.CoinTracker: {
				"Date,Received Quantity,Received Currency,Sent Quantity,Sent Currency,Fee Amount,Fee Currency,Tag",
				"09/22/2026 15:01:00," + strings.TrimRight(bought[:len("1.12345678")], "0") + ",NVDA,300,USDG,,,",
			},
		} {
			rows := strings.Split(string(must(statement.CSV(t.Context(), honest.JSON(), statement.Options{CSVFor: tool}))), "\r\n")
			want(t, tool, []string{rows[0], rows[2]}, wanted...)
		}
		entry := func(side, amount string) string {
			return `{"kind":"loss","time":"2026-09-22T15:01:00Z","` + side + `":{"symbol":"SPY","amount":"` + amount + `"}}`
		}
		halves := `{"verdict":"verified","chainId":1,"entries":[` + entry("received", "1.000000005") + "," +
			entry("received", "1.000000005") + "," + entry("sent", "2.00000001") + `,{"kind":"dust","time":"2026-09-22T15:01:00Z"}]}`
		rows := strings.Split(string(must(statement.CSV(t.Context(), []byte(halves), statement.Options{CSVFor: statement.CoinTracker}))), "\r\n09/22/2026 15:01:00,")
		want(t, "amounts cut to 8 decimals, which still add up", rows[1:], "1,SPY,,,,,lost", "1.00000001,SPY,,,,,lost", ",,2.00000001,SPY,,,lost\r\n")
	})
	t.Run("a reorganisation meanwhile", func(t *testing.T) {
		o, once := b.options(wire{}), false
		o.OnProgress = func(p statement.Progress) {
			if p.Phase == "times" && !once {
				once = true
				b.Reorg(1, true)
			}
		}
		wantInconclusive(t, read(o), "replaced block")
	})
}
