package verify

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A grade is how a step came out. Of two findings the greater is reported.
type grade uint8

const (
	skipped   grade = iota
	held            // it holds
	unchecked       // it could not be checked, and the verdict does not rest on it
	stuck           // it could not be checked, so the verdict is inconclusive
	broken          // there is evidence against it
)

var statuses = [...]Status{skipped: Skip, held: Pass, unchecked: Unknown, stuck: Unknown, broken: Fail}

// A finding is what one step found.
type finding struct {
	grade  grade
	detail string
}

// worsen keeps the first of the gravest findings.
func (f *finding) worsen(g grade, detail string) {
	if g > f.grade {
		*f = finding{g, detail}
	}
}

// A run is the state of one check or audit.
type run struct {
	Options
	findings *Findings
	worst    finding
	expected []base.Address // every desk that the reader has named
	known    *evm.Chain     // nil unless the chain is built in
	clients  []*evm.Client
	// reachable is set once every RPC has answered from the right chain.
	reachable bool
}

func newRun(o Options, findings *Findings) (*run, error) {
	r := &run{Options: o, findings: findings}
	findings.Code = codeUnknown
	if o.Desk != "" {
		desk, err := base.ParseAddress(o.Desk)
		if err != nil {
			return nil, &InputError{"desk: " + err.Error()}
		}
		r.expected = append(r.expected, desk)
	}
	for _, url := range o.RPC {
		if !archive.IsURL(url) {
			return nil, &InputError{"rpc: want a URL that starts with https:// or http://"}
		}
	}
	return r, nil
}

// visit reads a location, and takes in what it says that the reader expects.
func (r *run) visit(location string) (archive.Place, error) {
	place, err := archive.ParsePlace(location)
	if err != nil {
		return place, &InputError{err.Error()}
	}
	if r.Files == nil {
		return place, &InputError{"Options.Files is needed to read a location"}
	}
	if place.HasDesk {
		r.expected = append(r.expected, place.Desk)
	}
	r.offer(place.RPC...)
	return place, nil
}

func (r *run) offer(urls ...string) { r.OfferedRPC = append(slices.Clip(r.OfferedRPC), urls...) }

// step reports one finished step.
func (r *run) step(id string, f finding) {
	step := Step{id, statuses[f.grade], titleOf(id), f.detail}
	r.findings.Checks = append(r.findings.Checks, step)
	r.worst.worsen(f.grade, f.detail)
	if r.OnStep != nil {
		r.OnStep(step)
	}
}

func (r *run) caveat(id, text string) {
	r.findings.Caveats = append(r.findings.Caveats, Caveat{id, text})
}

// unexpected says why a record of this desk is not what the reader asked for.
func (r *run) unexpected(desk base.Address) string {
	for _, want := range r.expected {
		if want != desk {
			return "belongs to the desk " + desk.String() + ", not to " + want.String()
		}
	}
	return ""
}

const (
	byReader    = "reader"
	byBuiltIn   = "built-in"
	byPublisher = "publisher"
	// maxOffered keeps a link from aiming the reader at a crowd of hosts.
	maxOffered = 3
)

// connect picks the RPCs for a chain, and says what is wrong if there are none.
func (r *run) connect(chainID uint64) string {
	r.known = evm.KnownChain(chainID)
	if r.Transport == nil {
		return "No way to reach an RPC was given."
	}
	var urls []string
	use := func(url, chosenBy string) {
		if archive.IsURL(url) && !slices.Contains(urls, url) {
			urls = append(urls, url)
			r.clients = append(r.clients, evm.NewClient(r.Transport, url))
			r.findings.RPCs = append(r.findings.RPCs, RPC{evm.PublicURL(url), chosenBy})
		}
	}
	for _, url := range r.RPC {
		use(url, byReader)
	}
	if len(urls) > 0 {
		return ""
	}
	if r.known != nil {
		use(r.known.RPC, byBuiltIn)
	}
	for _, url := range r.OfferedRPC {
		if len(urls) < maxOffered {
			use(url, byPublisher)
		}
	}
	if len(urls) == 0 {
		return "Chain " + utoa(chainID) + " has no built-in RPC, and none was given."
	}
	return ""
}

// together runs work for 0 to n-1, at most limit at a time, and waits for all.
func together(n, limit int, work func(i int)) {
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

// agree puts one question to every RPC at once. ask gives a digest of what its
// RPC said, or else why it could not say. agree gives the first such reason, or
// says that the digests differ, or gives "".
func (r *run) agree(about string, ask func(i int, c *evm.Client) (digest, problem string)) string {
	digests, problems := make([]string, len(r.clients)), make([]string, len(r.clients))
	together(len(r.clients), len(r.clients), func(i int) { digests[i], problems[i] = ask(i, r.clients[i]) })
	for _, problem := range problems {
		if problem != "" {
			return problem
		}
	}
	for i, digest := range digests {
		if digest != digests[0] {
			return r.disagreement(0, i, about)
		}
	}
	return ""
}

func (r *run) disagreement(i, j int, about string) string {
	return "The RPCs at " + r.clients[i].Name() + " and " + r.clients[j].Name() + " disagree about " + about + ", so neither is evidence."
}

// otherChain says why the answer to eth_chainId does not show the wanted chain.
func otherChain(c *evm.Client, answer evm.Result, want uint64) string {
	got, err := answer.Number()
	if err != nil {
		return sentence(err.Error())
	}
	if got != want {
		return "The RPC at " + c.Name() + " is on chain " + utoa(got) + ", not on chain " + utoa(want) + "."
	}
	return ""
}

var chainIDRequest = evm.Request{Method: "eth_chainId"}

func (r *run) onChain() finding {
	name := "chain " + utoa(r.findings.ChainID)
	if r.known != nil {
		name = r.known.Name + ", " + name
	}
	if len(r.clients) > 1 {
		return finding{held, "Each of the " + count(int64(len(r.clients)), "RPC") + " is on " + name + "."}
	}
	return finding{held, "The RPC is on " + name + "."}
}

// conclude gives the verdict. sealed says whether anything offered ties the
// subject to the chain.
func (r *run) conclude(ctx context.Context, sealed bool) error {
	f := r.findings
	switch {
	case r.worst.grade == broken:
		f.Verdict = Failed
	case r.worst.grade == stuck:
		f.Verdict = Inconclusive
	case !sealed:
		f.Verdict = Unsealed
	default:
		f.Verdict = Verified
	}
	if chain := evm.KnownChain(f.ChainID); chain != nil {
		f.Explorer = chain.Explorer
	}
	if len(f.RPCs) > 0 && f.RPCs[0].ChosenBy == byPublisher {
		r.caveat("publisher_rpc", "The publisher chose the RPC, "+f.RPCs[0].URL+", so the chain's answers are the publisher's too. Check again with an RPC of your own.")
	}
	return ctx.Err()
}

func itoa(n int64) string  { return strconv.FormatInt(n, 10) }
func utoa(n uint64) string { return strconv.FormatUint(n, 10) }

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return itoa(n) + " " + noun
}

// sentence makes one of an error's text.
func sentence(text string) string {
	if rest, ok := strings.CutPrefix(text, "the "); ok {
		text = "The " + rest
	}
	return strings.TrimSuffix(text, ".") + "."
}
