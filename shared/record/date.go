package record

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// MaxLead is how far a record's date may be ahead of the block that seals it.
const MaxLead = base.Hour

// DateOf is the date of a record that has not been validated yet, or zero.
func DateOf(body canon.Value) base.Time {
	member := "createdAt"
	if version, _ := body.Get("schemaVersion").Int(); TraitsOf(version).Envelope {
		member = "decidedAt"
	}
	date, _ := base.ParseTime(body.Get(member).Str())
	return date
}
