package main

import (
	"encoding/hex"
	"math/big"
	"os"
	"path/filepath"
	"testing"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/clocktest"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/internal/tools/devnet"
)

// TestAgentScripts gives each script an empty database, an owner with money, and a chain that chain.toml describes.
func TestAgentScripts(t *testing.T) {
	params := scriptParams("testdata/agent")
	params.Setup = func(env *testscript.Env) error {
		chain, owner := devnettest.Start(t, devnet.Options{Still: true}), devnet.Key("owner")
		chain.FollowWallClock()
		chain.SendETH(devnet.AddressOf(owner), big.NewInt(1e18))
		chain.Mint(chain.USDG, devnet.AddressOf(owner), devnet.Dollars(1000))
		env.Vars = append(env.Vars, "DATABASE_URL="+pgtest.Empty(t), "SEALBOOK_OWNER_KEY="+hex.EncodeToString(crypto.FromECDSA(owner)))
		env.Setenv(clocktest.Variable, os.Getenv(clocktest.Variable))
		return config.WriteChain(filepath.Join(env.WorkDir, "chain.toml"), "data", demo.ChainConfig(chain))
	}
	testscript.Run(t, params)
}
