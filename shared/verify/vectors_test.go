//go:build freeze

package verify_test

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/statement"
	"github.com/sealbook/sealbook/shared/verify"
)

const vectorsDir = "../../vectors/"

// A vector is one item of vectors/cases.json.
type vector struct {
	Name        string   `json:"name"`
	Command     string   `json:"command"`
	Target      string   `json:"target"`
	Deep        bool     `json:"deep,omitempty"`
	RecordsOnly bool     `json:"recordsOnly,omitempty"`
	Want        object   `json:"want"`
	Caveats     []string `json:"caveats,omitempty"`
}

// vectors writes the folder. As a Transport, it notes each call that is made at the newest block.
type vectors struct {
	*nodes
	t     *testing.T
	cases []vector
	desks []*history
	// Each reads the finished chain, so that its calls are noted.
	readers []func()

	noting sync.Mutex
	calls  map[string]object
}

// TestWriteVectors makes vectors/ afresh. The verdicts are stated here, and not taken from the verifier.
func TestWriteVectors(t *testing.T) {
	chain := knownChain(t)
	for _, asset := range chain.Assets {
		chain.SetPrice(asset.Symbol, chain.Price(asset.Symbol)*1.001)
	}
	v := &vectors{nodes: &nodes{chain: chain}, t: t, calls: map[string]object{}}
	for _, folder := range []string{"records", "proofs", "histories"} {
		must(0, os.RemoveAll(vectorsDir+folder))
	}
	is := func(verdict string, more ...any) object {
		want := object{"verdict": verdict}
		for i := 0; i < len(more); i += 2 {
			want[more[i].(string)] = more[i+1]
		}
		return want
	}

	liar := newAgent(t, chain)
	liar.inflate(chain.Assets[0].Pool, "slot0()")
	liar.sealedDecision()
	v.proof("false-price", liar.history, 1, is("failed"))

	for _, c := range []struct {
		name, lie string
		deep      bool
		want      object
		caveats   []string
	}{
		{"other-trade", "The trade is not the record's", false, is("failed", "firstBad", 1), nil},
		{"unrecorded-trade", "The operator trades with no record", false, is("failed", "firstBad", nil), nil},
		{"owners-trade", "The owner seals one with a trade", false, is("verified", "unrecorded", 1), []string{"possible_twin"}},
		{"false-balance", "A balance is false", true, is("failed", "firstBad", 1), nil},
		{"hindsight", "A paper trade is chosen with hindsight", true, is("verified"), []string{"hindsight", "paper"}},
		{"past-deadline", "A trade is held back past its deadline", true, is("verified"), []string{"past_deadline"}},
		{"borrowed-money", "True figures add up to a false return", true, is("verified", "unrecorded", 2), []string{"return_differs"}},
	} {
		a := newAgent(t, chain)
		lies[c.lie](a)
		v.history(c.name, a.history, c.deep, c.want, c.caveats...)
	}

	older := realDesk(chain, deskSetup(chain))
	older.noteV0("WAITED")
	older.note("schemaVersion", 1)
	older.note()
	older.entry(`{"rain":0.7}`, false)
	older.entry(`{"rain":0.1}`, true)
	older.entry(`{"rain":0.4}`, true, "follows", 4)
	older.reveal(`{"rain":0.4}`)
	older.seal()
	v.history("other-versions", older, true, is("verified", "sealedThrough", 6, "withheld", 1), "withheld")
	swapped := older.clone()
	swapped.extra[bodyPath(`{"rain":0.7}`)] = []byte(`{"rain":0.2}`)
	v.history("swapped-file", swapped, false, is("failed", "firstBad", 4))
	v.cases = append(v.cases, vector{
		Name: "audit swapped-file, records only", Command: "audit", Target: "histories/swapped-file", RecordsOnly: true,
		Want: is("verified"), Caveats: []string{"records_only"},
	})
	v.proof("revealed-file", older, 6, is("verified", "files", []object{{"name": "data", "sha256": base.SHA256([]byte(`{"rain":0.4}`)).Digits(), "status": "matched"}}))
	v.proof("swapped-file", swapped, 4, is("failed"))
	alone := v.write("records/"+base.SHA256([]byte("{}")).Digits()+".json", []byte("{}"))
	v.cases = append(v.cases, vector{Name: "verify a snapshot alone", Command: "verify", Target: alone, Want: is("unsealed")})

	// 1,000 USDG buy a stock that then rises by a tenth, and 5,000 come in afterwards.
	honest := newAgent(t, chain)
	worth := func() float64 {
		total, _ := new(big.Float).SetInt(chain.Balance(chain.USDG, honest.desk)).Float64()
		for _, asset := range chain.Assets {
			units, _ := new(big.Float).SetInt(chain.Balance(asset.Token, honest.desk)).Float64()
			total += units / 1e12 * chain.Price(asset.Symbol)
		}
		return total / 1e6
	}
	honest.trade()
	honest.trade()
	honest.move(1.1)
	growth := worth() / 1000
	chain.Mint(chain.USDG, honest.desk, devnet.Dollars(5000))
	chain.Advance(time.Hour)
	must(chain.Send(owner, honest.desk, contracts.Pack("withdraw", chain.USDG, devnet.Dollars(200))))
	honest.decide("DECLINE")
	honest.noteDeposit()
	honest.seal()
	cutShort, changed := honest.clone(), honest.clone()
	cutShort.records, cutShort.seals = cutShort.records[:1], cutShort.seals[:1]
	changed.edit(3, "wake.trigger", "other")
	v.history("honest", honest.history, true, is("verified", "code", "recognised", "records", 4, "sealedThrough", 4, "balancesChecked", true))
	v.history("changed", changed, false, is("failed", "firstBad", 4))
	v.history("cut-short", cutShort, false, is("inconclusive"))
	v.proof("trade", honest.history, 1, is("verified", "trade", "matched", "code", "recognised", "fingerprint", base.Keccak(honest.records[0]).String()))
	v.proof("wait", honest.history, 3, is("verified", "trade", "none"))
	v.proof("changed", changed, 3, is("failed"))

	for version, r := range [][]byte{older.records[0], older.records[1], older.records[2], honest.records[0], older.records[3]} {
		v.record("version-"+string(rune('0'+version)), r, base.Keccak(r).String())
	}
	r := must(canon.Parse(older.records[2]))
	v.record("saved-with-a-bom", append([]byte("\xef\xbb\xbf"), indented(r.Bytes())...), base.Keccak(r.Bytes()).String())
	v.record("float", bytes.Replace(r.Bytes(), []byte(`"seq":3`), []byte(`"seq":3.5`), 1), nil)
	v.record("repeated-key", bytes.Replace(r.Bytes(), []byte(`"seq":3`), []byte(`"seq":3,"seq":3`), 1), nil)
	v.record("newer", r.With("schemaVersion", 99).Bytes(), nil)
	v.cases = append(v.cases, vector{Name: "verify a bare record", Command: "verify", Target: "records/version-2.json", Want: is("unsealed")},
		vector{Name: "verify a newer record", Command: "verify", Target: "records/newer.json", Want: is("inconclusive")})

	chain.Advance(time.Minute)
	chain.Mine(70) // so that no record's block is recent, and a verifier need not wait for its state
	if got := v.statement("honest", honest.desk)["returnBps"].(float64); math.Abs(got-(growth-1)*10_000) > 2 {
		t.Errorf("the statement gives %v bps for a growth of %v", got, growth)
	}
	v.statement("borrowed-money", v.desks[7].desk)
	v.statement("no desk", otherDesk)
	for _, read := range v.readers {
		read()
	}
	v.write("cases.json", append(must(json.MarshalIndent(v.cases, "", "  ")), '\n'))
	v.writeChain()
}

func (v *vectors) write(path string, data []byte) string {
	must(0, os.MkdirAll(filepath.Dir(vectorsDir+path), 0o755))
	return must(path, os.WriteFile(vectorsDir+path, data, 0o644))
}

func (v *vectors) record(name string, data []byte, fingerprint any) {
	v.cases = append(v.cases, vector{Name: "hash " + name, Command: "hash", Target: v.write("records/"+name+".json", data), Want: object{"fingerprint": fingerprint}})
}

func (v *vectors) options(h *history) verify.Options {
	if !slices.ContainsFunc(v.desks, func(known *history) bool { return known.desk == h.desk }) {
		v.desks = append(v.desks, h)
	}
	o := h.options("recent")
	o.Transport = v
	return o
}

func (v *vectors) proof(name string, h *history, seq int, want object) {
	o := v.options(h)
	file := must(verify.Proof(v.t.Context(), h.page(seq), o))
	v.cases = append(v.cases, vector{Name: "verify " + name, Command: "verify", Target: v.write("proofs/"+name+".json", file), Want: want})
	v.readers = append(v.readers, func() { must(verify.Check(v.t.Context(), file, o)) })
}

func (v *vectors) history(name string, h *history, deep bool, want object, caveats ...string) {
	o := v.options(h)
	for location, data := range o.Files.(files) {
		v.write("histories/"+name+strings.TrimPrefix(location, h.folder()), data)
	}
	o.Deep = deep
	v.cases = append(v.cases, vector{Name: "audit " + name, Command: "audit", Target: "histories/" + name, Deep: deep, Want: want, Caveats: caveats})
	v.readers = append(v.readers, func() { audit(v.t, h, o) })
}

func (v *vectors) statement(name string, address base.Address) (want object) {
	made := must(statement.Read(v.t.Context(), address.String(), statement.Options{Transport: v, RPC: []string{rpcURL("recent")}}))
	must(0, json.Unmarshal(made.JSON(), &want))
	want = pick(want, "verdict state valueUsdg depositedUsdg withdrawnUsdg gainUsdg returnBps benchmarkReturnBps maxDrawdownBps")
	v.cases = append(v.cases, vector{Name: "statement " + name, Command: "statement", Target: address.String(), Want: want})
	return want
}

func pick(from any, members string) object {
	picked := maps.Clone(from.(object))
	maps.DeleteFunc(picked, func(key string, _ any) bool { return !slices.Contains(strings.Fields(members), key) })
	return picked
}

func (v *vectors) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	batch := must(canon.Parse(body))
	for _, request := range append(batch.Items(), batch) {
		if request.Get("method").Str() == "eth_call" {
			if params := request.Get("params").Items(); params[1].Str() == "latest" || params[1].Str() == string(evm.At(v.chain.Height())) {
				v.note(evm.Call{To: must(base.ParseAddress(params[0].Get("to").Str())), Data: common.FromHex(params[0].Get("data").Str())})
			}
		}
	}
	return v.nodes.Post(ctx, url, body, limit)
}

var aggregated = abi.Arguments{{Type: must(abi.NewType("tuple[]", "", []abi.ArgumentMarshaling{{Name: "to", Type: "address"}, {Name: "allow", Type: "bool"}, {Name: "data", Type: "bytes"}}))}}

// note keeps the answer to a call, or to each that Multicall3 is given.
func (v *vectors) note(call evm.Call) evm.Reply {
	if call.To == v.chain.Multicall {
		type item struct {
			To    common.Address
			Allow bool
			Data  []byte
		}
		for _, inner := range *abi.ConvertType(must(aggregated.Unpack(call.Data[4:]))[0], new([]item)).(*[]item) {
			v.note(evm.Call{To: base.Address(inner.To), Data: inner.Data})
		}
		return evm.Reply{}
	}
	output, err := v.chain.Call(base.Address{}, call.To, call.Data)
	v.noting.Lock()
	defer v.noting.Unlock()
	to := call.To.String()
	if v.calls[to] == nil {
		v.calls[to] = object{}
	}
	if v.calls[to][base.Hex(call.Data)] = nil; err == nil {
		v.calls[to][base.Hex(call.Data)] = base.Hex(output)
	}
	return evm.Reply{OK: err == nil, Data: output}
}

// writeChain writes what any implementation may ask of these desks, and not only what ours did.
func (v *vectors) writeChain() {
	chain := v.chain
	ask := func(method string, params ...any) any {
		return v.forward(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": append([]any{}, params...)})["result"]
	}
	var desks []string
	for _, h := range v.desks {
		c := desk.At(h.desk)
		desks = append(desks, h.desk.String())
		for _, call := range []evm.Call{c.Seq(), c.Head(), c.Owner(), c.Operator(), c.Paused(), c.USDG(), c.Router(), c.Vault(), c.Tokens()} {
			v.note(call)
		}
		tokens := []base.Address{chain.USDG, chain.Vault}
		for _, asset := range chain.Assets {
			tokens = append(tokens, asset.Token)
		}
		for _, token := range tokens {
			v.note(evm.NewCall(token, "balanceOf(address)", evm.AddressWord(h.desk)))
		}
	}
	for _, asset := range chain.Assets {
		newest := v.note(evm.NewCall(asset.Feed, "latestRoundData()")).Uint(0)
		for id := new(big.Int).Lsh(big.NewInt(1), 64); id.Cmp(newest) <= 0; {
			v.note(evm.NewCall(asset.Feed, "getRoundData(uint80)", bigWord(id.Add(id, big.NewInt(1)))))
		}
	}

	var blocks, logs, receipts []any
	for number := range chain.Height() + 1 {
		blocks = append(blocks, pick(ask("eth_getBlockByNumber", evm.At(number), false), "number hash timestamp"))
	}
	swap, seen := base.Keccak([]byte("Swap(address,address,int256,int256,uint160,uint128,int24)")).String(), map[any]bool{}
	for _, found := range ask("eth_getLogs", object{"fromBlock": "0x0", "toBlock": "latest"}).([]any) {
		log := pick(found, "address topics data blockNumber blockHash transactionHash logIndex")
		text := string(must(json.Marshal(log)))
		if strings.Contains(text, swap) || slices.ContainsFunc(desks, func(d string) bool { return strings.Contains(text, d[2:]) }) {
			logs = append(logs, log)
		}
		if tx := log["transactionHash"]; slices.Contains(desks, log["address"].(string)) && !seen[tx] {
			seen[tx] = true
			receipts = append(receipts, pick(ask("eth_getTransactionReceipt", tx), "transactionHash status from to blockNumber blockHash gasUsed effectiveGasPrice"))
		}
	}
	var file bytes.Buffer
	file.WriteString(`{"chainId":` + string(must(json.Marshal(ask("eth_chainId")))))
	lines := func(name string, items ...any) {
		var texts []string
		for _, item := range items {
			texts = append(texts, string(must(json.Marshal(item))))
		}
		file.WriteString(",\n\"" + name + "\":[\n" + strings.Join(texts, ",\n") + "\n]")
	}
	lines("blocks", blocks...)
	lines("receipts", receipts...)
	lines("logs", logs...)
	lines("contracts", object{"addresses": desks, "code": ask("eth_getCode", desks[0], "latest")})
	file.WriteString(",\n\"calls\":" + string(must(json.MarshalIndent(v.calls, "", ""))) + "}\n")
	v.write("chain.json", file.Bytes())
}
