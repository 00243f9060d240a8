package main

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"testing"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
)

// TestSealAndSync gives its scripts a Desk for sealing only, two of its records,
// two empty databases, and no config file.
func TestSealAndSync(t *testing.T) {
	owner, operator := devnet.Key("owner"), devnet.Key("operator")
	chain := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday})
	otherChain := devnettest.Start(t, devnet.Options{ChainID: 5})
	desk := chain.DeployDesk(contracts.Setup{
		Owner: devnet.AddressOf(owner), Operator: devnet.AddressOf(operator), PerActionCap: new(big.Int), DailyCap: new(big.Int),
	})
	params := scriptParams("testdata/seal")
	params.Setup = func(env *testscript.Env) error {
		env.Vars = append(env.Vars, "DATABASE_URL="+pgtest.Empty(t), "OTHER_DB="+pgtest.Empty(t), "DESK="+desk.String(),
			"RPC="+chain.URL, "OTHER_CHAIN="+otherChain.URL, "KEY="+hex.EncodeToString(crypto.FromECDSA(operator)))
		for n := 1; n <= 2; n++ {
			draft := ledgertest.Draft(desk, n).With("decidedAt", base.Time(chain.Now().UnixMilli()))
			if err := os.WriteFile(filepath.Join(env.WorkDir, fmt.Sprint(n, ".json")), draft.Bytes(), 0o600); err != nil {
				return err
			}
		}
		return nil
	}
	testscript.Run(t, params)
}
