package config

import (
	"strings"
	"testing"
)

func TestAChainThatOnlySealsNeedsNoMarket(t *testing.T) {
	t.Setenv(EnvRPC, "")
	const own = "\n[[desk]]\nname = \"mine\"\nown_agent = true\ndeployer = \"0x6ac7ea33f8831ea9dcc53393aaa88b25a785dbf0\"\n"
	for chain, want := range map[string]struct {
		id        uint64
		rpc       string
		rehearsal bool
	}{
		`preset = "arbitrum"`: {42161, "https://arb1.arbitrum.io/rpc", false},
		`id = 46630`:          {46630, "https://rpc.testnet.chain.robinhood.com", false},
		"id = 8453\nrpc = \"http://127.0.0.1:1\"":         {8453, "http://127.0.0.1:1", false},
		"id = 31337\nrpc = \"http://127.0.0.1:1\"":        {31337, "http://127.0.0.1:1", true},
		"id = 31337\nrpc = \"http://127.0.0.1:1/secret\"": {31337, "http://127.0.0.1:1/secret", false},
	} {
		c := load(t, write(t, "[chain]\n"+chain+own))
		if c.Chain.ID != want.id || c.Chain.RPC != want.rpc || c.Chain.IsRehearsal() != want.rehearsal {
			t.Errorf("%s gives %+v", chain, c.Chain)
		}
		// The usual worked example of a contract's address, from this sender and nonce 0.
		if d := c.Desks[0]; d.Address.String() != "0xcd234a471b72ba2f1ccf0a70fcaba648a5eecd8d" || d.Owner != NoOwner {
			t.Errorf("the desk is at %s, and its owner is %s", d.Address, d.Owner)
		}
	}
	if _, err := Load(write(t, "[chain]\npreset = \"arbitrum\"\n"+twoDesks)); err == nil || !strings.Contains(err.Error(), "chain.usdg: is missing") {
		t.Errorf("Sealbook's agent has nothing to trade there: %v", err)
	}
}
