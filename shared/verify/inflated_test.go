package verify_test

import (
	"bytes"
	"math/big"
	"slices"
	"testing"
	"time"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// Each history bends its return with prices or blocks of the operator's choosing, and replays properly under rules 1.
func TestReturnsBentByPricesAndBlocks(t *testing.T) {
	for name, trick := range map[string]func(*agent, devnet.Asset){
		"valued in the owner's pool": func(a *agent, asset devnet.Asset) {
			pool := a.chain.OpenPool(asset.Symbol, 10_000, 10*a.chain.Price(asset.Symbol), 1000)
			a.remandate(func(m *record.Mandate) {
				m.Assets = slices.Clone(m.Assets)
				m.Assets[0].Pool, m.Assets[0].FeeTier = pool, 10_000
			})
			a.chain.Advance(time.Hour)
			a.lookAfterDeposit()
		},
		"a gift that comes as a fill": func(a *agent, asset devnet.Asset) {
			a.chain.OpenPool(asset.Symbol, 10_000, a.chain.Price(asset.Symbol)/10, 100_000)
			list := func(fee int64) {
				must(a.chain.Send(owner, a.desk, contracts.Pack("list", asset.Token, asset.Feed, big.NewInt(fee))))
			}
			list(10_000)
			a.send(owner, a.desk, a.buyCall(100, otherHash), otherHash)
			list(asset.FeeTier)
			a.lookAfterDeposit()
		},
		"the best block under today's date": func(a *agent, _ devnet.Asset) {
			a.chain.Mint(a.chain.USDG, a.desk, devnet.Dollars(1))
			peak, then := a.chain.Height(), a.now()
			a.move(0.4)
			a.chain.Advance(time.Hour)
			a.decideAt(peak, a.now()-then, "DECLINE")
		},
		"an average of ten times the price": func(a *agent, asset devnet.Asset) {
			// The mean tick over half an hour, moved by the logarithm of ten.
			shift := big.NewInt(23_027 * 1800 * int64(bytes.Compare(a.chain.USDG[:], asset.Token[:])))
			average := evm.NewCall(asset.Pool, "observe(uint32[])", evm.UintWord(32), evm.UintWord(2), evm.UintWord(uint64((30 * base.Minute).Unix())), evm.UintWord(0))
			a.misstate(average, 4, func(n *big.Int) { n.Add(n, shift).Mod(n, new(big.Int).Lsh(big.NewInt(1), 256)) })
			a.lookAfterDeposit()
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, knownChain(t))
			a.rules = 1
			a.trade()
			a.trade()
			a.lookAfterDeposit()
			trick(a, a.chain.Assets[0])
			a.seal()
			expect(t, a.auditWithoutState(t, nil), "verdict", "verified", "caveat.return_differs", true)
		})
	}
}
