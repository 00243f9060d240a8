// Package yeartest simulates one desk on Robinhood Chain over more blocks than a
// real EVM could make in a test, and serves it behind the public RPC's limits.
// It runs no contract: it writes the logs and gives the answers that they would.
package yeartest

import (
	"bytes"
	"math"
	"math/big"
	"sort"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm/runtime"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rules"
)

// Year is how many blocks the chain makes in a year, at ten a second.
const Year = 315_360_000

const (
	blocksPerSecond = 10
	// Strangers swap in each pool, and pay into the vault, once in so many blocks.
	swapEvery, vaultEvery = 600, 3000
	// A feed answers 20 times in a session, which is as often as a real one does.
	roundEvery = 20 * base.Minute
	poolFee    = 0.0005
)

var (
	known           = evm.KnownChain(evm.RobinhoodChainID)
	assets          = known.Assets[:4]
	genesis         = base.Date(2026, 7, 1)
	owner, operator = base.Address{0xaa}, base.Address{0xbb}
	// Desk is the simulated desk's address.
	Desk = base.Address{0xde, 19: 0x5c}
)

var deskCode = sync.OnceValue(func() []byte {
	code, _, _, err := runtime.Create(contracts.Deploy(contracts.Setup{Owner: owner}), nil)
	if err != nil {
		panic(err)
	}
	return code
})

// A Chain is the desk's history. It does not change once it is made.
type Chain struct {
	head     uint64
	logs     map[base.Address][]evm.Log
	txs      map[base.Hash]transaction
	hashes   map[uint64]base.Hash // of the blocks with an action
	rounds   []base.Time          // at which every feed answered
	balances map[base.Address]*big.Int
	actions  []evm.Event
	deskHead base.Hash
	logIndex uint64
}

type transaction struct {
	block    uint64
	from, to base.Address
}

func newChain(before, blocks uint64) *Chain {
	c := &Chain{head: before + 1, logs: map[base.Address][]evm.Log{}, txs: map[base.Hash]transaction{}, balances: map[base.Address]*big.Int{}}
	c.hashes = map[uint64]base.Hash{}
	for t := genesis - 7*base.Day + 10*base.Minute; t <= timeOf(blocks); t += roundEvery {
		if rules.Session(t) == "regular" {
			c.rounds = append(c.rounds, t)
		}
	}
	tx := c.send(owner, base.Address{})
	c.emit(tx, Desk, []base.Hash{desk.OperatorSet.Topic(), evm.AddressWord(operator)})
	for _, a := range assets {
		c.emit(tx, Desk, []base.Hash{desk.Listed.Topic(), evm.AddressWord(a.Token)}, a.Pool, a.Feed, a.FeeTier)
	}
	return c
}

func timeOf(block uint64) base.Time { return genesis + base.Time(block/blocksPerSecond)*base.Second }

// headerOf is a block's header in RLP, as long as a real one and as hard to compress.
func headerOf(block uint64) []byte {
	noise := func(n byte) common.Hash { return common.Hash(base.Keccak(words(int(block), int(n)))) }
	header, err := rlp.EncodeToBytes(&types.Header{
		ParentHash: noise(0), UncleHash: types.EmptyUncleHash, Root: noise(1), TxHash: noise(2), ReceiptHash: noise(3),
		Difficulty: big.NewInt(1), Number: new(big.Int).SetUint64(block), GasLimit: 1 << 50, GasUsed: 200_000,
		Time: uint64(timeOf(block).Unix()), Extra: noise(4).Bytes(), MixDigest: noise(5), BaseFee: big.NewInt(20_000_000),
	})
	if err != nil {
		panic(err)
	}
	return header
}

// hashOf is the hash of a block's header where the desk acts, and elsewhere one that is quicker to make.
func (c *Chain) hashOf(block uint64) base.Hash {
	if hash, acted := c.hashes[block]; acted {
		return hash
	}
	return base.Keccak(words(int(block)))
}

// price is what asset i truly costs at a time: a slow wave about 100 USDG.
func price(i int, t base.Time) float64 {
	return 100 * (1 + 0.08*math.Sin(float64(t-genesis)/float64(20*base.Day)+float64(i)))
}

// poolPrice is the price that the last swap up to a block left.
func poolPrice(i int, block uint64) float64 { return price(i, timeOf(block-block%swapEvery)) }

// ratio is a price as a pool states it: of its second token in its first, in their smallest units.
func ratio(i int, price float64) float64 {
	if bytes.Compare(known.USDG[:], assets[i].Token[:]) < 0 {
		return 1e12 / price
	}
	return price / 1e12
}

func sqrtPrice(i int, block uint64) *big.Int {
	return whole(math.Ldexp(math.Sqrt(ratio(i, poolPrice(i, block))), 96))
}

// sharePrice rises by 4% a year.
func sharePrice(block uint64) float64 { return 1 + 0.04*float64(block)/Year }

func whole(x float64) *big.Int {
	n, _ := big.NewFloat(x).Int(nil)
	return n
}

func float(n *big.Int) float64 {
	x, _ := n.Float64()
	return x
}

func (c *Chain) quote(i int, buy bool, in *big.Int) *big.Int {
	if buy {
		return whole(float(in) * 1e12 / poolPrice(i, c.head) * (1 - poolFee))
	}
	return whole(float(in) / 1e12 * poolPrice(i, c.head) * (1 - poolFee))
}

// roundsBy is how many rounds each feed has had by the newest block.
func (c *Chain) roundsBy() int {
	return sort.Search(len(c.rounds), func(i int) bool { return c.rounds[i] > timeOf(c.head) })
}

func (c *Chain) balance(token base.Address) *big.Int {
	if held := c.balances[token]; held != nil {
		return held
	}
	return new(big.Int)
}

// words encodes values as a log's data or a call's reply.
func words(values ...any) (data []byte) {
	for _, value := range values {
		var word base.Hash
		switch v := value.(type) {
		case int64:
			word = base.Hash(words(big.NewInt(v)))
		case *big.Int:
			new(big.Int).Mod(v, new(big.Int).Lsh(big.NewInt(1), 256)).FillBytes(word[:])
		case int:
			word = evm.UintWord(uint64(v))
		case base.Address:
			word = evm.AddressWord(v)
		case base.Hash:
			word = v
		}
		data = append(data, word[:]...)
	}
	return data
}

// send starts a transaction in a block of its own.
func (c *Chain) send(from, to base.Address) base.Hash {
	c.head, c.logIndex = c.head+1, 0
	tx := base.Keccak([]byte("transaction"), words(int(c.head)))
	c.txs[tx] = transaction{c.head, from, to}
	return tx
}

func (c *Chain) emit(tx base.Hash, address base.Address, topics []base.Hash, values ...any) {
	c.logIndex++
	c.logs[address] = append(c.logs[address], evm.Log{Address: address, Topics: topics, Data: words(values...), TxHash: tx, BlockNumber: c.head, Index: c.logIndex})
}

func topic(signature string) base.Hash { return base.Keccak([]byte(signature)) }

var (
	transferTopic = topic("Transfer(address,address,uint256)")
	swapTopic     = topic("Swap(address,address,int256,int256,uint160,uint128,int24)")
	depositTopic  = topic("Deposit(address,address,uint256,uint256)")
)

func (c *Chain) transfer(tx base.Hash, token, from, to base.Address, amount *big.Int) {
	c.emit(tx, token, []base.Hash{transferTopic, evm.AddressWord(from), evm.AddressWord(to)}, amount)
	if from == Desk {
		amount = new(big.Int).Neg(amount)
	}
	c.balances[token] = new(big.Int).Add(c.balance(token), amount)
}

// flow pays so many whole USDG in, or takes them out if negative.
func (c *Chain) flow(usdg int64) {
	amount := big.NewInt(max(usdg, -usdg) * 1e6)
	if usdg > 0 {
		c.transfer(c.send(owner, known.USDG), known.USDG, owner, Desk, amount)
		return
	}
	c.withdraw(known.USDG, amount)
}

func (c *Chain) withdraw(token base.Address, amount *big.Int) {
	tx := c.send(owner, Desk)
	c.transfer(tx, token, Desk, owner, amount)
	c.emit(tx, Desk, []base.Hash{desk.Withdrawn.Topic(), evm.AddressWord(token)}, amount)
}

func (c *Chain) act(tx base.Hash, kind evm.EventKind, token base.Address, hash base.Hash, values ...any) {
	seq := uint64(len(c.actions) + 1)
	c.hashes[c.head] = base.Keccak(headerOf(c.head))
	topics := []base.Hash{kind.Topic(), evm.UintWord(seq)}
	if !token.IsZero() {
		topics = append(topics, evm.AddressWord(token))
	}
	c.emit(tx, Desk, append(topics, hash), values...)
	c.actions = append(c.actions, evm.DeskEvents(Desk, c.logs[Desk][len(c.logs[Desk])-1:])...)
	c.deskHead = evm.NextHead(c.deskHead, seq, hash)
}

// trade has the operator trade asset i in its pool.
func (c *Chain) trade(i int, buy bool, in *big.Int, hash base.Hash) {
	a, out := assets[i], c.quote(i, buy, in)
	tx := c.send(operator, Desk)
	feed := whole(price(i, c.rounds[c.roundsBy()-1]) * 1e8)
	if buy {
		c.transfer(tx, a.Token, a.Pool, Desk, out)
		c.transfer(tx, known.USDG, Desk, a.Pool, in)
		c.act(tx, evm.Bought, a.Token, hash, in, out, feed)
		return
	}
	c.transfer(tx, known.USDG, a.Pool, Desk, out)
	c.transfer(tx, a.Token, Desk, a.Pool, in)
	c.act(tx, evm.Sold, a.Token, hash, in, out, feed, out)
}

// sweep has the owner put so many whole USDG into the vault.
func (c *Chain) sweep(usdg int64) {
	tx, in := c.send(owner, Desk), big.NewInt(usdg*1e6)
	shares := whole(float(in) * 1e12 / sharePrice(c.head))
	c.transfer(tx, known.USDG, Desk, known.Vault, in)
	c.transfer(tx, known.Vault, base.Address{}, Desk, shares)
	c.act(tx, evm.Swept, base.Address{}, desk.HandHash(c.head), in, shares)
}

// withdrawShares has the owner take a tenth of the vault's shares out.
func (c *Chain) withdrawShares() {
	c.withdraw(known.Vault, new(big.Int).Quo(c.balance(known.Vault), big.NewInt(10)))
}

// Value is what the desk is worth in whole USDG, at the feeds' newest answers.
func (c *Chain) Value() float64 {
	value := float(c.balance(known.USDG))/1e6 + float(c.balance(known.Vault))/1e18*sharePrice(c.head)
	for i, a := range assets {
		value += float(c.balance(a.Token)) / 1e18 * price(i, c.rounds[c.roundsBy()-1])
	}
	return value
}
