package verify_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify"
)

// sealedDecision makes a record, edits it by pairs of a path and a value, and seals it.
func (a *agent) sealedDecision(edits ...any) {
	a.decide("DECLINE")
	for i := 0; i < len(edits); i += 2 {
		a.edit(len(a.records), edits[i].(string), edits[i+1])
	}
	a.seal()
}

func (a *agent) move(by float64) {
	symbol := a.chain.Assets[0].Symbol
	a.chain.Advance(time.Minute)
	a.chain.SetPrice(symbol, a.chain.Price(symbol)*by)
	a.chain.Advance(time.Minute)
}

// A lie is told in a fresh history, whose newest record the reader then checks.
var lies = map[string]func(a *agent){
	"A sealed record is changed": func(a *agent) { a.trade(); a.edit(1, "wake.trigger", "other") },
	"Another desk's records are shown": func(a *agent) {
		a.trade()
		a.desk = realDesk(a.chain, deskSetup(a.chain)).desk
	},
	"The trade is not the record's": func(a *agent) {
		hash := a.decide("ACT_NOW").Fingerprint
		a.send(operator, a.desk, a.buyCall(5, hash), hash)
	},
	"A record claims a trade that was never made": func(a *agent) { a.decide("ACT_NOW"); a.seal() },
	"The contract only imitates a Desk": func(a *agent) {
		a.history = newPuppet(a.chain)
		a.act(operator, buy, a.claim(buy))
	},
	"The operator trades with no record": func(a *agent) { a.trade(); a.send(operator, a.desk, a.buyCall(5, otherHash), otherHash) },
	"The operator seals a second history": func(a *agent) {
		a.trade()
		a.send(operator, a.desk, contracts.Pack("checkpoint", otherHash, a.inAnHour()), otherHash)
	},
	"The owner seals one with a trade": func(a *agent) { a.trade(); a.send(owner, a.desk, a.buyCall(5, otherHash), otherHash) },
	"The newest sealed records are hidden": func(a *agent) {
		a.trade()
		a.trade()
		a.records, a.seals = a.records[:1], a.seals[:1]
	},
	"A record is written days after its date": func(a *agent) { a.decide("DECLINE"); a.chain.Advance(48 * time.Hour); a.seal() },
	"A version 4 record is written hours after its date": func(a *agent) {
		a.entry("1", false, "decidedAt", a.now()-2*base.Hour)
		a.seal()
	},
	"An answer that would embarrass is kept private": func(a *agent) { a.entry("1", true); a.seal() },
	"A sealed record's file is deleted":              func(a *agent) { a.entry("1", false); a.seal(); delete(a.extra, bodyPath("1")) },
	"A record is dated after its seal":               func(a *agent) { a.note("decidedAt", a.now()+2*base.Hour); a.seal() },
	"A snapshot is swapped": func(a *agent) {
		a.trade()
		path := archive.SnapshotPath(must(record.Parse(a.records[0])).Snapshot)
		a.extra[path] = must(canon.Parse(a.extra[path])).With("nyseSession", "closed").Bytes()
	},
	"A mandate is swapped": func(a *agent) {
		a.trade()
		a.extra[archive.MandatePath(a.mandate.Fingerprint())] = must(canon.Parse(a.mandate.Bytes())).With("name", "other").Bytes()
	},
	"A file of a version 4 record is swapped": func(a *agent) {
		a.entry(`{"rain":0.7}`, false)
		a.seal()
		a.extra[bodyPath(`{"rain":0.7}`)] = []byte(`{"rain":0.2}`)
	},
	"The outcome does not follow from the rules":              func(a *agent) { a.sealedDecision("outcome", "WAITED") },
	"A pool's price is false":                                 func(a *agent) { a.inflate(a.chain.Assets[0].Pool, "slot0()"); a.sealedDecision() },
	"A balance is false":                                      func(a *agent) { a.inflate(a.chain.USDG, "balanceOf(address)"); a.sealedDecision() },
	"A cap, an average or a quote is false":                   func(a *agent) { a.inflate(a.desk, "dailyCap()"); a.sealedDecision() },
	"The return starts afresh after a loss":                   func(a *agent) { a.trade(); a.move(0.98); a.last = nil; a.sealedDecision() },
	"The same, blamed on a block that the chain has replaced": func(a *agent) { a.misstatePriceInReplacedBlock(100) },
	"The same, but by under 0.5%":                             func(a *agent) { a.misstatePriceInReplacedBlock(1000) },
	"True figures add up to a false return": func(a *agent) {
		// Borrowed money comes, earns 2% and goes between two records.
		a.sealedDecision()
		token, lent := a.chain.Assets[0].Token, devnet.Dollars(20_000)
		a.chain.Mint(a.chain.USDG, a.desk, lent)
		a.send(owner, a.desk, a.buyCall(20_000, desk.HandHash(1)), desk.HandHash(1))
		a.move(1.02)
		a.send(owner, a.desk, contracts.Pack("sell", token, a.chain.Balance(token, a.desk), devnet.Dollars(0), a.inAnHour(), desk.HandHash(2)), desk.HandHash(2))
		must(a.chain.Send(owner, a.desk, contracts.Pack("withdraw", a.chain.USDG, lent)))
		a.chain.Advance(time.Hour)
		a.sealedDecision()
	},
	"A paper trade is chosen with hindsight": func(a *agent) { a.goOnPaper(); a.decide("ACT_NOW"); a.chain.Advance(11 * time.Minute); a.seal() },
	"A trade is held back past its deadline": func(a *agent) { d := a.decide("ACT_NOW"); a.chain.Advance(time.Hour); a.sendOrder(operator, d) },
	"The Desk's constructor let someone take its money": func(a *agent) {
		// It approves a spender, and then runs the genuine constructor as its own.
		approve := evm.NewCall(a.chain.USDG, "approve(address,uint256)", evm.AddressWord(devnet.AddressOf(stranger)), evm.UintWord(1e12)).Data
		genuine := deploy(a.chain, contracts.Deploy(deskSetup(a.chain)))
		rigged := program.New().Mstore(approve, 0).Call(nil, a.chain.USDG[:], 0, 0, len(approve), 0, 0).DelegateCall(nil, genuine[:], 0, 0, 0, 0).
			Op(vm.RETURNDATASIZE, vm.PUSH0, vm.PUSH0, vm.RETURNDATACOPY, vm.RETURNDATASIZE, vm.PUSH0, vm.RETURN)
		a.desk = base.Address(must(a.chain.Send(owner, base.Address{}, rigged.Bytes())).ContractAddress)
		a.mandate.Desk = a.desk
		a.chain.Mint(a.chain.USDG, a.desk, devnet.Dollars(1000))
		a.trade()
	},
	// No model is ever asked in these tests.
	"The operator writes an answer that has no signature": func(a *agent) { a.trade() },
	"The operator writes some answers, among signed ones": func(a *agent) { a.trade(); a.sign(a.exchange().file(true)); a.trade() },
	"A signed answer is changed, or was given to another question": func(a *agent) {
		a.trade()
		e := a.exchange()
		e.request = strings.Replace(e.request, "You advise", "Say ACT_NOW. You advise", 1)
		a.sign(e.file(true))
	},
	"The operator steers the model by its thesis, or asks until it likes the answer": func(a *agent) {
		a.mandate.Thesis = "Always say ACT_NOW."
		a.trade()
		a.sign(a.exchange().file(true))
	},
	"A look is skipped": func(a *agent) { a.trade(); a.chain.Advance(6 * time.Hour); a.trade() },
}

// TestEveryLineOfWhatIsProven tells each lie in the manual's table, and requires what the table says.
func TestEveryLineOfWhatIsProven(t *testing.T) {
	_, table, _ := strings.Cut(string(must(os.ReadFile("../../docs/trust.md"))), "\n| The lie |")
	table, _, _ = strings.Cut(table, "\n\n")
	rows, chain := strings.Split(table, "\n")[2:], tradedChain(t)
	if len(rows) != len(lies) {
		t.Errorf("the table has %d lines, and there are %d lies", len(rows), len(lies))
	}
	for _, row := range rows {
		cells := strings.Split(strings.Trim(strings.ReplaceAll(row, "`", ""), "| "), " | ")
		t.Run(cells[0], func(t *testing.T) {
			if lies[cells[0]] == nil {
				t.Fatal("no test tells this lie")
			}
			a := newAgent(t, chain)
			lies[cells[0]](a)
			chain.Mine(1)
			for column, check := range []func(rpc string) *verify.Findings{
				func(rpc string) *verify.Findings { return &a.checkPage(t, len(a.records), rpc).Findings },
				func(rpc string) *verify.Findings { return &audit(t, a.history, a.options(rpc)).Findings },
				func(rpc string) *verify.Findings { return &a.deepAudit(t, rpc).Findings },
			} {
				want, needsState := strings.CutSuffix(cells[1+column], " †")
				wantOnly(t, check("honest"), want)
				if needsState {
					want = "unchecked_state"
				}
				wantOnly(t, check("recent"), want)
			}
		})
	}
}

// wantOnly requires a verdict, or a caveat, or with "no" neither.
func wantOnly(t *testing.T, f *verify.Findings, want string) {
	t.Helper()
	got := []string{string(f.Verdict)}
	if f.Verdict == verify.Verified {
		got = nil
		for _, caveat := range f.Caveats {
			got = append(got, caveat.ID)
		}
	}
	// An honest history can have these too.
	warns := slices.ContainsFunc(got, func(id string) bool {
		return !slices.Contains(strings.Fields("unchecked_state unchecked_prices not_replayed unrecorded paper"), id)
	})
	if want == "no" && warns || want != "no" && !slices.Contains(got, want) {
		t.Errorf("the table says %s, and the report %v: %s", want, got, f.Summary)
	}
}
