package agent_test

import (
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestARedemptionThatTheVaultCannotPayIsNotRecorded(t *testing.T) {
	r := newRig(t, withCaps(100, 2000), func(_ *devnet.Options, d *config.Desk) { d.Vault = true })
	h := r.hook("vault_refusing")
	r.aim(10)
	r.expect(r.look("ACTED", "ACTED")[1], "candidate.side", "sweep")
	r.chain.LendOutVault(true)
	r.aim(10, 30, 30)
	// The cash at hand pays for the first two buys.
	r.look("ACTED", "ACTED")
	r.look()
	for _, mode := range []string{"on_its_own", "on_its_own", "ask_first"} {
		r.desk.Mode = mode
		report, err := r.try()
		if err != nil || len(report.Records) > 0 || report.Stopped != "" || !strings.Contains(report.Withheld, "lent out") {
			t.Fatalf("%s: %+v, %v", mode, report, err)
		}
	}
	h.expect("vault_refusing cannot pay out 100.00 USDG")

	r.desk.Mode = "on_its_own"
	r.aim(0, 30, 30)
	r.expect(r.look()[0], "candidate.side", "sell", "outcome", "ACTED")
	r.chain.LendOutVault(false)
	redeemed := r.look()[0]
	r.expect(redeemed, "candidate.side", "redeem")
	r.expect(r.result(redeemed), "status", "landed")
	h.expect("vault_recovered")
	r.audit(verify.Verified)
}
