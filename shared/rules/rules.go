// Package rules decides what Sealbook's agent does, and decides it again for
// whoever checks. It is pure: integers in, a record out.
//
// The agent makes each record in five calls, doing the I/O between them:
//
//	reading := rules.Reading{Mandate: mandate, Block: block, Last: last}
//	market, err := reading.Market(send(reading.Calls()))
//	step, err := rules.Begin(rules.Look{Market: market, Last: last, …})
//	if !step.Choose(send(step.QuoteCalls())) { /* nothing new: the look is over */ }
//	if q := step.Question(); q != nil { /* commit q.Snapshot, then ask */ }
//	last = step.Finish(answer, now)
//
// and begins again, with a fresh market after a trade, until Choose says no.
//
// A record holds every input that was used, so [Replay] can make it again from
// the record and its mandate alone. That includes the state carried from the
// record before, which is all the memory that an agent has.
//
// What a released version decides never changes. A new behaviour is a new
// version, and the old one stays for the records that name it. This package
// picks the version, and hands a desk's state from one to the next.
package rules

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/internal/calendar"
	"github.com/sealbook/sealbook/shared/rules/internal/engine"
	v1 "github.com/sealbook/sealbook/shared/rules/internal/v1"
	v2 "github.com/sealbook/sealbook/shared/rules/internal/v2"
)

// versions are all that this release has, from version 1 on.
var versions = [...]engine.Version{v1.Rules{}, v2.Rules{}}

// Newest is the newest version of the rules that this release has.
func Newest() int64 { return int64(len(versions)) }

// find is the version with this number, or nil.
func find(number int64) engine.Version {
	if number < 1 || number > Newest() {
		return nil
	}
	return versions[number-1]
}

// Begin values the book and finds the candidates.
func Begin(look Look) (*Step, error) {
	number := cmp.Or(look.Version, Newest())
	if look.Last != nil {
		number = max(number, look.Last.Version().Number())
	}
	version := find(number)
	if version == nil {
		return nil, errors.New("this release does not have version " + strconv.FormatInt(number, 10) + " of the rules")
	}
	return engine.Begin(version, look)
}

// Prompts are all that were ever released, for publishing. A record names one by
// its Version and by the Keccak-256 of its Text.
func Prompts() []Prompt { return append(v1.Prompts(), v2.Prompts()...) }

// Session names the NYSE session at t: "pre", "regular", "post" or "closed".
func Session(t base.Time) string { return calendar.Session(t) }
