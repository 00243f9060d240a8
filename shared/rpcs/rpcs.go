// Package rpcs chooses the RPCs that a check, an audit or a statement reads, and
// requires that they all answer and agree before what they say is evidence.
package rpcs

import (
	"errors"
	"slices"
	"sync"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/evm"
)

// Who chose an RPC.
const (
	ByReader    = "reader"
	ByBuiltIn   = "built-in"
	ByPublisher = "publisher"
)

// maxOffered keeps a link from aiming the reader at a crowd of hosts.
const maxOffered = 3

// A Source is an RPC as a report names it.
type Source struct {
	URL      string // without any part that may be a secret
	ChosenBy string
}

// A Set is the RPCs in use for one chain.
type Set struct {
	ChainID uint64
	BuiltIn *evm.Chain // nil unless the chain's RPC is built in
	Known   *evm.Chain // nil unless its USDG, router and assets are too
	Clients []*evm.Client
	Sources []Source // of each client
	// Unasked is the whole URL of the publisher's RPC, if the set is empty because the reader has not chosen it.
	Unasked string
}

var errNoTransport = errors.New("no way to reach an RPC was given")

// Choose picks a chain's RPCs: the reader's own, or else the built-in one and
// those that a publisher offers. Without a built-in one, an offered RPC is taken
// only if it is on loopback. With an error the set is empty, never nil.
func Choose(transport evm.Transport, chainID uint64, reader, offered []string) (*Set, error) {
	s := &Set{ChainID: chainID, BuiltIn: evm.BuiltInChain(chainID), Known: evm.KnownChain(chainID)}
	if transport == nil {
		return s, errNoTransport
	}
	var urls []string
	use := func(url, chosenBy string) {
		if archive.IsURL(url) && !slices.Contains(urls, url) {
			urls = append(urls, url)
			s.Clients = append(s.Clients, evm.NewClient(transport, url))
			s.Sources = append(s.Sources, Source{evm.PublicURL(url), chosenBy})
		}
	}
	for _, url := range reader {
		use(url, ByReader)
	}
	if len(urls) > 0 {
		return s, nil
	}
	if s.BuiltIn != nil {
		use(s.BuiltIn.RPC, ByBuiltIn)
	}
	for _, url := range offered {
		if len(urls) < maxOffered && (s.BuiltIn != nil || isLoopback(url)) {
			use(url, ByPublisher)
		}
	}
	if len(urls) > 0 {
		return s, nil
	}
	if first := slices.IndexFunc(offered, archive.IsURL); first >= 0 {
		s.Unasked = offered[first]
		return s, &UnaskedError{chainID, s.Unasked}
	}
	return s, errors.New("chain " + utoa(chainID) + " has no built-in RPC, and none was given")
}

// CheckURLs gives an *InputError unless each of the reader's RPCs is a URL.
func CheckURLs(urls []string) error {
	for _, url := range urls {
		if !archive.IsURL(url) {
			return &InputError{"rpc: want a URL that starts with https:// or http://"}
		}
	}
	return nil
}

// Together runs work for 0 to n-1, at most limit at a time, and waits for all.
func Together(n, limit int, work func(i int)) {
	var running sync.WaitGroup
	slots := make(chan struct{}, limit)
	for i := range n {
		slots <- struct{}{}
		running.Go(func() {
			work(i)
			<-slots
		})
	}
	running.Wait()
}

// Agree puts one question to every RPC at once. ask gives a digest of what its
// RPC said. Agree gives the first error, or a *Disagreement if the digests differ.
func (s *Set) Agree(about string, ask func(i int, client *evm.Client) (digest string, err error)) error {
	digests, errs := make([]string, len(s.Clients)), make([]error, len(s.Clients))
	Together(len(s.Clients), len(s.Clients), func(i int) { digests[i], errs[i] = ask(i, s.Clients[i]) })
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	for i, digest := range digests {
		if digest != digests[0] {
			return &Disagreement{s.Clients[0].Name(), s.Clients[i].Name(), about}
		}
	}
	return nil
}

// ChainIDRequest asks for what OnChain reads.
var ChainIDRequest = evm.Request{Method: "eth_chainId"}

// OnChain gives an error unless the answer to ChainIDRequest is the wanted chain.
func OnChain(client *evm.Client, answer evm.Result, want uint64) error {
	got, err := answer.Number()
	if err == nil && got != want {
		return errors.New("the RPC at " + client.Name() + " is on chain " + utoa(got) + ", not on chain " + utoa(want))
	}
	return err
}
