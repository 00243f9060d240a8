package doctor

import (
	"math/big"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/shared/base"
)

func TestEachFaultIsNamedWithItsRemedy(t *testing.T) {
	chain, db := devnettest.StartRobinhood(t), pgtest.New(t)
	t.Setenv(config.EnvRPC, chain.URL+"/v2/s3cr3t-key")
	t.Setenv("SEALBOOK_OPERATOR_KEY", devnettest.KeyText("operator"))
	path := filepath.Join(t.TempDir(), "sealbook.toml")
	if _, err := config.Init(path, config.Start{Name: "main", Deposit: devnet.Dollars(1000)}); err != nil {
		t.Fatal(err)
	}
	owner, operator := devnet.Key("owner"), devnet.AddressOf(devnet.Key("operator"))
	deploy := func(operator base.Address) base.Address {
		return chain.DeployDesk(chain.Setup(devnet.AddressOf(owner), operator, devnet.Dollars(100), devnet.Dollars(500)))
	}
	sound, empty := deploy(operator), deploy(operator)
	chain.Mint(chain.USDG, sound, devnet.Dollars(1000))
	order := func(function string, args ...any) {
		if _, err := chain.Send(owner, empty, contracts.Pack(function, args...)); err != nil {
			t.Fatal(err)
		}
	}
	unpaid := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error":{"message":"out of credit"}}`, http.StatusPaymentRequired)
	}))
	defer unpaid.Close()
	t.Setenv("KEY", "s3cr3t-model-key")
	const passes, fails = true, false
	for _, c := range []struct {
		passes bool
		want   string
		spoil  func(d *Doctor, desk *config.Desk)
	}{
		{passes, `ok +SPY +pool 660.00, feed 660.00; a buy of 100 USDG costs 0.05%(?s).*ok +money`, func(*Doctor, *config.Desk) {}},
		{passes, `For real money, send 0.00\d+ ETH and 1000 USDG`, func(_ *Doctor, d *config.Desk) { d.Deployed, d.Mode, d.Address = false, "paper", config.NewAddress() }},
		{fails, `paper_address 0x0+4 is a precompile`, func(_ *Doctor, d *config.Desk) { d.Deployed, d.Mode, d.Address = false, "paper", base.Address{19: 4} }},
		{passes, `warn .*paper_address 0x0+1 .*precompile`, func(_ *Doctor, d *config.Desk) { d.Deployed, d.Mode, d.Address = false, "paper", base.Address{19: 1} }},
		{fails, `paper_address \w+ is a contract's`, func(_ *Doctor, d *config.Desk) { d.Deployed, d.Mode = false, "paper" }},
		{passes, `warn +rpc .*only about \d blocks at a time`, func(d *Doctor, _ *config.Desk) {
			chain.Mine(20)
			d.Config.Chain.RPC = devnettest.NewProxy(t, chain, devnettest.Faults{LogBlocks: 9}).URL
		}},
		{fails, `FAIL +agent +main: it is stopped.*\n.*-> The loss stop`, func(_ *Doctor, d *config.Desk) {
			d.Address = deploy(operator)
			chain.Mint(chain.USDG, d.Address, devnet.Dollars(1000))
			if _, err := db.Pool.Exec(t.Context(), `INSERT INTO stops (desk, reason) VALUES ($1, 'The loss stop was reached.')`, d.Address[:]); err != nil {
				t.Fatal(err)
			}
		}},
		{fails, `FAIL .*has made 1 actions, and this database has read 0 and holds none of its records\n.*sealbook restore`, func(_ *Doctor, d *config.Desk) {
			d.Address = empty
			order("checkpoint", base.Hash{1}, big.NewInt(chain.Now().Unix()+600))
		}},
		{fails, `needs a Desk.*\n.*desk deploy`, func(_ *Doctor, d *config.Desk) { d.Deployed = false }},
		{fails, `on chain 4663, and the config on chain 1\n`, func(d *Doctor, _ *config.Desk) { d.Config.Chain.ID = 1 }},
		{fails, "correct `multicall`", func(d *Doctor, _ *config.Desk) { d.Config.Chain.Multicall = operator }},
		{fails, "correct `quoter`", func(d *Doctor, _ *config.Desk) { d.Config.Chain.Quoter = chain.Vault }},
		{fails, "correct `fee_tier`", func(d *Doctor, _ *config.Desk) { d.Config.Chain.Assets[0].FeeTier = 3000 }},
		{fails, "is " + chain.Assets[0].Pool.String() + ", not", func(d *Doctor, _ *config.Desk) { d.Config.Chain.Assets[0].Pool = chain.Assets[1].Pool }},
		{fails, "correct `feed`", func(d *Doctor, _ *config.Desk) { d.Config.Chain.Assets[0].Feed = chain.USDG }},
		{passes, `over limits.max_cost_pct(?s).*warn +caps`, func(_ *Doctor, d *config.Desk) { d.PerActionCap = devnet.Dollars(100_000) }},
		{fails, `FAIL +database`, func(d *Doctor, _ *config.Desk) { d.Database.URL = "postgres://u:s3cr3t@127.0.0.1:x/db" }},
		{fails, `FAIL +model .*402.*\n.*the key in KEY`, func(_ *Doctor, d *config.Desk) {
			d.Model = config.Model{URL: unpaid.URL + "/s3cr3t", Name: "m", KeyEnv: "KEY"}
		}},
		{fails, `is not a Desk`, func(_ *Doctor, d *config.Desk) { d.Address = chain.Vault }},
		{fails, `not the Desk's operator\n.*desk operator`, func(_ *Doctor, d *config.Desk) { d.Address = deploy(base.Address{1}) }},
		{fails, `send 1000 USDG to ` + empty.String(), func(_ *Doctor, d *config.Desk) { d.Address = empty }},
		{fails, `does not allow SPY.*\n.*desk allow(?s).*desk resume`, func(_ *Doctor, d *config.Desk) {
			d.Address = empty
			order("pause")
			order("unlist", chain.Assets[0].Token)
		}},
		{passes, `SPY +its feed is dead(?s).*QQQ +its issuer has paused.*NVDA .*over 8% apart`, func(*Doctor, *config.Desk) {
			chain.KillFeed("SPY")
			chain.PauseToken("QQQ", true)
			chain.SetFeed("NVDA", big.NewInt(1e8), chain.Now())
		}},
		{passes, `ok +gas .*\nok +sealing .* 10m0s sends at most 160 seals a day`, func(_ *Doctor, d *config.Desk) { d.OwnAgent = true }},
		{passes, `may not last a week\n.*a month of seals.*\n.* at most 96000 seals a day`, func(doctor *Doctor, d *config.Desk) {
			chain.SetBaseFee(1e12)
			d.OwnAgent, doctor.SealEvery = true, time.Second
		}},
		{fails, `too little for one transaction\n.*send \d+ ETH, a month of trading, to ` + operator.String(), func(*Doctor, *config.Desk) { chain.SetBaseFee(1e15) }},
		{fails, `FAIL +clock`, func(*Doctor, *config.Desk) { chain.Advance(time.Hour) }},
	} {
		cfg, err := config.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		d := Doctor{Config: cfg, Desks: cfg.Desks, Out: &out, Database: pg.Options{URL: db.URL}}
		desk := &d.Desks[0]
		desk.Address, desk.Deployed, desk.Mode = sound, true, "on_its_own"
		c.spoil(&d, desk)
		err = d.Run(t.Context())
		if (err == nil) != c.passes || !regexp.MustCompile(c.want).MatchString(out.String()) || strings.Contains(out.String(), "s3cr3t") {
			t.Errorf("want %s, got %v:\n%s", c.want, err, &out)
		}
	}
}
