package contracts_test

import (
	"crypto/ecdsa"
	"encoding/json"
	"errors"
	"math/big"
	"os"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

var (
	owner, operator, stranger = devnet.Key("owner"), devnet.Key("operator"), devnet.Key("stranger")

	addr, usd = devnet.AddressOf, devnet.Dollars
	zero      = new(big.Int)
	never     = big.NewInt(1 << 40)
)

func plus(n *big.Int, d int64) *big.Int { return new(big.Int).Add(n, big.NewInt(d)) }

// A rig is a Desk with 10,000 USDG and caps of 100 and 250, on a chain whose prices stand still.
type rig struct {
	*devnet.Chain
	t      *testing.T
	desk   base.Address
	spy    base.Address
	hashes uint64
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, Chain: devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Still: true})}
	r.desk, r.spy = r.DeployDesk(r.Setup(addr(owner), addr(operator), usd(100), usd(250))), r.Asset("SPY").Token
	r.Mint(r.USDG, r.desk, usd(10_000))
	r.Fund(addr(stranger))
	return r
}

func (r *rig) fresh() base.Hash {
	r.hashes++
	return evm.UintWord(r.hashes)
}

func (r *rig) buy(token base.Address, usdg *big.Int) []byte {
	return contracts.Pack("buy", token, usdg, zero, never, r.fresh())
}

func (r *rig) sell(token base.Address, amount *big.Int) []byte {
	return contracts.Pack("sell", token, amount, zero, never, r.fresh())
}

// ok sends a call that must succeed, and gives the action that it made, if any.
func (r *rig) ok(key *ecdsa.PrivateKey, data []byte) evm.Event {
	r.t.Helper()
	receipt, err := r.Send(key, r.desk, data)
	if err != nil {
		r.t.Fatal(err)
	}
	return append(r.actions(receipt), evm.Event{})[0]
}

func (r *rig) refused(reason string, key *ecdsa.PrivateKey, data []byte) {
	r.t.Helper()
	if _, err := r.Send(key, r.desk, data); !errors.Is(err, devnet.Revert(reason)) {
		r.t.Fatalf("got %v, want %s", err, reason)
	}
}

// actions reads a receipt as the verifier does.
func (r *rig) actions(receipt *types.Receipt) []evm.Event {
	return evm.DeskEvents(r.desk, logsOf(receipt))
}

func logsOf(receipt *types.Receipt) (logs []evm.Log) {
	for _, l := range receipt.Logs {
		log := evm.Log{Address: base.Address(l.Address), Data: l.Data}
		for _, topic := range l.Topics {
			log.Topics = append(log.Topics, base.Hash(topic))
		}
		logs = append(logs, log)
	}
	return logs
}

func (r *rig) read(call evm.Call) evm.Reply {
	r.t.Helper()
	out, err := r.Call(addr(stranger), call.To, call.Data)
	if err != nil {
		r.t.Fatal(err)
	}
	return evm.Reply{OK: true, Data: out}
}

func (r *rig) view(function string, args ...any) evm.Reply {
	r.t.Helper()
	return r.read(evm.Call{To: r.desk, Data: contracts.Pack(function, args...)})
}

func (r *rig) equal(what string, got, want *big.Int) {
	r.t.Helper()
	if got.Cmp(want) != 0 {
		r.t.Fatalf("%s is %s, want %s", what, got, want)
	}
}

// A helper is a contract other than the Desk, deployed by the stranger.
type helper struct {
	*rig
	at  base.Address
	abi abi.ABI
}

func (r *rig) deploy(file, name string, args ...any) helper {
	r.t.Helper()
	var all map[string]struct {
		ABI      abi.ABI
		Bytecode hexutil.Bytes
	}
	text, err := os.ReadFile(file)
	if err := errors.Join(err, json.Unmarshal(text, &all)); err != nil {
		r.t.Fatal(err)
	}
	h := helper{rig: r, abi: all[name].ABI}
	receipt, err := r.Send(stranger, base.Address{}, slices.Concat(all[name].Bytecode, h.pack("", args...)))
	if err != nil {
		r.t.Fatal(err)
	}
	h.at = base.Address(receipt.ContractAddress)
	return h
}

func (h helper) pack(function string, args ...any) []byte {
	h.t.Helper()
	data, err := h.abi.Pack(function, args...)
	if err != nil {
		h.t.Fatal(err)
	}
	return data
}

func (h helper) do(function string, args ...any) {
	h.t.Helper()
	if _, err := h.Send(stranger, h.at, h.pack(function, args...)); err != nil {
		h.t.Fatal(err)
	}
}

const standIns = "../internal/tools/devnet/StandIns.artefact.json"

// Hostile.sol's tricks.
const (
	honest uint8 = iota
	skim
	vanish
	overcharge
	refuse
	callBack
)

// listHostile lists a hostile token, with a pool and a feed that price it at 100 USDG.
func (r *rig) listHostile() (token, feed helper) {
	token, feed = r.deploy("testdata/Hostile.artefact.json", "Hostile"), r.deploy(standIns, "Feed")
	pair := []base.Hash{evm.AddressWord(r.USDG), evm.AddressWord(token.at), evm.UintWord(500)}
	if _, err := r.Send(stranger, r.Factory, evm.NewCall(r.Factory, "createPool(address,address,uint24)", pair...).Data); err != nil {
		r.t.Fatal(err)
	}
	root := new(big.Int).Lsh(big.NewInt(1), 96)
	if slices.Compare(r.USDG[:], token.at[:]) < 0 {
		root.Mul(root, big.NewInt(1e5))
	} else {
		root.Quo(root, big.NewInt(1e5))
	}
	pool := r.read(evm.NewCall(r.Factory, "getPool(address,address,uint24)", pair...)).Address(0)
	r.deploy(standIns, "Market").do("open", pool, root, big.NewInt(1e18))
	feed.do("set", big.NewInt(100e8), uint64(r.Now().Unix()))
	r.ok(owner, contracts.Pack("list", token.at, feed.at, big.NewInt(500)))
	return token, feed
}
