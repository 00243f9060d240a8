package devnet

import (
	"context"
	"encoding/binary"
	"math/big"
	"sort"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/trie"
)

const (
	blockGas = 100_000_000

	safeAfter  = 13 * time.Minute
	finalAfter = 15 * time.Minute
)

// A draft is a block in the making. Blocks are made here, not through the
// engine API, which runs each one twice and wants a new second for each.
type draft struct {
	chain    *Chain
	header   *types.Header
	state    *state.StateDB
	evm      *vm.EVM
	gas      *core.GasPool
	txs      []*types.Transaction
	receipts []*types.Receipt
}

func (c *Chain) head() *types.Header { return c.eth.BlockChain().CurrentBlock() }

// next begins the block after the head, at the clock's time.
func (c *Chain) next() *draft {
	return c.draftOn(c.head(), uint64(c.clock().Unix()), c.baseFee)
}

func (c *Chain) draftOn(parent *types.Header, timestamp uint64, baseFee *big.Int) *draft {
	chain := c.eth.BlockChain()
	header := &types.Header{
		ParentHash: parent.Hash(), Number: new(big.Int).Add(parent.Number, common.Big1), Time: max(timestamp, parent.Time),
		GasLimit: blockGas, BaseFee: baseFee, Difficulty: new(big.Int),
		Extra:         binary.AppendUvarint(nil, c.forks), // so that a block made again has another hash
		ExcessBlobGas: new(uint64), BlobGasUsed: new(uint64), ParentBeaconRoot: new(common.Hash),
	}
	db := must(chain.StateAt(parent.Root, parent.Number, parent.Time))
	evm := vm.NewEVM(core.NewEVMBlockContext(header, chain, &header.Coinbase), db, chain.Config(), vm.Config{})
	return &draft{chain: c, header: header, state: db, evm: evm, gas: core.NewGasPool(blockGas)}
}

// include runs a transaction. One that reverts is included; an error is for one that no block could hold.
func (d *draft) include(tx *types.Transaction) (*types.Receipt, error) {
	before, gas := d.state.Snapshot(), d.gas.Snapshot()
	d.state.SetTxContext(tx.Hash(), len(d.txs), uint32(len(d.txs)+1))
	receipt, _, err := core.ApplyTransaction(context.Background(), d.evm, d.gas, d.state, d.header, tx)
	if err != nil {
		d.state.RevertToSnapshot(before)
		d.gas.Set(gas)
		return nil, err
	}
	d.txs, d.receipts = append(d.txs, tx), append(d.receipts, receipt)
	return receipt, nil
}

// store writes the block and its state, without making it the head.
func (d *draft) store() *types.Block {
	chain, db := d.chain.eth.BlockChain(), d.chain.eth.ChainDb()
	d.header.GasUsed = d.gas.Used()
	d.header.Root = must(d.state.Commit(chain.Config().Rules(d.header.Number, true, d.header.Time), d.header.Number.Uint64()))
	check(chain.TrieDB().Commit(d.header.Root, false))
	body := &types.Body{Transactions: d.txs, Withdrawals: []*types.Withdrawal{}}
	block := types.NewBlock(d.header, body, d.receipts, trie.NewStackTrie(nil))
	rawdb.WriteBlock(db, block)
	rawdb.WriteReceipts(db, block.Hash(), block.NumberU64(), d.receipts)
	return block
}

func (d *draft) mine() { d.chain.adopt(d.store()) }

func (c *Chain) adopt(block *types.Block) {
	chain := c.eth.BlockChain()
	must(chain.SetCanonical(block))
	chain.SetSafe(c.lastOlderThan(safeAfter))
	chain.SetFinalized(c.lastOlderThan(finalAfter))
	// Or go-ethereum would move those blocks to its freezer, out of Reorg's reach.
	rawdb.WriteFinalizedBlockHash(c.eth.ChainDb(), common.Hash{})
}

func (c *Chain) lastOlderThan(age time.Duration) *types.Header {
	chain, head := c.eth.BlockChain(), c.head()
	younger := sort.Search(int(head.Number.Int64()), func(n int) bool {
		return chain.GetHeaderByNumber(uint64(n)).Time+uint64(age.Seconds()) > head.Time
	})
	return chain.GetHeaderByNumber(uint64(max(younger-1, 0)))
}

// Height is the number of the newest block.
func (c *Chain) Height() uint64 { return c.head().Number.Uint64() }

// Mine makes n empty blocks at the clock's time.
func (c *Chain) Mine(n int) {
	c.locked(func() {
		for range n {
			c.next().mine()
		}
	})
}

// Reorg replaces the newest depth blocks with depth+1 others. What the market
// and the levers did happens again, one block later. So do other transactions if
// keep is set; if not, they are gone for good.
func (c *Chain) Reorg(depth int, keep bool) {
	c.locked(func() {
		chain, height := c.eth.BlockChain(), c.Height()
		c.forks++
		// Block 1 holds the contracts, which no transaction would bring back.
		fork := chain.GetHeaderByNumber(uint64(max(int(height)-depth, 1)))
		tip := c.draftOn(fork, fork.Time, fork.BaseFee).store()
		for n := fork.Number.Uint64() + 1; n <= height; n++ {
			old := chain.GetBlockByNumber(n)
			d := c.draftOn(tip.Header(), old.Time(), old.BaseFee())
			for _, tx := range old.Transactions() {
				if keep || c.sender(tx) == common.Address(AddressOf(world)) {
					must(d.include(tx))
				}
			}
			tip = d.store()
		}
		c.adopt(tip)
		// go-ethereum's pool has taken back what was dropped, and would show it as pending.
		check(c.eth.TxPool().Sync())
		c.eth.TxPool().Clear()
	})
}

func (c *Chain) sender(tx *types.Transaction) common.Address { return must(types.Sender(c.signer, tx)) }
