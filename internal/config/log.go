package config

import (
	"log/slog"

	"github.com/sealbook/sealbook/shared/base"
)

// LogOptions make the agent's log call each desk by its name.
func (c *Config) LogOptions(level slog.Level) *slog.HandlerOptions {
	names := map[base.Address]string{}
	for _, d := range c.Desks {
		names[d.Address] = d.Name
	}
	return &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if address, ok := attr.Value.Any().(base.Address); ok && attr.Key == "desk" && names[address] != "" {
			return slog.String("desk", names[address])
		}
		return attr
	}}
}
