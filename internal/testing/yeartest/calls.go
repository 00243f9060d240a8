package yeartest

import (
	"math"
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// functions are the signatures that the chain answers, by selector.
var functions = func() map[[4]byte]string {
	all := map[[4]byte]string{}
	for _, signature := range []string{
		"seq()", "head()", "owner()", "operator()", "paused()", "usdg()", "router()", "vault()", "tokens()", "listing(address)",
		"perActionCap()", "dailyCap()", "spentToday()", "balanceOf(address)", "oraclePaused()", "convertToAssets(uint256)",
		"latestRoundData()", "getRoundData(uint80)", "slot0()", "liquidity()", "observe(uint32[])",
		"quoteExactInputSingle((address,address,uint256,uint24,uint160))", "aggregate3((address,bool,bytes)[])",
	} {
		all[[4]byte(evm.NewCall(Desk, signature).Data)] = signature
	}
	return all
}()

func (c *Chain) answerAll(calls []evm.Call) (replies []evm.Reply) {
	for _, call := range calls {
		data := c.answer(call)
		replies = append(replies, evm.Reply{OK: data != nil, Data: data})
	}
	return replies
}

// answer is what a call gives at the newest block, or nil if it reverts.
func (c *Chain) answer(call evm.Call) []byte {
	args := evm.Reply{OK: true, Data: call.Data[4:]}
	i := slices.IndexFunc(feeds, func(a evm.Asset) bool {
		return call.To == a.Pool || call.To == a.Feed || args.Address(0) == a.Token || args.Address(1) == a.Token
	})
	switch function := functions[[4]byte(call.Data)]; function {
	case "seq()":
		return words(len(c.actions))
	case "head()":
		return words(c.deskHead)
	case "owner()":
		return words(owner)
	case "operator()":
		return words(operator)
	case "usdg()":
		return words(known.USDG)
	case "router()":
		return words(known.Router)
	case "vault()":
		return words(known.Vault)
	case "paused()", "oraclePaused()", "spentToday()":
		return words(0)
	case "perActionCap()":
		return words(tradeUSDG * 1_000_000)
	case "dailyCap()":
		return words(int64(1e12))
	case "tokens()":
		return words(32, 4, assets[0].Token, assets[1].Token, assets[2].Token, assets[3].Token)
	case "listing(address)":
		if i < 0 || i >= len(assets) {
			return words(0, 0, 0, 0)
		}
		return words(assets[i].Pool, assets[i].Feed, assets[i].FeeTier, 1)
	case "balanceOf(address)":
		return words(c.balance(call.To))
	case "convertToAssets(uint256)":
		return words(whole(float(args.Uint(0)) / 1e12 * sharePrice(c.head)))
	case "aggregate3((address,bool,bytes)[])":
		return c.aggregate(args)
	default:
		return c.answerMarket(function, i, args)
	}
}

func (c *Chain) answerMarket(function string, i int, args evm.Reply) []byte {
	if i < 0 {
		return nil
	}
	switch function {
	case "latestRoundData()":
		return c.round(i, uint64(c.roundsBy()))
	case "getRoundData(uint80)":
		return c.round(i, args.Uint(0).Uint64())
	case "slot0()":
		return words(sqrtPrice(i, c.head))
	case "liquidity()":
		return words(whole(1e20))
	case "observe(uint32[])":
		from, to := args.Uint(2).Int64(), args.Uint(3).Int64()
		tick := math.Log(ratio(i, price(i, timeOf(c.head)-base.Time(to)*base.Second))) / math.Log(1.0001)
		return words(0, 0, 0, 0, int64(tick)*(from-to), 0, 0, 0)
	case "quoteExactInputSingle((address,address,uint256,uint24,uint160))":
		return words(c.quote(i, args.Address(0) == known.USDG, args.Uint(2)))
	}
	return nil
}

func (c *Chain) round(i int, n uint64) []byte {
	id := new(big.Int).SetUint64(n)
	if id.SetBit(id, 64, 1); n == 0 || n > uint64(c.roundsBy()) {
		return words(id, 0, 0, 0, id)
	}
	at := c.rounds[n-1]
	return words(id, whole(price(i, at)*1e8), at.Unix(), at.Unix(), id)
}

// aggregate is Multicall3. Past about a hundred calls it runs out of gas.
func (c *Chain) aggregate(args evm.Reply) []byte {
	const most = 110
	count := int(args.Uint(1).Int64())
	if count > most {
		return nil
	}
	var offsets, tuples []byte
	for n := range count {
		at := 2 + int(args.Uint(2+n).Int64())/32
		data := c.answer(evm.Call{To: args.Address(at), Data: args.Data[32*(at+4):][:args.Uint(at+3).Int64()]})
		offsets = append(offsets, words(32*count+len(tuples))...)
		tuples = append(append(tuples, words(min(len(data), 1), 64, len(data))...), data...)
	}
	return slices.Concat(words(32, count), offsets, tuples)
}
