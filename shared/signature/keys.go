package signature

import (
	"errors"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
)

// builtIn has each key that counts unasked, with the one model that it may sign for.
// docs/trust.md says where they came from.
var builtIn = [...]struct{ key, model string }{
	{"d0aa20bcf567cc0c7c914608967dbd4c7a17e10b600802d45923434ce323f823", "Qwen/Qwen3.5-122B-A10B"},
	{"cb6fc58f6bd685919fa42fb54d3fcfe03222e324bdda91f0bac6d5c73dc4f1c6", ""}, // the gateway's
}

// Who chose to trust a key.
const (
	BuiltIn = "built-in"
	Reader  = "reader"
)

// ParseKey reads a public key as people paste it.
func ParseKey(text string) (base.Hash, error) {
	key, err := base.ParseHash("0x" + strings.TrimPrefix(strings.TrimSpace(text), "0x"))
	if err != nil {
		return key, errors.New("want an Ed25519 public key, which is 64 hex digits")
	}
	return key, nil
}

// TrustedBy says who chose to trust the signature's key, given the reader's own keys. It is "" if nobody did.
func (s *Signature) TrustedBy(readers []base.Hash) string {
	for _, known := range builtIn {
		if known.key == s.Key.Digits() && known.model == s.Model {
			return BuiltIn
		}
	}
	if slices.Contains(readers, s.Key) {
		return Reader
	}
	return ""
}
