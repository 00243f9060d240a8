package config

import (
	"os"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/internal/keys"
)

// SecretVariables names the environment variables that may hold a secret of
// Sealbook's: the fixed ones, and those that the config names. c may be nil.
func SecretVariables(c *Config) []string {
	names := []string{
		EnvRPC, EnvWebhook, EnvModelKey, EnvTelegram, "SEALBOOK_OWNER_TOKEN", "SEALBOOK_GATEWAY_TOKEN", "SEALBOOK_UPSTREAM_KEY",
		"DATABASE_URL", "PGPASSWORD", "PGSSLPASSWORD",
	}
	for _, source := range []keys.Source{keys.Operator(""), keys.Owner("")} {
		names = append(names, source.Env, source.PassphraseEnv)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "SEALBOOK_UPSTREAM_KEY_") {
			names = append(names, name)
		}
	}
	if c != nil {
		names = append(names, c.variables...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// TelegramToken is the bot's token, or "" if the owner has none.
func TelegramToken() string { return strings.TrimSpace(os.Getenv(EnvTelegram)) }
