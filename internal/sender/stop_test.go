package sender

import (
	"errors"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

// machine is another sender with the same key, whose database holds the first so many records, and nothing else.
func (r *rig) machine(records int64) *rig {
	r.Helper()
	other := *r
	other.pool = pgtest.New(r.T).Pool
	other.Sender = other.process(r.operator)
	other.restore(r, records)
	return &other
}

func (r *rig) restore(from *rig, records int64) {
	r.Helper()
	all, err := from.Ledger.Records(r.ctx, r.desk, 1, records)
	r.must(err)
	for _, rec := range all {
		_, err := r.Ledger.Append(r.ctx, r.chain.ID, r.desk, ledger.Entry{Record: rec.Bytes})
		r.must(err)
	}
}

func (r *rig) wantError(err error, text string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		r.Fatalf("got %v, want %q", err, text)
	}
}

func TestASecondMachineSendsNoHash(t *testing.T) {
	a := newRig(t)
	a.idle()
	b := a.machine(1)
	b.idle()
	a.buy(10, Landed)
	a.chain.Advance(25 * time.Hour)

	b.wantStop("stop this one")
	_, err := b.Resume(b.ctx, b.desk)
	b.wantError(err, "past repair")
	b.wantError(b.Seal(b.ctx, b.desk), "no record's")
	_, err = b.SealNow(b.ctx, b.desk)
	b.wantError(err, "no record's")
	b.buy(10, Dead)
	if len(b.attempts()) > 0 {
		t.Error("the second machine signed something")
	}
	a.wantStop("")
	a.wantChain(evm.Bought)
}

func TestAMachineThatLosesTheRaceDoesNotSignAgain(t *testing.T) {
	a := newRig(t)
	a.idle()
	b := a.machine(1)
	a.chain.Advance(time.Second)
	a.idle()
	b.buy(101, Reverted) // so that the two differ
	// The first seals between the second's last check and its broadcast.
	a.proxy.Set(devnettest.Faults{Before: on(sendRaw, func(devnettest.Call) devnettest.Fault {
		a.proxy.Set(devnettest.Faults{})
		if err := a.Seal(a.ctx, a.desk); err != nil {
			t.Error(err)
		}
		return devnettest.Pass
	})})
	b.wantError(b.Seal(b.ctx, b.desk), "does not account for")
	a.wantStop("")
	a.wantChain(evm.Checkpoint)
}

func TestADatabaseThatGetsItsRecordsBackCarriesOn(t *testing.T) {
	a := newRig(t)
	a.buy(10, Landed)
	a.buy(11, Landed)
	b := a.machine(1)
	b.wantStop("sealbook restore")
	b.restore(a, 2)
	b.wantStop("")
	b.buy(12, Landed)
	b.wantChain(evm.Bought, evm.Bought, evm.Bought)
}

func TestAnotherMachinesActionInADroppedOnesPlaceCannotBeResumed(t *testing.T) {
	r := newRig(t)
	fork := r.chain.Height()
	r.buy(10, Landed)
	r.idle()
	r.reorg(fork, false)
	r.buyAs(r.operator, base.Hash{1})
	r.wantStop("no record's")
	_, err := r.Resume(r.ctx, r.desk)
	r.wantError(err, "cannot be lifted")
}

func TestADamagedRecordIsNeverSealed(t *testing.T) {
	r := newRig(t)
	intact := r.idle()
	rewrite := func(from, to string) {
		_, err := r.pool.Exec(r.ctx, `ALTER TABLE records DISABLE TRIGGER only_grows;
			UPDATE records SET body = convert_to(replace(convert_from(body, 'UTF8'), '`+from+`', '`+to+`'), 'UTF8')`)
		r.must(err)
	}
	rewrite(`"trigger":"test"`, `"trigger":"tost"`)
	r.wantError(r.Seal(r.ctx, r.desk), "restore a backup")
	_, err := r.SealNow(r.ctx, r.desk)
	r.wantError(err, "restore a backup")
	if r.count("actions") != 0 {
		t.Error("a seal was planned")
	}
	rewrite(`"trigger":"tost"`, `"trigger":"test"`)
	r.must(r.Seal(r.ctx, r.desk))
	if r.wantChain(evm.Checkpoint)[0].DecisionHash != intact.Fingerprint {
		t.Error("the seal is not the record's")
	}
}

// forwarder deploys a contract that calls the address in the first 20 bytes of its input with the rest.
func (r *rig) forwarder() base.Address {
	receipt, err := r.chain.Send(r.owner, base.Address{}, common.FromHex("601d8060095f395ff3"+"601436038060145f375f5f825f5f5f3560601c5af1601b575f5ffd5b00"))
	r.must(err)
	return base.Address(receipt.ContractAddress)
}

func TestAnOwnerThatIsAWalletContract(t *testing.T) {
	r := newRig(t)
	wallet, relay := r.forwarder(), r.forwarder()
	r.desk = r.chain.DeployDesk(r.chain.Setup(wallet, devnet.AddressOf(r.operator), devnet.Dollars(100), devnet.Dollars(500)))
	token := r.chain.Assets[0].Token
	r.chain.Mint(token, r.desk, devnet.Units("1", 18))
	send := func(call evm.Call, through ...base.Address) {
		data := slices.Concat(r.desk[:], call.Data)
		for _, next := range slices.Backward(through[1:]) {
			data = slices.Concat(next[:], data)
		}
		_, err := r.chain.Send(r.owner, through[0], data)
		r.must(err)
	}
	contract, deadline := desk.At(r.desk), r.Now().Unix()+600

	sale := Move{Kind: evm.Sold, Token: token, AmountIn: big.NewInt(1e17), MinOut: big.NewInt(1), Deadline: deadline}
	send(contract.Move(sale, base.Hash{1}), relay, wallet)
	send(contract.Checkpoint(base.Hash{2}, deadline), wallet)
	r.wantStop("")

	// Nothing on the chain shows whose this one is, so the owner's word is taken.
	send(contract.Checkpoint(base.Hash{3}, deadline), relay, wallet)
	r.wantStop("does not show whether the owner sent it")
	if lifted, err := r.Resume(r.ctx, r.desk); !lifted || err != nil {
		t.Fatal(lifted, err)
	}
	r.wantStop("")
}

// withGas hands the Desk to a new key that holds so many wei.
func (r *rig) withGas(name string, wei *big.Int) {
	key := devnet.Key(name)
	r.chain.SendETH(devnet.AddressOf(key), wei)
	r.send(r.owner, "setOperator", devnet.AddressOf(key))
	r.Sender = r.process(key)
}

func (r *rig) baseFee() uint64 {
	block, err := r.RPC.Header(r.ctx, evm.Latest)
	r.must(err)
	return block.BaseFee
}

func TestTheGasThatIsCheckedIsWhatANodeDemands(t *testing.T) {
	r := newRig(t)
	required := transact.Required(transact.TradeGas, r.baseFee())
	r.withGas("just enough", required)
	if err := r.CheckGas(r.ctx, new(big.Int).Sub(required, big.NewInt(1)), r.baseFee()); !errors.Is(err, ErrLowGas) {
		t.Errorf("one wei short: %v", err)
	}
	r.must(r.CheckGas(r.ctx, required, r.baseFee()))
	r.buy(10, Landed)
	t.Logf("the first trade's gas limit is %d", r.attempts()[0].Gas())

	// That trade has spent what the next, which was checked as early, would need.
	if done, err := r.buyWith(r.ctx, r.Sender, r.desk, 10); !errors.Is(err, ErrLowGas) || done.Seq != 0 || r.count("records") != 1 {
		t.Errorf("got %+v, %v", done, err)
	}
}

func TestADeadTransactionRaisesTheGasThatIsChecked(t *testing.T) {
	r := newRig(t)
	r.chain.SetIntake(devnet.Drop)
	r.buy(10, Dead)
	last := r.attempts()[len(r.attempts())-1]
	if err := r.CheckGas(r.ctx, last.Cost(), r.baseFee()); !errors.Is(err, ErrLowGas) {
		t.Errorf("a balance that cannot outbid it gave %v", err)
	}
}

func TestASealWaitsForGasWithoutTakingTheTurn(t *testing.T) {
	r := newRig(t)
	r.idle()
	required := transact.Required(transact.SealGas, r.baseFee())
	r.withGas("poor", big.NewInt(1))
	r.wantError(r.Seal(r.ctx, r.desk), "send it at least")
	if r.count("actions") != 0 {
		t.Error("a seal was planned")
	}
	r.chain.SendETH(r.queue.Signer, required)
	r.must(r.Seal(r.ctx, r.desk))
	r.wantChain(evm.Checkpoint)
}

func TestTheOperatorPausesAndStillSeals(t *testing.T) {
	r := newRig(t)
	r.must(r.Pause(r.ctx, r.desk))
	if done := r.buy(10, Reverted); !strings.Contains(done.Reason, "DeskPaused") {
		t.Error(done.Reason)
	}
	r.must(r.Seal(r.ctx, r.desk))
	r.wantChain(evm.Checkpoint)
}
