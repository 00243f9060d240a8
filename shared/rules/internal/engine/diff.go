package engine

import (
	"strings"

	"github.com/sealbook/sealbook/shared/canon"
)

// A Difference is a place where a record, or its snapshot, says something other than it should.
type Difference struct {
	Path     string // such as gate.result, or snapshot.assets[0].priceUsd
	Recorded string // as JSON, shortened
	Expected string
}

func (d Difference) String() string {
	return d.Path + " is " + d.Recorded + " but should be " + d.Expected
}

const (
	maxDifferences = 20
	maxShownBytes  = 120
)

type differences []Difference

// compare adds each leaf at which two values differ. Sentences are left alone, and so is the case of hex.
func (all *differences) compare(path string, recorded, expected canon.Value) {
	if len(*all) >= maxDifferences || recorded.Equal(expected) || isSentence(path) {
		return
	}
	switch kind := recorded.Kind(); {
	case kind != expected.Kind():
	case kind == canon.KindString:
		if text := expected.Str(); isHex(text) && strings.EqualFold(recorded.Str(), text) {
			return
		}
	case kind == canon.KindList:
		if got, want := recorded.Items(), expected.Items(); len(got) == len(want) {
			for i := range got {
				all.compare(path+"["+itoa(int64(i))+"]", got[i], want[i])
			}
			return
		}
	case kind == canon.KindObject:
		if keys := expected.Keys(); canon.Of(keys).Equal(canon.Of(recorded.Keys())) {
			for _, key := range keys {
				all.compare(strings.TrimPrefix(path+"."+key, "."), recorded.Get(key), expected.Get(key))
			}
			return
		}
	}
	*all = append(*all, Difference{path, shorten(recorded), shorten(expected)})
}

func isSentence(path string) bool {
	list, _, _ := strings.Cut(path, "[")
	return path == "candidate.why" || strings.HasSuffix(path, "].text") && (list == "blockers" || list == "gate.reasons" || list == "target.cuts")
}

func isHex(text string) bool {
	return strings.HasPrefix(text, "0x") && (len(text) == 42 || len(text) == 66)
}

func shorten(v canon.Value) string {
	text := string(v.Bytes())
	if len(text) > maxShownBytes {
		return Clip(text, maxShownBytes) + "…"
	}
	return text
}
