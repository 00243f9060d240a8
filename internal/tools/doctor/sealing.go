package doctor

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// sealsIn is the most seals that some days take. A sealer sends each up to a tenth of its interval early, so that it lands in time.
func (e *exam) sealsIn(days float64) int64 {
	return int64(math.Ceil(days * float64(24*time.Hour) * 10 / (9 * float64(e.SealEvery))))
}

func (e *exam) sealingCost(days float64) *big.Int {
	return new(big.Int).Mul(transact.SealCost(e.block.BaseFee), big.NewInt(e.sealsIn(days)))
}

// reportSealing says what the gateway, or `seal --watch`, spends if records never stop coming.
func (e *exam) reportSealing(d *config.Desk) {
	e.ok("sealing", "%s: a seal costs about %s in gas; --seal-every %s sends at most %d seals a day, for %s in 30 days, and none while nothing is recorded",
		d.Name, transact.ETH(transact.SealCost(e.block.BaseFee)), e.SealEvery, e.sealsIn(1), transact.ETH(e.sealingCost(30)))
}

// checkSealingGas is checkGas for a desk whose records another agent writes.
func (e *exam) checkSealingGas(ctx context.Context, d *config.Desk, operator base.Address) {
	has, err := e.rpc.Do(ctx, evm.Request{Method: "eth_getBalance", Params: []any{operator, evm.Latest}}).Amount()
	if !e.answered("gas", err) {
		return
	}
	// What is left must still be enough for a node to take the last seal.
	spare := new(big.Int).Sub(has, transact.Required(transact.SealGas, e.block.BaseFee))
	found := fmt.Sprintf("%s: the operator has %s", d.Name, transact.ETH(has))
	short := transact.ETH(new(big.Int).Sub(e.sealingCost(30), spare))
	remedy := fmt.Sprintf("send %s, a month of seals, to %s on chain %d: %s",
		short, operator, e.Config.Chain.ID, e.command(d, "deposit --gas "+strings.TrimSuffix(short, " ETH")))
	switch {
	case spare.Sign() < 0:
		e.fail("gas", found+", too little for one seal", remedy)
	case spare.Cmp(e.sealingCost(7)) < 0:
		e.warn("gas", found+", which may not last a week", remedy)
	default:
		e.ok("gas", "%s", found)
	}
}
