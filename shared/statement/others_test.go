package statement_test

import (
	"crypto/ecdsa"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/statement"
)

func TestOtherDesks(t *testing.T) {
	w := newWorld(t)
	deploy := func(key *ecdsa.PrivateKey, code []byte) base.Address {
		return base.Address(must(w.Send(key, base.Address{}, code)).ContractAddress)
	}
	deskOf := func(key *ecdsa.PrivateKey) []byte { return contracts.Deploy(w.setup(devnet.AddressOf(key), "SPY")) }
	others := func(b *book) (desks []base.Address, o *statement.Others) {
		o = must(statement.ReadOthers(t.Context(), b.address.String(), b.options(wire{})))
		for _, other := range o.Desks {
			desks = append(desks, other.Desk)
		}
		return desks, o
	}

	// Contracts that burn all gas come first, to starve the calls that follow them in one Multicall3 call.
	for range 3 {
		deploy(owner, program.New().ReturnViaCodeCopy([]byte{byte(vm.INVALID)}).Bytes())
	}
	loser := deploy(owner, deskOf(owner))
	miswired := w.setup(devnet.AddressOf(owner), "SPY")
	miswired.Assets[0].Feed = w.Asset("OWN").Feed
	deploy(owner, contracts.Deploy(miswired))
	operators := deploy(operator, deskOf(stranger))
	b := w.open(t)
	// A stranger names the owner and its operator, who never sign for that desk.
	framed := w.bookAt(t, deploy(stranger, deskOf(owner)))

	desks, _ := others(b)
	want(t, "before the operator has signed", desks, loser)
	b.buy(operator, "SPY", 10)
	desks, o := others(b)
	want(t, "afterwards", desks, loser, operators)
	want(t, "signers", o.Signers, statement.Signer{Address: devnet.AddressOf(owner), Transactions: 6}, statement.Signer{Address: devnet.AddressOf(operator), Transactions: 2})
	if json := string(o.JSON()); !strings.Contains(json, "deployed 2 other recognised Desks") || !strings.Contains(json, "fresh key") {
		t.Error(json)
	}
	desks, _ = others(framed)
	want(t, "of the stranger's desk", desks)
	if _, o = others(w.bookAt(t, base.Address{1, 2})); o.Verdict != statement.Inconclusive || !strings.Contains(o.Summary, "no contract") {
		t.Errorf("%s", o.JSON())
	}
}
