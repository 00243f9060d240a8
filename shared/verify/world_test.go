package verify_test

import (
	"context"
	"crypto/ecdsa"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

var (
	owner, operator, stranger = devnet.Key("owner"), devnet.Key("operator"), devnet.Key("stranger")
	otherHash                 = base.Keccak([]byte("no record"))
	otherDesk                 = base.Address{0xde, 0x5c}
)

const site = "http://127.0.0.1/site/"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startChain(t testing.TB, o devnet.Options) *devnet.Chain {
	o.Start, o.Still = devnettest.Tuesday, true
	chain := devnettest.Start(t, o)
	chain.Fund(devnet.AddressOf(owner), devnet.AddressOf(operator), devnet.AddressOf(stranger))
	return chain
}

// files are a static host in memory.
type files map[string][]byte

func (f files) Fetch(_ context.Context, location string, limit int) ([]byte, error) {
	location, _, _ = strings.Cut(location, "?")
	data, ok := f[location]
	if !ok {
		return nil, archive.ErrMissing
	} else if len(data) > limit {
		return nil, archive.ErrTooLarge
	}
	return data, nil
}

// A history is a desk's records and actions, which need not be honest.
type history struct {
	chain   *devnet.Chain
	desk    base.Address
	records [][]byte
	seals   []archive.Seal
	head    base.Hash
	extra   map[string][]byte // snapshots and mandates, by path
}

func deploy(chain *devnet.Chain, runtime []byte) base.Address {
	return base.Address(must(chain.Send(owner, base.Address{}, program.New().ReturnViaCodeCopy(runtime).Bytes())).ContractAddress)
}

// puppetCode does as its caller says, so that it can tell the lies that a real
// Desk refuses to. Four bytes read the slot of that selector, two words store,
// and anything longer is four topics, of which the last may be zero, and data.
func puppetCode() []byte {
	const read, store, log3 = 0x60, 0x80, 0xa0
	p := program.New()
	jumpIf := func(to int) { p.Push(to).Op(vm.JUMPI) }
	land := func(at int) { p.Append(make([]byte, at-p.Size())).Op(vm.JUMPDEST) }
	word := func(i int) *program.Program { return p.Push(32 * i).Op(vm.CALLDATALOAD) }
	log := func(op vm.OpCode) {
		for i := int(op-vm.LOG0) - 1; i >= 0; i-- {
			word(i)
		}
		p.Push(128).Op(vm.CALLDATASIZE, vm.SUB).Push(128).Op(op, vm.STOP)
	}
	p.Push(4).Op(vm.CALLDATASIZE, vm.EQ)
	jumpIf(read)
	p.Push(64).Op(vm.CALLDATASIZE, vm.EQ)
	jumpIf(store)
	p.Op(vm.CALLDATASIZE, vm.PUSH0, vm.PUSH0, vm.CALLDATACOPY)
	word(3).Op(vm.ISZERO)
	jumpIf(log3)
	log(vm.LOG4)
	land(read)
	word(0).Op(vm.SLOAD, vm.PUSH0, vm.MSTORE).Return(0, 32)
	land(store)
	word(1)
	word(0).Op(vm.SSTORE, vm.STOP)
	land(log3)
	log(vm.LOG3)
	return p.Bytes()
}

func newPuppet(chain *devnet.Chain) *history {
	h := &history{chain: chain, desk: deploy(chain, puppetCode()), extra: map[string][]byte{}}
	h.set("owner()", evm.AddressWord(devnet.AddressOf(owner)))
	h.set("operator()", evm.AddressWord(devnet.AddressOf(operator)))
	return h
}

func (h *history) set(view string, value base.Hash) {
	must(h.chain.Send(owner, h.desk, slices.Concat(evm.NewCall(h.desk, view).Data, make([]byte, 28), value[:])))
}

// An action is an event for a puppet to emit, in whole units.
type action struct {
	kind    evm.EventKind
	token   base.Address
	in, out string
}

var (
	token      = base.Address{0xab, 0xcd}
	checkpoint = action{kind: evm.Checkpoint}
	buy        = action{evm.Bought, token, "25.5", "0.11"}
	sell       = action{evm.Sold, token, "0.25", "55"}
	sweep      = action{kind: evm.Swept, in: "100", out: "99"}
	redeem     = action{kind: evm.Redeemed, in: "99", out: "100"}
)

// log is the puppet's instruction to emit the action.
func (a action) log(seq uint64, hash base.Hash) []byte {
	words := []base.Hash{a.kind.Topic(), evm.UintWord(seq), hash, {}}
	if !a.token.IsZero() {
		words[2], words[3] = evm.AddressWord(a.token), hash
	}
	if a.kind != evm.Checkpoint {
		in, out := a.kind.Decimals()
		words = append(words, bigWord(devnet.Units(a.in, in)), bigWord(devnet.Units(a.out, out)))
	}
	words = append(words, make([]base.Hash, map[evm.EventKind]int{evm.Bought: 1, evm.Sold: 2}[a.kind])...)
	var data []byte
	for _, word := range words {
		data = append(data, word[:]...)
	}
	return data
}

func bigWord(n *big.Int) base.Hash { return base.Hash(n.FillBytes(make([]byte, 32))) }

// act has the puppet make an action.
func (h *history) act(key *ecdsa.PrivateKey, a action, hash base.Hash) {
	h.send(key, h.desk, a.log(uint64(len(h.seals)+1), hash), hash)
	h.set("seq()", evm.UintWord(uint64(len(h.seals))))
	h.set("head()", h.head)
}

// send notes the transaction as the desk's next action.
func (h *history) send(key *ecdsa.PrivateKey, to base.Address, data []byte, hash base.Hash) {
	receipt := must(h.chain.Send(key, to, data))
	seq := int64(len(h.seals) + 1)
	h.head = evm.NextHead(h.head, uint64(seq), hash)
	h.seals = append(h.seals, archive.Seal{
		ChainSeq: seq, DecisionHash: hash, TxHash: base.Hash(receipt.TxHash), BlockNumber: receipt.BlockNumber.Uint64(),
		RecordSeq: int64(slices.IndexFunc(h.records, func(r []byte) bool { return base.Keccak(r) == hash }) + 1),
	})
}

func (h *history) now() base.Time { return base.Time(h.chain.Now().UnixMilli()) }

func (h *history) newest() base.Hash {
	if len(h.records) == 0 {
		return base.Hash{}
	}
	return base.Keccak(h.records[len(h.records)-1])
}

// set gives v with the member at a dotted path replaced.
func set(v canon.Value, path string, value any) canon.Value {
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		value = set(v.Get(key), rest, value)
	}
	return v.With(key, value)
}

// note appends a version 2 record that waits, after applying pairs of a path and a value.
func (h *history) note(edits ...any) base.Hash {
	v := canon.Object("schemaVersion", 2, "kind", "decision", "chainId", h.chain.ID, "desk", h.desk, "seq", len(h.records)+1, "prevHash", h.newest(),
		"chain", canon.Object("seqBefore", len(h.seals), "headBefore", h.head), "decidedAt", h.now(), "mode", "on_its_own", "outcome", "WAITED",
		"wake", canon.Object("scheduledFor", h.now(), "trigger", "tick"), "blockers", []canon.Value{}, "evidence", []canon.Value{})
	for _, key := range []string{"mandate", "valuation", "need", "candidate", "deferral", "serv", "gate", "override", "ask", "preview"} {
		v = v.With(key, nil)
	}
	for i := 0; i < len(edits); i += 2 {
		v = set(v, edits[i].(string), edits[i+1])
	}
	h.records = append(h.records, v.Bytes())
	return h.newest()
}

// claim appends a record that describes an action.
func (h *history) claim(a action, edits ...any) base.Hash {
	return h.note(append([]any{
		"outcome", "ACTED",
		"candidate", canon.Object("id", "c1", "side", a.kind.Side(), "token", token, "symbol", "ABCD", "amountIn", a.in, "amountInUnit", "USDG", "why", "drift"),
		"preview", canon.Object("amountIn", a.in, "expectedOut", a.out, "minOut", a.out, "slippageBps", 0, "deadline", nil),
	}, edits...)...)
}

// noteV0 appends a version 0 record with no prevHash.
func (h *history) noteV0(outcome string) base.Hash {
	h.records = append(h.records, canon.Object("schemaVersion", 0, "kind", "decision", "chainId", h.chain.ID, "desk", h.desk, "seq", len(h.records)+1,
		"createdAt", h.now(), "trigger", "tick", "mode", "live", "outcome", outcome, "evidence", []canon.Value{}).Bytes())
	return h.newest()
}

// ordinary makes eight records: a buy (2), a checkpoint (5), a sale (6) and an unsealed tail.
func (h *history) ordinary() *history {
	h.note()
	h.act(operator, buy, h.claim(buy))
	h.note()
	h.note()
	h.act(operator, checkpoint, h.note())
	h.act(operator, sell, h.claim(sell))
	h.note()
	h.note()
	return h
}

func (h *history) clone() *history {
	twin := *h
	twin.records, twin.seals, twin.extra = slices.Clone(h.records), slices.Clone(h.seals), maps.Clone(h.extra)
	return &twin
}

// edit changes a record in place, and mends nothing.
func (h *history) edit(seq int, path string, value any) {
	h.records[seq-1] = set(must(canon.Parse(h.records[seq-1])), path, value).Bytes()
}

// proof runs from record seq to the one that the newest action seals.
func (h *history) proof(seq int) *archive.Proof {
	seal := h.seals[len(h.seals)-1]
	last := int(seal.RecordSeq)
	if last == 0 {
		last = len(h.records)
	}
	return &archive.Proof{Records: slices.Clone(h.records[seq-1 : last]), Seal: &archive.Transaction{Hash: seal.TxHash, BlockNumber: seal.BlockNumber}}
}

func (h *history) folder() string { return site + archive.DeskPath(h.desk) }

func (h *history) page(seq int) string {
	return fmt.Sprintf("%sdecision.html?desk=%s&seq=%d", site, h.desk, seq)
}

func (h *history) at(path string) string { return h.folder() + "/" + path }

func (h *history) headFile() archive.Head {
	return archive.Head{ChainID: h.chain.ID, Desk: h.desk, Records: int64(len(h.records)), Seals: int64(len(h.seals)), Signatures: h.signatures()}
}

func (h *history) publish() files {
	f := files{h.at(archive.HeadPath): h.headFile().Value().Bytes()}
	add := func(path string, line []byte) { f[h.at(path)] = append(append(f[h.at(path)], line...), '\n') }
	for i, r := range h.records {
		add(archive.RecordsPath(archive.FileOf(int64(i+1))), r)
	}
	for i, s := range h.seals {
		add(archive.SealsPath(archive.FileOf(int64(i+1))), s.Value().Bytes())
	}
	for path, data := range h.extra {
		f[h.at(path)] = data
	}
	return f
}

func (h *history) options(behaviours ...string) verify.Options {
	if len(behaviours) == 0 {
		behaviours = []string{"honest"}
	}
	o := verify.Options{Transport: &nodes{chain: h.chain}, Files: h.publish(), TrustKeys: standInKeys}
	for _, behaviour := range behaviours {
		o.RPC = append(o.RPC, rpcURL(behaviour))
	}
	return o
}

func check(t testing.TB, p *archive.Proof, o verify.Options) *verify.Report {
	t.Helper()
	return must(verify.Check(t.Context(), must(p.Encode()), o))
}

// expect holds a report to pairs of a JSON member and its value. "says" is a
// part of the summary, "check.x" the status of step x, and "caveat.x" whether that caveat stands.
func expect(t testing.TB, report interface{ JSON() []byte }, pairs ...any) {
	t.Helper()
	v := must(canon.Parse(report.JSON()))
	find := func(list, id string) (found canon.Value) {
		for _, item := range v.Get(list).All {
			if item.Get("id").Str() == id {
				found = item
			}
		}
		return found
	}
	for i := 0; i < len(pairs); i += 2 {
		key, want := pairs[i].(string), canon.Of(pairs[i+1])
		got := v.Get(key)
		if id, ok := strings.CutPrefix(key, "check."); ok {
			got = find("checks", id).Get("status")
		} else if id, ok := strings.CutPrefix(key, "caveat."); ok {
			got = canon.Of(!find("caveats", id).IsNull())
		} else if key == "says" && strings.Contains(v.Get("summary").Str(), want.Str()) {
			continue
		}
		if !got.Equal(want) {
			t.Errorf("%s is %s, want %s: %s", key, got.Bytes(), want.Bytes(), v.Get("summary").Str())
			for _, step := range v.Get("checks").All {
				if step.Get("status").Str() != "pass" {
					t.Log(step.Get("id").Str(), step.Get("status").Str(), step.Get("detail").Str())
				}
			}
			return
		}
	}
}
