package config

import (
	"errors"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/shared/record"
)

const twoDesks = `[model]
url = "http://127.0.0.1:1/v1"
name = "some-model"

[[desk]]
name = "steady"
paper_address = "0x00000000000000000000000000000000000000a1"
deposit = 500.25
[desk.targets]
nvda = 12.5
SPY = 30
[desk.limits]
tolerance_pct = 1.15

[[desk]]
name = "bold"
address = "0x00000000000000000000000000000000000000a2"
mode = "ask_first"
strategy = "thesis"
thesis = """
Chips lead.
Cash is fine — really."""
assets = ["NVDA", "MU"]
vault = true
model.name = "builtin"
operator = { key_env = "BOLD_KEY" }
`

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, path string) *Config {
	t.Helper()
	c, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestDesksBecomeMandates(t *testing.T) {
	c := load(t, write(t, twoDesks))
	steady, bold := c.Mandate(&c.Desks[0], 1), c.Mandate(&c.Desks[1], 1)
	if a := steady.Assets; len(a) != 2 || a[0].Symbol != "SPY" || a[0].TargetBps != 3000 || a[1].Symbol != "NVDA" || a[1].TargetBps != 1250 {
		t.Errorf("assets: %+v", a)
	}
	if p := steady.Paper; p.Start.Int64() != 500_250_000 || p.PerActionCap.Int64() != 50_025_000 || p.DailyCap.Int64() != 250_125_000 {
		t.Errorf("paper: %+v", p)
	}
	if steady.Limits.ToleranceBps != 115 || steady.ChainID != 4663 || !steady.Vault.IsZero() || c.Desks[0].Deployed || c.Desks[0].Model.Builtin() {
		t.Errorf("steady: %+v", steady)
	}
	if d := c.Desks[1]; bold.Paper != nil || bold.Vault.IsZero() || !d.Deployed || !d.Model.Builtin() || d.Operator.Env != "BOLD_KEY" {
		t.Errorf("bold: %+v", d)
	}
	if _, err := c.Desk(""); err == nil || !strings.Contains(err.Error(), `"steady", "bold"`) {
		t.Errorf("choosing none of two: %v", err)
	}
}

func TestHoweverItWasSaved(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(twoDesks, "\n", "\r\n"))) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	want := load(t, write(t, twoDesks)).Desks
	for name, text := range map[string]string{
		"BOM": "\ufeff" + twoDesks, "CRLF": strings.ReplaceAll(twoDesks, "\n", "\r\n"), "CR": strings.ReplaceAll(twoDesks, "\n", "\r"),
		"blank lines": "\n\n" + twoDesks + "\n \n", "no final newline": strings.TrimSpace(twoDesks), "UTF-16": string(wide),
	} {
		if got := load(t, write(t, text)).Desks; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAMistakeNamesItsKeyAndLine(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{`mode = "ask_first"`, `mode = "askfirst"`, `:18: desk.mode: "askfirst" is not one of`},
		{`mode = "ask_first"`, `mdoe = "ask_first"`, `:18: desk.mdoe: no such key`},
		{`mode = "ask_first"`, `mode = ask_first`, `:18: mode: `},
		{`mode = "ask_first"`, "mode\u00a0= \"ask_first\"", `:18: mode: expected '=' after key; the line has a no-break space (U+00A0) in column 5`},
		{`mode = "ask_first"`, "mode =\u202f\"ask_first\"", `:18: mode: the line has a no-break space (U+202F) in column 7`},
		{`SPY = 30`, "SPY = 30\u00a0", `:11: SPY: the line has a no-break space`},
		{`[model]`, "\u00a0\u00a0[model]", `:1: the line has a no-break space`},
		{`vault = true`, "vault = \"\u200b\"", `:24: desk.vault: must be true or false, without quotes; the line has an invisible character`},
		{`SPY = 30`, "SPY = 30\nSPY = 20", `:12: SPY: `},
		{`SPY = 30`, `SPY = "30%"`, `:11: desk.targets.SPY: must be a number`},
		{`SPY = 30`, `SPY = 40`, `:11: desk.targets.SPY: 40% is more than limits.max_weight_pct`},
		{`SPY = 30`, `SPX = 30`, `:11: desk.targets.SPX: the chain has no asset "SPX"`},
		{`SPY = 30`, "SPY = 30\nQQQ = 30\nMU = 30", `:9: desk.targets: add up to 102.5%`},
		{`1.15`, `-1`, `:13: desk.limits.tolerance_pct: must be a number`},
		{`1.15`, `nan`, `:13: desk.limits.tolerance_pct: must be a number`},
		{`500.25`, `0`, `:8: desk.deposit: must be more than 0`},
		{`"MU"]`, `"MU", "mu"]`, `:23: desk.assets: names mu twice`},
		{`name = "bold"`, `name = "Steady"`, `:16: desk.name: another desk`},
		{`name = "bold"`, ``, `:15: desk.name: is missing`},
		{`00a2"`, `00a1"`, `:17: desk.address: is "steady"'s already`},
		{`0x00000000000000000000000000000000000000a2`, `0x5fc5360D0400a0Fd4f2af552ADD042D716F1d169`, `:17: desk.address: the address's capitals`},
		{`"BOLD_KEY"`, `"sk-secret"`, `:26: desk.operator.key_env: must be the name of an environment variable`},
		{`"http://127.0.0.1:1/v1"`, `"sk-secret"`, `:2: model.url: must be a URL`},
		{`vault = true`, `vault = "yes"`, `:24: desk.vault: must be true or false`},
		{`[model]`, "[chain]\nid = 5\n[model]", `:1: chain.usdg: is missing`},
	} {
		_, err := Load(write(t, strings.Replace(twoDesks, c.from, c.to, 1)))
		if err == nil || !strings.Contains(err.Error(), "s.toml"+c.want) || strings.Contains(err.Error(), "sk-secret") {
			t.Errorf("%s: got %v, want %s", c.to, err, c.want)
		}
	}
	if _, err := Load(filepath.Join(t.TempDir(), "none")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("no file: %v", err)
	}
}

func TestTheEnvironmentGivesTheRPC(t *testing.T) {
	t.Setenv(EnvRPC, "http://127.0.0.1:1/sk-secret")
	c := load(t, write(t, twoDesks))
	if c.Chain.RPC != "http://127.0.0.1:1/sk-secret" {
		t.Errorf("rpc: %s", c.Chain.RPC)
	}
	path := filepath.Join(t.TempDir(), DefaultPath)
	copied, err := Init(path, Start{Name: "main", Deposit: big.NewInt(1e9), Chain: &c.Chain})
	if text, _ := os.ReadFile(path); err != nil || strings.Contains(string(text), "sk-secret") || !reflect.DeepEqual(copied.Chain, c.Chain) {
		t.Errorf("a copied chain: %v\n%s", err, text)
	}
}

func TestInit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", DefaultPath)
	start := Start{Name: `my "desk"`, Deposit: big.NewInt(200e6)}
	if _, err := Init(path, start); err != nil {
		t.Fatal(err)
	}
	c := load(t, path)
	if d := c.Desks[0]; d.Name != start.Name || d.Mode != "paper" || d.Deployed || len(d.Assets) != 4 || d.PerActionCap.Int64() != 20e6 {
		t.Errorf("desk: %+v", d)
	}
	if _, err := c.Operator.Load(); err != nil {
		t.Errorf("the operator's key: %v", err)
	}
	if _, err := Init(path, start); err == nil {
		t.Error("init replaced a file")
	}

	text, _ := os.ReadFile(path)
	head, limits, _ := strings.Cut(string(text), "[desk.limits]")
	shown := load(t, write(t, head+"[desk.limits]"+regexp.MustCompile(`(?m)^# `).ReplaceAllString(limits, ""))).Desks[0].Limits
	if shown.LargeAction = nil; !reflect.DeepEqual(shown, record.DefaultLimits()) {
		t.Errorf("the comments show %+v", shown)
	}

	start.Thesis, start.Symbols = "Chips.\n\\ \x00\x7f", []string{"mu"}
	second, err := Init(filepath.Join(filepath.Dir(path), "second.toml"), start)
	if err != nil || second.Desks[0].Thesis != start.Thesis || second.Operator != c.Operator {
		t.Errorf("a second file: %+v, %v", second, err)
	}
}

func TestSetAddressChangesOneLine(t *testing.T) {
	text := strings.ReplaceAll("# mine\n"+twoDesks, "\n", "\r\n")
	path := write(t, text)
	for i, name := range []string{"steady", "bold"} {
		address := NewAddress()
		if err := SetAddress(path, name, address); err != nil {
			t.Fatal(err)
		}
		if d := load(t, path).Desks[i]; d.Address != address || !d.Deployed {
			t.Errorf("%s: %+v", name, d)
		}
	}
	after, _ := os.ReadFile(path)
	line := regexp.MustCompile(`(?m)^address = .*\n`)
	if line.ReplaceAllString(string(after), "") != line.ReplaceAllString(text, "") {
		t.Errorf("other lines changed:\n%s", after)
	}
}

func TestTheOwnerChoosesNotices(t *testing.T) {
	for text, want := range map[string]int{"": len(notify.Kinds), "notices = []": 0, `notices = ["trade"]`: 1} {
		if got := load(t, write(t, text)).Notices; len(got) != want || got == nil {
			t.Errorf("%q gives %q", text, got)
		}
	}
	if _, err := Load(write(t, `notices = ["trades"]`)); err == nil || !strings.Contains(err.Error(), `:1: notices: "trades" is not one of`) {
		t.Error(err)
	}
}
