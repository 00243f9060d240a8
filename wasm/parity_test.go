//go:build !js

package main_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
)

func TestCommandAndBrowserAgreeOnTheDemo(t *testing.T) {
	d, err := demo.Start(t.Context(), demo.Options{History: 48 * time.Hour, End: devnettest.Tuesday, DatabaseURL: pgtest.Empty(t)})
	check(t, err)
	defer d.Close()
	page := browsertest.New(t).Page(t)
	page.Open(d.SiteURL)

	both := func(command, target string, deep bool) (report map[string]any) {
		t.Helper()
		args := []string{command, target, "--json", "--rpc", d.Chain.URL}
		if deep {
			args = append(args, "--deep")
		}
		// The exit code is the verdict's, which the report repeats.
		output, _ := exec.Command(doctest.Binary(t), args...).Output()
		check(t, json.Unmarshal(output, &report))
		inBrowser := browsertest.Eval[map[string]any](page, fmt.Sprintf(`import("./verifier/sealbook.js").then(async ({ load }) =>
			(await load()).%s(new URL(%q), { rpc: [%q], deep: %t }))`, command, target, d.Chain.URL, deep))
		if !reflect.DeepEqual(report, inBrowser) {
			t.Errorf("%q gives\n%v\nand the browser\n%v", args, report, inBrowser)
		}
		return report
	}

	for _, desk := range []base.Address{d.Rebalance, d.Thesis, d.Paper, d.Gateway} {
		statement := both("statement", d.SiteURL+"agent.html?desk="+desk.String(), false)
		if traded := desk == d.Rebalance || desk == d.Thesis; statement["verdict"] != "verified" || traded != (statement["returnBps"] != nil) {
			t.Fatalf("the statement of %s: %v", desk, statement)
		}
		file := filepath.Join(t.TempDir(), "entries.csv")
		run(t, ".", nil, doctest.Binary(t), "statement", desk.String(), "--rpc", d.Chain.URL, "--csv", file)
		written, err := os.ReadFile(file)
		check(t, err)
		if inBrowser := browsertest.Eval[string](page, fmt.Sprintf(`import("./verifier/sealbook.js").then(({ load }) => load()).then(async (sealbook) =>
			sealbook.statementCsv(await sealbook.statement(%q, { rpc: [%[2]q] }), { rpc: [%[2]q] }))`, desk, d.Chain.URL)); inBrowser != string(written) {
			t.Errorf("the command writes\n%s\nand the browser\n%s", written, inBrowser)
		}
	}
	if got := browsertest.Eval[string](page, fmt.Sprintf(`import("./verifier/sealbook.js").then(({ load }) => load()).then(async (sealbook) => {
		const [desk, rpc] = [%q, [%q]];
		const { since, time, valueUsdg } = await sealbook.statement(desk, { rpc });
		const { earlier } = await sealbook.statement(desk, { rpc, at: [{ time: new Date(Date.parse(since) - 1000).toISOString() }, { time }] });
		const { desks } = await sealbook.otherDesks(desk, { rpc });
		return [earlier[0].valueUsdg, earlier[1].valueUsdg === valueUsdg, desks.some((other) => other.desk === %q)].join();
	})`, d.Rebalance, d.Chain.URL, d.Thesis)); got != "0,true,true" {
		t.Errorf("the value before the first deposit, whether today's is right, and whether the owner's other desk is found: %s", got)
	}
	if score := both("score", d.SiteURL+archive.DeskPath(d.Gateway), false); score["verdict"] != "verified" || score["hidden"] != 1.0 {
		t.Errorf("the score: %v", score)
	}
	for _, desk := range []base.Address{d.Rebalance, d.Thesis, d.Paper} {
		both("audit", d.SiteURL+archive.DeskPath(desk), false)
		audit := both("audit", d.SiteURL+archive.DeskPath(desk), true)
		if audit["verdict"] != "verified" || audit["code"] != "recognised" {
			t.Fatalf("the deep audit of %s: %v", desk, audit)
		}
		if caveats := fmt.Sprint(audit["caveats"]); strings.Contains(caveats, "return_differs") || strings.Contains(caveats, "unchecked_return") || audit["statement"] == nil {
			t.Errorf("the deep audit of %s doubts its return: %v", desk, audit["caveats"])
		}
		for _, step := range audit["checks"].([]any) {
			if step.(map[string]any)["status"] == "unknown" && desk != d.Paper {
				t.Errorf("a live desk has %v", step)
			}
		}
		sealed, newest := audit["sealedThrough"].(float64), audit["records"].(float64)
		for _, seq := range []float64{1, 2, 3, sealed, newest} {
			want := "verified"
			if seq > sealed {
				want = "unsealed"
			}
			if report := both("verify", fmt.Sprintf("%sdecision.html?desk=%s&seq=%v", d.SiteURL, desk, seq), false); report["verdict"] != want {
				t.Errorf("record %v of %s: %v", seq, desk, report)
			}
		}
	}
}
