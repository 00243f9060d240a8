package config

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

//go:embed sealbook.toml.tmpl
var templateText string

const (
	keystoreName   = "operator.keystore.json"
	passphraseName = "operator.passphrase"
)

// A Start is what the owner tells `init`.
type Start struct {
	Name    string
	Deposit *big.Int
	Thesis  string   // empty for the rebalance strategy
	Symbols []string // empty for the chain's first four
	Chain   *Chain   // nil for the Robinhood preset

	// Copy, if not nil, gives the strategy, assets and limits, and with Paper the cash and caps too.
	Copy *record.Mandate
	// OwnAgent makes a desk for another program's records, which has no mandate.
	OwnAgent bool
}

// Init writes a commented file for one desk and, unless one is beside it
// already, the operator's key. It replaces nothing.
func Init(path string, start Start) (*Config, error) {
	if _, err := os.Lstat(path); err == nil {
		return nil, fmt.Errorf("%s exists already: edit it, or name another file with --config", path)
	}
	dir := filepath.Dir(path)
	key := keys.Operator(filepath.Join(dir, keystoreName))
	_, err := os.Stat(key.Keystore)
	newKey := errors.Is(err, fs.ErrNotExist)
	passphraseFile := ""
	if _, err := os.Stat(filepath.Join(dir, passphraseName)); err == nil || newKey && os.Getenv(key.PassphraseEnv) == "" {
		passphraseFile, key.PassphraseFile = passphraseName, filepath.Join(dir, passphraseName)
	}
	text, err := start.render(passphraseFile)
	if err != nil {
		return nil, err
	}
	c, err := read(path, text)
	if err != nil {
		return nil, fmt.Errorf("nothing was written, since the file would be refused:\n%w", err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if newKey {
		if _, err := key.Create(); err != nil {
			return nil, fmt.Errorf("making the operator's key: %w", err)
		}
	}
	return c, os.WriteFile(path, text, 0o600)
}

func (s Start) render(passphraseFile string) ([]byte, error) {
	chain := Robinhood()
	if s.Chain != nil {
		chain = *s.Chain
	}
	if os.Getenv(EnvRPC) != "" {
		chain.RPC = "" // the environment's URL may hold a key, and stays there
	}
	d := Desk{Name: s.Name, Address: NewAddress(), OwnAgent: s.OwnAgent, Deposit: s.Deposit}
	d.PerActionCap, d.DailyCap = ProposeCaps(s.Deposit)
	fill := s.propose
	if s.Copy != nil {
		fill = s.copyMandate
	}
	if err := fill(&d, chain); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err := templates().Execute(&text, struct {
		Desk
		Default                  record.Limits
		Chain                    Chain
		Custom                   bool
		Keystore, PassphraseFile string
	}{d, record.DefaultLimits(), chain, s.Chain != nil, keystoreName, passphraseFile})
	return text.Bytes(), err
}

func (s Start) propose(d *Desk, chain Chain) error {
	d.Strategy, d.Thesis, d.Limits = "rebalance", s.Thesis, record.DefaultLimits()
	if s.Thesis != "" {
		d.Strategy = "thesis"
	}
	for _, symbol := range s.Symbols {
		i := findAsset(chain.Assets, strings.TrimSpace(symbol))
		if i < 0 {
			return fmt.Errorf("the chain has no asset %q; it has %s", symbol, symbols(chain.Assets))
		}
		d.Assets = append(d.Assets, chain.Assets[i])
	}
	if len(s.Symbols) == 0 {
		d.Assets = slices.Clone(chain.Assets[:min(4, len(chain.Assets))])
	}
	for i := range d.Assets {
		// Equal whole percents that leave drift some room under the largest weight and over the cash floor.
		d.Assets[i].TargetBps = int64(min(80/len(d.Assets), 30)) * 100
	}
	return nil
}

// copyMandate takes no address from the mandate: a stranger's "NVDA" could be any
// token, and the owner may later put money behind this file.
func (s Start) copyMandate(d *Desk, chain Chain) error {
	const describe = "describe the chain in a config file, and name that with --chain-from"
	m := s.Copy
	if m.ChainID != chain.ID {
		return fmt.Errorf("that desk is on chain %d, not %d; %s", m.ChainID, chain.ID, describe)
	}
	if m.USDG != chain.USDG {
		return fmt.Errorf("that desk's cash is the token %s, which is not the chain's USDG; if you trust it, %s", m.USDG, describe)
	}
	for _, theirs := range m.Assets {
		i := slices.IndexFunc(chain.Assets, func(ours record.Asset) bool {
			return ours.Token == theirs.Token && ours.Pool == theirs.Pool && ours.Feed == theirs.Feed && ours.FeeTier == theirs.FeeTier
		})
		if i < 0 {
			return fmt.Errorf("that desk's %q (token %s, pool %s, feed %s, fee tier %d) is not among the chain's assets; if you trust it, %s",
				theirs.Symbol, theirs.Token, theirs.Pool, theirs.Feed, theirs.FeeTier, describe)
		}
		theirs.Symbol = chain.Assets[i].Symbol
		d.Assets = append(d.Assets, theirs)
	}
	d.Strategy, d.Thesis, d.Limits = m.Strategy, m.Thesis, m.Limits
	if p := m.Paper; p != nil {
		d.Deposit, d.PerActionCap, d.DailyCap = p.Start, p.PerActionCap, p.DailyCap
	}
	return nil
}

// WriteChain writes a file with no desks: only a chain, and the data folder beside it.
func WriteChain(path, data string, chain Chain) error {
	text := bytes.NewBufferString("data = " + quote(data) + "\n\n[chain]\n")
	if err := templates().ExecuteTemplate(text, "chain", chain); err != nil {
		return err
	}
	return os.WriteFile(path, append(text.Bytes(), '\n'), 0o600)
}

func templates() *template.Template {
	key := func(text string) string {
		if strings.Contains(text, ".") {
			return quote(text)
		}
		return text
	}
	return template.Must(template.New("").Funcs(template.FuncMap{
		"quote": quote, "key": key, "usdg": usdg, "percent": percent, "symbols": symbols,
		// A limit that has its default value is shown as a comment.
		"commentIfSame": func(value, usual any) string {
			if fmt.Sprint(value) == fmt.Sprint(usual) {
				return "# "
			}
			return ""
		},
	}).Parse(templateText))
}

// A JSON string is a TOML one too, but for DEL.
func quote(text string) string {
	return strings.ReplaceAll(string(canon.Of(text).Bytes()), "\x7f", `\u007f`)
}

// ParseUSDG reads an amount that the owner typed.
func ParseUSDG(text string) (*big.Int, error) {
	units, err := base.ParseDecimal(text, base.USDGDecimals)
	if err != nil || units.Sign() == 0 {
		return nil, fmt.Errorf("%q is not an amount of USDG, such as 250 or 99.50", text)
	}
	return units, nil
}
