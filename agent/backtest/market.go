package backtest

import (
	"context"
	"encoding/binary"
	"math/big"

	"github.com/sealbook/sealbook/agent/loop"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

func selector(signature string) [4]byte { return [4]byte(evm.NewCall(base.Address{}, signature).Data) }

// The calls that the market answers. Any other reverts, which a paper desk takes for "not paused" or "not known".
var (
	latestRoundData = selector("latestRoundData()")
	observe         = selector("observe(uint32[])")
	liquidity       = selector("liquidity()")
	slot0           = selector("slot0()")
	quoteExactInput = selector("quoteExactInputSingle((address,address,uint256,uint24,uint160))")
)

// A market is the chain at one past time. It implements [loop.Market] by answering the rules' own calls.
type market struct {
	mandate *record.Mandate
	pools   []*pool // in the mandate's order
	time    base.Time
	moved   bool // whether a feed has answered since the time before
}

func newMarket(mandate *record.Mandate, histories []*history) *market {
	m := &market{mandate: mandate}
	for i, a := range mandate.Assets {
		m.pools = append(m.pools, newPool(a, mandate.USDG, histories[i]))
	}
	return m
}

func (m *market) moveTo(t base.Time) {
	m.time, m.moved = t, false
	for _, p := range m.pools {
		m.moved = p.moveTo(t) || m.moved
	}
}

func (m *market) now() base.Time { return m.time }

func (m *market) Time(context.Context) (base.Time, error) { return m.time, nil }

func (m *market) Actions(context.Context, uint64) ([]evm.Event, error) { return nil, nil }

func (m *market) Read(ctx context.Context, mandate *record.Mandate, last *rules.Decision) (loop.View, error) {
	// The rules ask of a block only that its number never goes back.
	block := evm.Header{Number: uint64(m.time.Unix()), Time: m.time}
	reading := rules.Reading{Mandate: mandate, Block: block, Last: last}
	replies, _ := m.Quote(ctx, reading.Calls())
	read, err := reading.Market(replies)
	return loop.View{Market: read, Time: m.time}, err
}

func (m *market) Quote(_ context.Context, calls []evm.Call) ([]evm.Reply, error) {
	replies := make([]evm.Reply, len(calls))
	for i, call := range calls {
		for _, p := range m.pools {
			if data := m.answer(p, call); data != nil {
				replies[i] = evm.Reply{OK: true, Data: data}
				break
			}
		}
	}
	return replies, nil
}

// answer gives nil for a call that is not about this pool, or that reverts.
func (m *market) answer(p *pool, call evm.Call) []byte {
	function, args := [4]byte(call.Data), evm.Reply{OK: true, Data: call.Data[4:]}
	switch {
	case function == latestRoundData && call.To == p.Feed:
		data := make([]byte, 5*32)
		p.latest().price.FillBytes(data[32:64])
		putInt(data, 3, p.latest().at.Unix())
		return data
	case function == observe && call.To == p.Pool:
		return m.observe(p, args)
	case function == liquidity && call.To == p.Pool:
		return word(p.liquidity)
	case function == slot0 && call.To == p.Pool:
		return word(p.latest().sqrtPrice)
	case function == quoteExactInput && (args.Address(0) == p.Token || args.Address(1) == p.Token):
		return word(p.quote(args.Address(1) == p.Token, args.Uint(2)))
	}
	return nil
}

// observe answers for two ages in seconds: two offsets, then each list's length and two items.
func (m *market) observe(p *pool, args evm.Reply) []byte {
	data := make([]byte, 8*32)
	for i := range 2 {
		age := args.Word(2 + i)
		cumulative, known := p.cumulativeAt(m.time - base.Time(binary.BigEndian.Uint32(age[28:]))*base.Second)
		if !known {
			return nil
		}
		putInt(data, 3+i, cumulative)
	}
	return data
}

func word(n *big.Int) []byte { return n.FillBytes(make([]byte, 32)) }

// putInt sets one word of a reply to a signed number.
func putInt(data []byte, index int, n int64) {
	for _, part := range [...]int{0, 8, 16} {
		binary.BigEndian.PutUint64(data[32*index+part:], uint64(n>>63))
	}
	binary.BigEndian.PutUint64(data[32*index+24:], uint64(n))
}
