package doctor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/seal"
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

// checkHistory finds what would make the gateway refuse to record or fail to seal. It reports whether to look at the Desk itself.
func (e *exam) checkHistory(ctx context.Context, d *config.Desk) bool {
	if e.db == nil {
		return d.Deployed
	}
	// With no key, it sends nothing.
	sealer, err := seal.Target{Config: e.Config, Desk: d.Address}.Open(ctx, e.db.Pool)
	var standing seal.Standing
	if err == nil {
		standing, err = sealer.Inspect(ctx)
	}
	switch refusal, refused := errors.AsType[*seal.Refusal](err); {
	case refused:
		e.fail("history", d.Name+": "+refusal.Cause, refusal.Advice)
		return false
	case errors.Is(err, seal.ErrNotDeployed):
		e.checkDeployer(ctx, d)
		return false
	case err != nil:
		e.fail("history", d.Name+": the Desk's actions could not be read: "+err.Error(), "check the desk's `address`, or "+anotherRPC)
	case standing.Fault != "":
		e.fail("history", d.Name+": nothing can be sealed", standing.Fault)
	default:
		e.ok("history", "%s: the database has the record of each of the operator's seals", d.Name)
	}
	return true
}

// checkDeployer is for a Desk that its operator has yet to create.
func (e *exam) checkDeployer(ctx context.Context, d *config.Desk) {
	const remedy = "name the key that `sealbook init` made under [operator], since no other can create the Desk"
	if key, err := d.Operator.Load(); err != nil {
		e.fail("key", d.Name+": "+err.Error(), remedy)
	} else if keys.AddressOf(key) != d.Deployer {
		e.fail("key", fmt.Sprintf("%s: the operator's key is not that of %s", d.Name, d.Deployer), remedy)
	}
	e.warn("contract", d.Name+": there is no Desk yet; the gateway creates it, and seals what it has recorded, once the operator has ETH",
		seal.FirstFunding(ctx, e.Config.Chain, d).String())
	e.reportSealing(d)
}
