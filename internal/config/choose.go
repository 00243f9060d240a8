package config

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// WithoutFile is the config of a command that has only its flags and the environment.
func WithoutFile() (*Config, error) {
	c := &Config{Notices: notify.Kinds, Operator: keys.Operator("")}
	return c, urlFromEnv(EnvWebhook, &c.Webhook)
}

// ChooseRPC gives the first of the flag's RPC, the environment's, the file's and the one
// that is built in for a chain. It is "" if there is none. c may be nil.
func (c *Config) ChooseRPC(flag string, chainID uint64) (string, error) {
	url := cmp.Or(flag, strings.TrimSpace(os.Getenv(EnvRPC)))
	if url != "" && !IsURL(url) {
		return "", errors.New("the RPC must be a URL that starts with https:// or http://")
	}
	if c != nil {
		url = cmp.Or(url, c.Chain.RPC)
	}
	if builtIn := evm.BuiltInChain(chainID); builtIn != nil {
		url = cmp.Or(url, builtIn.RPC)
	}
	return url, nil
}

// At is the desk with this address, or nil. c may be nil.
func (c *Config) At(address base.Address) *Desk {
	for i := 0; c != nil && i < len(c.Desks); i++ {
		if c.Desks[i].Address == address {
			return &c.Desks[i]
		}
	}
	return nil
}

// ChooseOperator says where a desk's operator key is: in the keystore that a flag
// names, or else where the file says. c may be nil.
func (c *Config) ChooseOperator(desk base.Address, keystore string) keys.Source {
	source := keys.Operator("")
	if d := c.At(desk); d != nil {
		source = d.Operator
	} else if c != nil {
		source = c.Operator
	}
	// The file's passphrase is only for the file's keystore.
	if keystore != "" && !sameFile(keystore, source.Keystore) {
		source = keys.Operator("")
	}
	return source.WithFile(keystore)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
