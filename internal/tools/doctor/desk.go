package doctor

import (
	"context"
	"fmt"
	"math/big"
	"strings"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// Gas, at about twice what the local chain uses, since fees move and a rollup also charges for data.
const (
	gasToDeploy = transact.DeployGas
	gasToList   = 250_000
	gasToTrade  = transact.TradeGas
	gasToSeal   = transact.SealGas
	// A busy day's trades.
	tradesADay = 10
)

func (e *exam) cost(gas int64) *big.Int { return new(big.Int).Mul(e.gasPrice, big.NewInt(gas)) }

func trades(d *config.Desk) bool { return d.Mode == "ask_first" || d.Mode == "on_its_own" }

// command is a desk command as it must be typed for this desk.
func (e *exam) command(d *config.Desk, words string) string {
	if len(e.Config.Desks) > 1 {
		words += " --desk " + d.Address.String()
	}
	return "`sealbook desk " + words + "`"
}

func (e *exam) checkDesk(ctx context.Context, d *config.Desk) {
	e.checkStopped(ctx, d)
	if d.OwnAgent && (d.Deployed || d.DeploysItself()) && !e.checkHistory(ctx, d) {
		return
	}
	if !d.Deployed && !d.DeploysItself() {
		e.checkPaperAddress(ctx, d)
		e.checkUndeployed(d)
		if d.OwnAgent {
			e.reportSealing(d)
		}
		return
	}
	s, err := deskstate.Read(ctx, e.rpc, d.Address)
	if err != nil {
		e.fail("contract", d.Name+": "+err.Error(), "correct the desk's `address`, or empty it and run `sealbook desk deploy`")
		return
	}
	if d.OwnAgent {
		e.ok("contract", "%s: the Desk exists, and is owned by %s", d.Name, s.Owner)
	} else {
		e.ok("contract", "%s: %s is a Desk, owned by %s", d.Name, s.Address, s.Owner)
		e.checkActions(ctx, d, s)
	}
	if signs := e.checkOperator(d, s); signs && d.OwnAgent {
		e.checkSealingGas(ctx, d, s.Operator)
	} else if signs {
		e.checkGas(ctx, d, s.Operator)
	}
	if d.OwnAgent || s.SealOnly() {
		e.reportSealing(d)
	}
	switch c := e.Config.Chain; {
	case d.OwnAgent || s.SealOnly() && d.Mode == "paper":
	case s.SealOnly():
		e.fail("contract", d.Name+": the Desk only seals", "go back to mode = \"paper\", or empty `address` and run `sealbook desk deploy`")
	case s.USDG != c.USDG || s.Router != c.Router:
		e.fail("contract", d.Name+": the Desk has another USDG or router than the config", "correct [chain], or close this Desk and deploy another")
	default:
		e.checkTrading(d, s)
	}
}

func (e *exam) checkUndeployed(d *config.Desk) {
	toDeploy := e.cost(gasToDeploy + gasToList*int64(len(d.Assets)))
	funds := fmt.Sprintf("send %s and %s to the owner's address on chain %d, then run %s",
		transact.ETH(toDeploy.Add(toDeploy, e.cost(30*(gasToSeal+tradesADay*gasToTrade)))), deskstate.USDG(d.Deposit), e.Config.Chain.ID, e.command(d, "deploy"))
	if d.OwnAgent {
		e.warn("contract", d.Name+": there is no Desk, so calls are recorded and nothing is sealed",
			fmt.Sprintf("send %s to the owner's address on chain %d, then run %s", transact.ETH(e.cost(gasToDeploy+30*gasToSeal)), e.Config.Chain.ID, e.command(d, "deploy")))
		return
	}
	if d.Mode != "paper" {
		e.fail("contract", fmt.Sprintf("%s: mode %s needs a Desk, and there is none", d.Name, d.Mode), funds)
		return
	}
	e.ok("contract", "%s: paper mode needs no Desk, key or gas, and is never sealed", d.Name)
	e.line("", "", "For real money, "+funds)
}

// checkOperator reports whether the agent can sign for the Desk.
func (e *exam) checkOperator(d *config.Desk, s *deskstate.State) bool {
	key, err := d.Operator.Load()
	if err != nil {
		e.fail("key", d.Name+": "+err.Error(), "correct [operator] in the config; if the key is lost, make another with `sealbook agent new-key`, name it there, and run "+e.command(d, "operator"))
		return false
	}
	switch ours := keys.AddressOf(key); ours {
	case s.Operator:
		e.ok("key", "%s: the agent holds the key of the operator, %s", d.Name, ours)
		return true
	case s.Owner:
		e.fail("key", d.Name+": the agent has been given the owner's key, which can withdraw", "give it the operator's key, and keep the owner's elsewhere")
	default:
		e.fail("key", fmt.Sprintf("%s: the agent's key, %s, is not the Desk's operator", d.Name, ours), "run "+e.command(d, "operator"))
	}
	return false
}

func (e *exam) checkGas(ctx context.Context, d *config.Desk, operator base.Address) {
	has, err := e.rpc.Do(ctx, evm.Request{Method: "eth_getBalance", Params: []any{operator, evm.Latest}}).Amount()
	if !e.answered("gas", err) {
		return
	}
	// A desk that does not trade yet is funded for it all the same, so that changing the mode is enough.
	daily, month := int64(gasToSeal), e.cost(30*(gasToSeal+tradesADay*gasToTrade))
	limit := uint64(transact.SealGas)
	if trades(d) {
		limit = transact.TradeGas
		daily += tradesADay * gasToTrade
	}
	found := fmt.Sprintf("%s: the operator has %s", d.Name, transact.ETH(has))
	short := transact.ETH(month.Sub(month, has))
	remedy := fmt.Sprintf("send %s, a month of trading, to %s on chain %d: %s",
		short, operator, e.Config.Chain.ID, e.command(d, "deposit --gas "+strings.TrimSuffix(short, " ETH")))
	switch {
	case has.Cmp(transact.Required(limit, e.block.BaseFee)) < 0:
		e.fail("gas", found+", too little for one transaction", remedy)
	case has.Cmp(e.cost(7*daily)) < 0:
		e.warn("gas", found+", which may not last a week", remedy)
	default:
		e.ok("gas", "%s", found)
	}
}

// checkTrading holds the Desk against what the config asks of it.
func (e *exam) checkTrading(d *config.Desk, s *deskstate.State) {
	// In paper mode these matter only to the owner's next step.
	problem := e.fail
	if d.Mode == "paper" {
		problem = e.warn
	}
	for _, a := range s.Unlisted(d.Assets) {
		problem("contract", fmt.Sprintf("%s: the Desk does not allow %s with the config's pool and feed", d.Name, a.Symbol), "run "+e.command(d, "allow"))
	}
	if d.Vault && s.Vault != e.Config.Chain.Vault {
		problem("contract", d.Name+": the Desk does not have the config's vault, and never can", "set vault = false, or close this Desk and deploy another")
	}
	if s.Paused {
		e.warn("contract", d.Name+": the Desk is paused", "run "+e.command(d, "resume"))
	}
	if s.PerActionCap.Cmp(d.PerActionCap) != 0 || s.DailyCap.Cmp(d.DailyCap) != 0 {
		limits := fmt.Sprintf("limits --per-action %s --daily %s", amount(d.PerActionCap), amount(d.DailyCap))
		e.warn("caps", d.Name+": the Desk's are not the config's, and are the ones that bind: "+s.Limits(),
			"change per_action_cap and daily_cap to match, or run "+e.command(d, limits))
	}
	if s.Value().Sign() == 0 {
		problem("money", d.Name+": the Desk is empty", fmt.Sprintf("send %s to %s on chain %d: %s",
			deskstate.USDG(d.Deposit), s.Address, e.Config.Chain.ID, e.command(d, "deposit "+amount(d.Deposit))))
		return
	}
	e.ok("money", "%s: the Desk is worth %s", d.Name, deskstate.USDG(s.Value()))
	if !trades(d) {
		e.line("", "", fmt.Sprintf("In mode %s it is not traded. To trade it, set mode = \"ask_first\" or \"on_its_own\".", d.Mode))
	}
}

func amount(usdg *big.Int) string { return base.FormatDecimal(usdg, base.USDGDecimals) }
