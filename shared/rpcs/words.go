package rpcs

import (
	"strconv"
	"strings"
)

// An InputError is bad usage, or input that cannot be read. There is no verdict.
// It is never wrapped, so a type assertion finds it.
type InputError struct{ Message string }

func (e *InputError) Error() string { return e.Message }

// A Disagreement is two RPCs' different answers to one question.
type Disagreement struct{ First, Second, About string }

func (d *Disagreement) Error() string {
	return "the RPCs at " + d.First + " and " + d.Second + " disagree about " + d.About + ", so neither is evidence"
}

// PublisherCaveatID names the caveat of [Set.PublisherCaveat].
const PublisherCaveatID = "publisher_rpc"

// PublisherCaveat warns that only the publisher's RPCs, on the reader's own machine, were asked, or is "".
func (s *Set) PublisherCaveat() string {
	if len(s.Sources) == 0 || s.Sources[0].ChosenBy != ByPublisher {
		return ""
	}
	return "The publisher chose the RPC, " + s.Sources[0].URL + ", which is on your own machine. The verdict is only as good as what answers there."
}

// The caveat of every report about a testnet.
const (
	TestnetCaveatID = "testnet"
	TestnetCaveat   = "This is a testnet, which can be reset. Its seals may then vanish, and its money is play money."
)

// Sentence makes one of an error's text.
func Sentence(err error) string {
	text := []byte(strings.TrimSuffix(err.Error(), ".") + ".")
	if 'a' <= text[0] && text[0] <= 'z' {
		text[0] -= 'a' - 'A'
	}
	return string(text)
}

func utoa(n uint64) string { return strconv.FormatUint(n, 10) }
