package verify_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestEventsFromACreationAreNotRecognised(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	rpc := evm.NewClient(&nodes{chain: chain}, rpcURL("honest"))
	runtime := must(rpc.Do(t.Context(), evm.CodeRequest(chain.DeployDesk(deskSetup(chain)), evm.Latest)).Bytes())
	if !evm.IsDeskCode(runtime) {
		t.Fatalf("Desk.sol has the code hash %s, which shared/evm/code.go does not list", base.Keccak(runtime))
	}
	// rigged is a constructor that emits a buy, sets seq and head to fit, and leaves a genuine Desk.
	rigged := func(hash base.Hash) []byte {
		log, head := buy.log(1, hash), evm.NextHead(base.Hash{}, 1, hash)
		p := program.New().Mstore(log[128:], 0)
		for i := 3; i >= 0; i-- {
			p.Push(log[32*i : 32*i+32])
		}
		return p.Push(len(log)-128).Op(vm.PUSH0, vm.LOG4).Sstore(1, append([]byte{1}, make([]byte, 20)...)).Sstore(2, head[:]).ReturnViaCodeCopy(runtime).Bytes()
	}
	expectUnknown := func(h *history) {
		t.Helper()
		for _, rpc := range []string{"honest", "recent", "unindexed", "unindexed+recent"} {
			expect(t, check(t, h.proof(1), h.options(rpc)), "verdict", "verified", "trade", "matched", "code", "unknown", "caveat.unknown_code", true)
			expect(t, audit(t, h, h.options(rpc)), "verdict", "verified", "code", "unknown")
		}
	}

	forger := devnet.Key("forger")
	chain.Fund(devnet.AddressOf(forger))
	h := &history{chain: chain, desk: base.Address(crypto.CreateAddress(common.Address(devnet.AddressOf(forger)), 0))}
	hash := h.claim(buy)
	h.send(forger, base.Address{}, rigged(hash), hash)
	expectUnknown(h)

	factory := deploy(chain, program.New().Op(vm.CALLDATASIZE, vm.PUSH0, vm.PUSH0, vm.CALLDATACOPY, vm.CALLDATASIZE, vm.PUSH0, vm.PUSH0, vm.CREATE).Bytes())
	h = &history{chain: chain, desk: base.Address(crypto.CreateAddress(common.Address(factory), 1))}
	hash = h.claim(buy)
	h.send(forger, factory, rigged(hash), hash)
	expectUnknown(h)

	h = newPuppet(chain).ordinary()
	expect(t, check(t, h.proof(6), h.options("shijima")), "verdict", "verified", "code", "unknown")
}

func TestASealSentThroughAWallet(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	setup := deskSetup(chain)
	setup.Operator = chain.Multicall
	h := realDesk(chain, setup)
	h.note()
	h.send(operator, chain.Multicall, evm.Aggregate3(chain.Multicall, []evm.Call{{To: h.desk, Data: h.checkpointCall()}}).Data, h.newest())
	expect(t, check(t, h.proof(1), h.options()), "verdict", "verified", "code", "recognised")
	expect(t, check(t, h.proof(1), h.options("recent")), "verdict", "verified", "code", "unknown")
}

// loopback answers for the built-in RPC too, with one behaviour.
type loopback struct {
	*nodes
	builtIn string
}

func (l loopback) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	if url == evm.KnownChain(evm.RobinhoodChainID).RPC {
		url = rpcURL(l.builtIn)
	}
	return l.nodes.Post(ctx, url, body, limit)
}

// clone is EIP-1167's runtime code.
func clone(of base.Address) []byte {
	return slices.Concat(common.FromHex("363d3d373d3d3d363d73"), of[:], common.FromHex("5af43d82803e903d91602b57fd5bf3"))
}

func TestOnAKnownChain(t *testing.T) {
	known := evm.KnownChain(evm.RobinhoodChainID)
	chain := knownChain(t)

	for says, wire := range map[string]func(*contracts.Setup){
		"Robinhood Chain's own": func(*contracts.Setup) {},
		"own.":                  func(s *contracts.Setup) { *s = contracts.Setup{Owner: s.Owner, Operator: s.Operator} },
		"its USDG": func(s *contracts.Setup) {
			s.USDG, s.Vault, s.Assets = deploy(chain, forwarder(s.USDG)), base.Address{}, nil
		},
		"its router": func(s *contracts.Setup) { s.Router = deploy(chain, forwarder(s.Router)) },
		"its feed":   func(s *contracts.Setup) { s.Assets[1].Feed = s.Assets[2].Feed },
	} {
		setup := deskSetup(chain)
		wire(&setup)
		h := realDesk(chain, setup)
		h.note()
		h.seal()
		code := map[bool]string{true: "unknown", false: "recognised"}[strings.HasPrefix(says, "its")]
		for _, rpc := range []string{"recent", "unindexed"} {
			o := h.options(rpc)
			report := check(t, h.proof(1), o)
			if posts := len(o.Transport.(*nodes).posts); posts != 2 || !strings.Contains(string(report.JSON()), says) {
				t.Errorf("want %q in two round trips to %s, got %d and %s", says, rpc, posts, report.JSON())
			}
			expect(t, report, "verdict", "verified", "code", code)
		}
		expect(t, audit(t, h, h.options()), "verdict", "verified", "code", code)
	}

	t.Run("Shijima's clones", func(t *testing.T) {
		h := newPuppet(chain).ordinary()
		expect(t, check(t, h.proof(6), h.options("shijima+recent")), "verdict", "verified", "code", "recognised")
		expect(t, audit(t, h, h.options("shijima+recent+unindexed")), "verdict", "verified", "code", "recognised")
		expect(t, check(t, h.proof(6), h.options("shijima", "honest")), "code", "unknown")
		if known.IsShijimaCode(clone(otherDesk)) || known.IsShijimaCode(append(clone(known.Shijima[0]), 0)) {
			t.Error("only exact clones of the two implementations are Shijima's")
		}
	})
	t.Run("an offered RPC never replaces the built-in one", func(t *testing.T) {
		a := newAgent(t, chain)
		a.trade()
		with := func(builtIn, offered string) *verify.Report {
			o := verify.Options{Transport: loopback{&nodes{chain: chain}, builtIn}, Files: a.publish()}
			return must(verify.CheckAt(t.Context(), a.page(1)+"&rpc="+strings.ReplaceAll(rpcURL(offered), "/", "%2F"), o))
		}
		report := with("honest", "nitro")
		expect(t, report, "verdict", "verified", "caveats", []string{}, "check.state", "pass", "explorer", known.Explorer)
		if want := []verify.RPC{{URL: known.RPC, ChosenBy: "built-in"}, {URL: "http://127.0.0.1/…", ChosenBy: "publisher"}}; !slices.Equal(report.RPCs, want) {
			t.Errorf("asked %v", report.RPCs)
		}
		expect(t, with("gateway", "honest"), "verdict", "inconclusive")
		expect(t, with("honest", "forger"), "verdict", "inconclusive")
	})
	t.Run("pools and names", func(t *testing.T) {
		a := newAgent(t, chain)
		a.mandate.Assets[0].Symbol = known.Assets[9].Symbol
		a.trade()
		expect(t, a.checkPage(t, 1), "verdict", "verified", "check.prices", "unknown", "caveat.unchecked_prices", true)
		a.mandate.Version, a.mandate.Assets[1].Pool = 2, deploy(chain, forwarder(a.mandate.Assets[1].Pool))
		a.decide("DECLINE")
		a.seal()
		expect(t, a.checkPage(t, 2), "verdict", "failed", "says", "look-alike")
	})
}
