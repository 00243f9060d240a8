package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
)

// TestDeskScripts gives each script a chain at $RPC with the preset's addresses,
// an owner with ETH and 5,000 USDG, and these commands:
//
//	keep NAME            set a variable to the last command's output
//	wallet               send the last command's output as the owner's wallet would; sets $TX
//	give SYMBOL ADDRESS  mint one token
func TestDeskScripts(t *testing.T) {
	owner := devnet.Key("owner")
	chainOf := func(ts *testscript.TestScript) *devnet.Chain { return ts.Value("chain").(*devnet.Chain) }
	p := scriptParams("testdata/desk")
	p.Setup = func(env *testscript.Env) error {
		chain := devnettest.StartRobinhood(env.T().(testing.TB))
		chain.Fund(devnet.AddressOf(owner))
		chain.Mint(chain.USDG, devnet.AddressOf(owner), devnet.Dollars(5000))
		env.Values["chain"] = chain
		if strings.HasSuffix(env.WorkDir, "refund") {
			env.Setenv("DATABASE_URL", pgtest.New(env.T().(testing.TB)).URL)
		}
		env.Vars = append(env.Vars, "RPC="+chain.URL, "SEALBOOK_RPC_URL="+chain.URL, "USDG="+chain.USDG.String(),
			"OWNER="+devnet.AddressOf(owner).String(), "OWNER_KEY="+devnettest.KeyText("owner"))
		return nil
	}
	p.Cmds["keep"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
	}
	p.Cmds["give"] = func(ts *testscript.TestScript, _ bool, args []string) {
		to, err := base.ParseAddress(args[1])
		ts.Check(err)
		chainOf(ts).Mint(chainOf(ts).Asset(args[0]).Token, to, devnet.Units("1", 18))
	}
	p.Cmds["wallet"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		for line := range strings.Lines(ts.ReadFile("stdout")) {
			var tx struct {
				ChainID  hexutil.Uint64
				From, To base.Address
				Data     hexutil.Bytes
			}
			ts.Check(json.Unmarshal([]byte(line), &tx))
			if tx.From != devnet.AddressOf(owner) || uint64(tx.ChainID) != chainOf(ts).ID {
				ts.Fatalf("not for this wallet: %s", line)
			}
			receipt, err := chainOf(ts).Send(owner, tx.To, tx.Data)
			ts.Check(err)
			ts.Setenv("TX", receipt.TxHash.Hex())
		}
	}
	testscript.Run(t, p)
}
