// Package devnet is a local chain for the demo and the tests: go-ethereum in
// this process, with Uniswap v3's own contracts, stand-ins for USDG, stock
// tokens, feeds, a vault and Multicall3, and a seeded market.
//
// Like an Arbitrum chain it has one sequencer, which mines each transaction as
// it arrives, and blocks may share a timestamp. Unlike one it keeps all old
// state, and its clock stands still until it is advanced or told to follow the
// wall clock.
//
// The levers return no errors. Only a mistake in the calling program, such as an
// unknown symbol, can make one fail, and then it panics. After Close they do nothing.
package devnet

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth"
	"github.com/ethereum/go-ethereum/eth/ethconfig"
	"github.com/ethereum/go-ethereum/node"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/shared/base"
)

// Options shape a chain. The zero value is a working one.
type Options struct {
	ChainID uint64    // 31337 unless set
	Listen  string    // a free port on 127.0.0.1 unless set
	Start   time.Time // where the clock stands; now unless set. The pools are four days older.
	Assets  int       // stock tokens, 4 to 16; 4 unless set
	// Mimic puts every contract at another chain's address, and takes its assets.
	Mimic *Contracts

	Seed       uint64
	Volatility float64 // 1 unless set, which is about 1.3% a day
	// Still keeps prices where the levers put them, and feeds fresh at all hours.
	Still        bool
	Depth        int64  // whole USDG in each pool; 5,000,000 unless set
	Observations uint16 // kept by each pool's oracle; 8,192 unless set
}

// Contracts are the addresses on a chain.
type Contracts struct {
	USDG, Factory, Router, Quoter, Multicall, Vault, EthUsdFeed base.Address

	Assets []Asset
}

// An Asset is a stock token with its pool and its feed.
type Asset struct {
	Symbol            string
	Token, Pool, Feed base.Address
	FeeTier           int64
}

// A Chain is a running local chain. Its methods may be called from any goroutine.
type Chain struct {
	Contracts
	ID  uint64
	URL string // of its JSON-RPC endpoint

	node    *node.Node
	eth     *eth.Ethereum
	rpc     *rpc.Server
	http    *http.Server
	signer  types.Signer
	uniswap map[string]*artefact
	closing chan struct{}

	mu      sync.Mutex // held while blocks are made, and over all below
	closed  bool
	now     time.Time
	follows bool // the wall clock
	baseFee *big.Int
	forks   uint64
	intake  Intake
	held    []*types.Transaction
	market  *market
}

// history is how long before Options.Start the pools open: enough for a 3-day average.
const history = 4 * 24 * time.Hour

// Start runs a chain until Close. The first start on a machine fetches Uniswap's contracts with npm.
func Start(ctx context.Context, o Options) (*Chain, error) {
	if o.Assets = cmp.Or(o.Assets, 4); o.Assets < 4 || o.Assets > len(stocks) {
		return nil, fmt.Errorf("the local chain has 4 to %d assets, not %d", len(stocks), o.Assets)
	}
	if o.Start.IsZero() {
		o.Start = clock.Time()
	}
	uniswap, err := loadUniswap(ctx)
	if err != nil {
		return nil, err
	}
	c := &Chain{
		Contracts: layout(o),
		ID:        cmp.Or(o.ChainID, 31337),
		uniswap:   uniswap,
		closing:   make(chan struct{}),
		now:       o.Start.Add(-history).UTC(),
		baseFee:   big.NewInt(20_000_000),
	}
	c.signer = types.LatestSignerForChainID(new(big.Int).SetUint64(c.ID))
	if err := c.startNode(); err != nil {
		return nil, fmt.Errorf("starting go-ethereum: %w", err)
	}
	c.market = newMarket(o, c.Contracts)
	c.install(o)
	c.advance(o.Start.Add(-6*time.Hour), 6*time.Hour)
	c.advance(o.Start, time.Hour)
	if err := c.serve(cmp.Or(o.Listen, "127.0.0.1:0")); err != nil {
		return nil, errors.Join(err, c.node.Close())
	}
	return c, nil
}

// startNode starts go-ethereum for its database and its RPC methods. It has no
// folder, no peers and no socket, and blocks come only from this package.
func (c *Chain) startNode() (err error) {
	c.node, err = node.New(&node.Config{P2P: p2p.Config{NoDiscovery: true, NoDial: true}})
	if err != nil {
		return err
	}
	zero, always := new(big.Int), new(uint64)
	config := ethconfig.Defaults
	config.Genesis = &core.Genesis{
		Config: &params.ChainConfig{
			ChainID: c.signer.ChainID(), HomesteadBlock: zero, EIP150Block: zero, EIP155Block: zero, EIP158Block: zero,
			ByzantiumBlock: zero, ConstantinopleBlock: zero, PetersburgBlock: zero, IstanbulBlock: zero,
			BerlinBlock: zero, LondonBlock: zero, TerminalTotalDifficulty: zero, ShanghaiTime: always, CancunTime: always,
			BlobScheduleConfig: &params.BlobScheduleConfig{Cancun: params.DefaultCancunBlobConfig},
		},
		Timestamp: uint64(c.now.Unix()), GasLimit: blockGas, BaseFee: c.baseFee, Difficulty: zero,
		Alloc: types.GenesisAlloc{crypto.PubkeyToAddress(world.PublicKey): {Balance: new(big.Int).Lsh(big.NewInt(1), 128)}},
	}
	config.SyncMode = ethconfig.FullSync
	config.StateScheme, config.NoPruning = rawdb.HashScheme, true
	config.TrieCleanCache, config.TrieDirtyCache, config.SnapshotCache = 0, 0, 0
	config.TransactionHistory, config.LogNoHistory = 0, true
	config.RPCEVMTimeout = 0
	config.TxPool.NoLocals = true
	if c.eth, err = eth.New(c.node, &config); err == nil {
		err = c.node.Start()
	}
	if err != nil {
		return errors.Join(err, c.node.Close())
	}
	return nil
}

// Close stops the chain and forgets it.
func (c *Chain) Close() (err error) {
	c.locked(func() {
		c.closed = true
		close(c.closing)
		err = c.http.Close()
		c.rpc.Stop()
		err = errors.Join(err, c.node.Close())
	})
	return err
}

// locked runs a lever, unless the chain is closed.
func (c *Chain) locked(lever func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		lever()
	}
}

// Key is the key that a name always has here. Anyone can derive it: it must never hold real money.
func Key(name string) *ecdsa.PrivateKey {
	return must(crypto.ToECDSA(crypto.Keccak256([]byte("sealbook devnet key " + name))))
}

// AddressOf is a key's address.
func AddressOf(key *ecdsa.PrivateKey) base.Address {
	return base.Address(crypto.PubkeyToAddress(key.PublicKey))
}

// world signs for the market and the levers.
var world = Key("the world")

func check(err error) {
	if err != nil {
		panic(fmt.Errorf("devnet: %w", err))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
