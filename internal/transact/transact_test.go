package transact

import (
	"errors"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/sealbook/sealbook/shared/base"
)

func TestOutbiddingIsBounded(t *testing.T) {
	going := Fee{big.NewInt(10), big.NewInt(100)}
	var earlier []*types.Transaction
	for range 200 {
		offer := going.Outbid(earlier, false)
		if offer.Cap.Int64() > 100*feeCeiling {
			t.Fatalf("bid %s after %d earlier ones", offer.Cap, len(earlier))
		}
		earlier = append(earlier, types.NewTx(&types.DynamicFeeTx{GasTipCap: offer.Tip, GasFeeCap: offer.Cap}))
	}
	dearest := slices.MaxFunc(earlier, (*types.Transaction).GasFeeCapCmp)
	if offer := going.Outbid(earlier, true); offer.Cap.Int64()*8 < dearest.GasFeeCap().Int64()*9 {
		t.Errorf("bid %s against a node that holds one at %s", offer.Cap, dearest.GasFeeCap())
	}
}

func TestANodeDemandsTheLimitAtTheFeeCap(t *testing.T) {
	required := Required(500_000, 100_000_000)
	if required.Int64() != 500_000*210_000_000 {
		t.Fatalf("%s wei are required", required)
	}
	if err := CheckBalance(base.Address{1}, 7, required, required); err != nil {
		t.Error(err)
	}
	err := CheckBalance(base.Address{1}, 7, big.NewInt(4e12), required)
	if !errors.Is(err, ErrLowGas) || !strings.Contains(err.Error(), "send it at least 0.00011 ETH on chain 7") {
		t.Errorf("got %v", err)
	}
}
