package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/shared/evm"
)

func TestCheckingTheDemo(t *testing.T) {
	d, err := demo.Start(t.Context(), demo.Options{History: 24 * time.Hour, DatabaseURL: pgtest.Empty(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	book := ledger.New(d.DB.Pool)
	seals, err := book.Seals(t.Context(), d.Rebalance, 1, 100)
	if err != nil {
		t.Fatal(err)
	}
	buy := seals[slices.IndexFunc(seals, func(s ledger.Seal) bool { return s.Kind == evm.Bought })]
	env := []string{"SITE=" + d.SiteURL, "RPC=" + d.Chain.URL, "DESK=" + d.Rebalance.String(), fmt.Sprint("SEQ=", buy.RecordSeq)}

	t.Run("the guide", func(t *testing.T) {
		examples := []string{"examples/", doctest.Root(t) + "/examples/"}
		output := (&doctest.Shell{Env: env, Replace: examples}).Guide(t, "docs/check.md")
		for _, want := range []string{"VERIFIED: Record", `"trade":"matched"`, "VERIFIED: The history", "fingerprint " + buy.DecisionHash.String() + "\n", fmt.Sprint("sealed in block ", buy.BlockNumber)} {
			if !strings.Contains(output, want) {
				t.Errorf("no %q in\n%s", want, output)
			}
		}
	})
	t.Run("the guide to watch", func(t *testing.T) {
		if output := (&doctest.Shell{Env: env}).Guide(t, "docs/watch.md"); strings.Count(output, "VERIFIED: The history") != 2 {
			t.Error(output)
		}
	})
	t.Run("the commands", func(t *testing.T) {
		p := scriptParams("testdata/verify")
		p.Setup = func(e *testscript.Env) error {
			e.Vars = append(append(e.Vars, env...), "PAPER="+d.Paper.String(), "FINGERPRINT="+buy.DecisionHash.String())
			_, err := export.Once(t.Context(), d.DB.Pool, e.WorkDir+"/site")
			return err
		}
		testscript.Run(t, p)
	})
	t.Run("the browser gives the same reports", func(t *testing.T) {
		page := browsertest.New(t).Page(t)
		page.Open(d.SiteURL + "verify.html")
		same := func(command, target string, flags ...string) {
			out, err := exec.CommandContext(t.Context(), "sealbook", append([]string{command, target, "--json", "--rpc", d.Chain.URL}, flags...)...).Output()
			var want any
			if err != nil || json.Unmarshal(out, &want) != nil {
				t.Fatalf("%s %s: %v\n%s", command, target, err, out)
			}
			got := browsertest.Eval[any](page, fmt.Sprintf(`import("./verifier/sealbook.js").then((m) => m.load()).then((s) => s.%s(new URL(%q), { rpc: [%q], deep: %t }))`,
				command, target, d.Chain.URL, len(flags) > 0))
			if !reflect.DeepEqual(got, want) {
				t.Errorf("the browser gives\n%v\nand the command\n%v", got, want)
			}
		}
		same("verify", fmt.Sprintf("%sdecision.html?desk=%s&seq=%d", d.SiteURL, d.Rebalance, buy.RecordSeq))
		for _, desk := range d.Config.Desks {
			same("audit", d.SiteURL+"data/"+desk.Address.String(), "--deep")
		}
	})
}
