package config

import (
	"testing"

	"github.com/sealbook/sealbook/internal/testing/doctest"
)

func TestTheManualsFilesLoad(t *testing.T) {
	for _, block := range doctest.Blocks(t, "docs/reference/config.md", "toml") {
		if c := load(t, write(t, block)); len(c.Chain.Assets) == 0 {
			t.Errorf("no assets in\n%s", block)
		}
	}
}
