package ledgertest

import (
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// Entry is a version 4 record, with no seq, prevHash or chain, that names one file with this content.
func Entry(desk base.Address, content string, private bool) ledger.Entry {
	body := ledger.Body{Content: []byte(content)}
	hash := base.SHA256(body.Content)
	if private {
		body.SaltFile = archive.SaltFile(base.Keccak(body.Content), hash)
		hash = base.SHA256(body.SaltFile)
	}
	v := canon.Object("schemaVersion", 4, "kind", "entry", "chainId", ChainID, "desk", desk, "decidedAt", base.Date(2026, 1, 5),
		"mandate", nil, "title", "A forecast", "call", nil, "follows", nil, "trade", nil,
		"files", []canon.Value{canon.Object("name", "data", "sha256", hash.Digits(), "salted", private)})
	return ledger.Entry{Record: v.Bytes(), Bodies: []ledger.Body{body}}
}
