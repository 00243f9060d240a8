package config

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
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
	// Chain is one that is copied from another file. Without it, ChainName is a preset's name or any chain's id, or "" for Robinhood Chain.
	Chain     *Chain
	ChainName string

	// Copy, if not nil, gives the strategy, assets and limits, and with Paper the cash and caps too.
	Copy *record.Mandate
	// OwnAgent makes a desk for another program's records, which has no mandate.
	OwnAgent bool
	// Owner is the owner of such a desk's Desk, which its operator deploys. Zero stands for [NoOwner].
	Owner base.Address
}

// Init writes a commented file for one desk and, unless one is beside it already, the
// operator's key. It keeps the key and the data out of git. It replaces nothing.
func Init(path string, start Start) (*Config, error) {
	if _, err := os.Lstat(path); err == nil {
		return nil, fmt.Errorf("%s exists already: edit it, or name another file with --config", path)
	}
	dir := filepath.Dir(path)
	key, isNew := start.key(dir)
	// A trial with a made-up operator, since no key is to be left behind by a mistake.
	if _, _, err := start.file(path, key, NewAddress()); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if err := ignoreInGit(dir); err != nil {
		return nil, fmt.Errorf("keeping the key out of git: %w", err)
	}
	if isNew {
		if _, err := key.Create(); err != nil {
			return nil, fmt.Errorf("making the operator's key: %w", err)
		}
	}
	operator, err := key.Address()
	if err != nil {
		return nil, fmt.Errorf("reading the operator's key: %w", err)
	}
	c, text, err := start.file(path, key, operator)
	if err != nil {
		return nil, err
	}
	return c, os.WriteFile(path, text, 0o600)
}

// ReusesKey reports whether [Init] would take a key that exists already.
func (s Start) ReusesKey(path string) bool {
	_, isNew := s.key(filepath.Dir(path))
	return !isNew
}

// key says where the operator's key is or will be, and whether it must be made.
func (s Start) key(dir string) (key keys.Source, isNew bool) {
	key = keys.Operator(filepath.Join(dir, keystoreName))
	_, err := os.Stat(key.Keystore)
	isNew = errors.Is(err, fs.ErrNotExist)
	if s.OwnAgent && key.InEnv() {
		// The Desk follows from that key, so no other may take its place when the variable is unset.
		return keys.Operator(""), false
	}
	if _, err := os.Stat(filepath.Join(dir, passphraseName)); err == nil || isNew && os.Getenv(key.PassphraseEnv) == "" {
		key.PassphraseFile = filepath.Join(dir, passphraseName)
	}
	return key, isNew
}

// ignoreInGit adds to the folder's .gitignore the lines that it lacks.
func ignoreInGit(dir string) error {
	file, err := os.OpenFile(filepath.Join(dir, ".gitignore"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	saved, err := io.ReadAll(file)
	lines := strings.Split(strings.ReplaceAll(string(saved), "\r", ""), "\n")
	missing := slices.DeleteFunc([]string{"*.keystore.json", "*.passphrase", defaultData + "/"}, func(line string) bool { return slices.Contains(lines, line) })
	if err == nil && len(missing) > 0 {
		text := "# The operator's key, and the ledger with its withheld files.\n" + strings.Join(missing, "\n") + "\n"
		if len(saved) > 0 {
			text = "\n" + text
		}
		_, err = file.WriteString(text)
	}
	return errors.Join(err, file.Close())
}

// file gives the config and its text.
func (s Start) file(path string, key keys.Source, operator base.Address) (*Config, []byte, error) {
	text, err := s.render(key, operator)
	if err != nil {
		return nil, nil, err
	}
	c, err := read(path, text)
	if err != nil {
		return nil, nil, fmt.Errorf("nothing was written, since the file would be refused:\n%w", err)
	}
	return c, text, nil
}

// chain also gives the name of the chain's preset, or "" if the file must describe it.
func (s Start) chain() (chain Chain, preset string, err error) {
	if s.Chain != nil {
		chain = *s.Chain
	} else if chain, err = namedChain(cmp.Or(s.ChainName, Presets[0])); err != nil {
		return chain, "", err
	} else {
		preset = presetName(chain.ID)
	}
	if !s.OwnAgent && !chain.HasMarket() {
		return chain, "", fmt.Errorf("chain %d has no market that Sealbook's agent knows, so it is only for --own-agent", chain.ID)
	}
	if os.Getenv(EnvRPC) != "" {
		chain.RPC = "" // the environment's URL may hold a key, and stays there
	}
	return chain, preset, nil
}

func (s Start) render(key keys.Source, operator base.Address) ([]byte, error) {
	chain, preset, err := s.chain()
	if err != nil {
		return nil, err
	}
	d := Desk{Name: s.Name, Address: NewAddress(), OwnAgent: s.OwnAgent, Deposit: s.Deposit}
	switch {
	case s.OwnAgent:
		d.Deployer, d.Owner = operator, cmp.Or(s.Owner, NoOwner)
	case s.Copy != nil:
		d.PerActionCap, d.DailyCap = ProposeCaps(s.Deposit)
		err = s.copyMandate(&d, chain)
	default:
		d.PerActionCap, d.DailyCap = ProposeCaps(s.Deposit)
		err = s.propose(&d, chain)
	}
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = templates().Execute(&text, struct {
		Desk
		Default record.Limits
		Chain   Chain
		Preset  string
		Key     keys.Source
	}{d, record.DefaultLimits(), chain, preset, key})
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
		"quote": quote, "key": key, "usdg": usdg, "percent": percent, "symbols": symbols, "base": filepath.Base,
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
