package devnettest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/sealbook/sealbook/internal/tools/devnet"
)

// A Call is one JSON-RPC call, alone or from a batch.
type Call struct {
	Method string            `json:"method"`
	Params []json.RawMessage `json:"params"`
	ID     json.RawMessage   `json:"id"`
}

// A Fault is what a hook makes of a call. All but Swallow take the call's whole batch with it.
type Fault int

// The faults.
const (
	Pass        Fault = iota
	TooMany           // HTTP 429, without the CORS header
	Hang              // no answer until the client gives up
	Disconnect        // the connection is cut
	TooLarge          // a bare HTTP 413
	Gateway           // a bare HTTP 504
	ServerError       // HTTP 500, with a JSON-RPC error for each call
	Throttle          // HTTP 200, with a JSON-RPC error for each call
	TimeOut           // a bare HTTP 408 at once, for a client that takes it for a Hang
	Forbidden         // HTTP 403, with a web page
	Swallow           // from Before: a transaction is answered with its hash and never sent on
)

// Faults are a Proxy's shortcomings. The zero value has none.
type Faults struct {
	StateBlocks  uint64 // older state is "missing trie node"
	LogBlocks    uint64 // the widest range of eth_getLogs
	LogResults   int    // the most logs in one answer
	Behind       uint64 // a replica that has not seen the newest so many blocks
	LogsThrough  uint64 // eth_getLogs alone comes from a replica that has seen no later block
	TooManyEvery int    // every so many requests get 429
	Nitro        bool   // each block starts with a type 0x6a transaction, blocks and receipts have extra fields, and logs have no time

	// Request sees each HTTP request's calls first. BatchLimit, LogLimit and RateLimit make such hooks.
	Request func([]Call) Fault
	// Before sees each call before the chain does, and After once the chain has
	// acted on it, when a fault loses only the answer. Either may block, and may pull the chain's levers.
	Before, After func(Call) Fault
}

// PublicRPC is how Robinhood Chain's public RPC is said to behave, with log limits small enough for a test to meet.
func PublicRPC() Faults {
	return Faults{StateBlocks: 5000, LogBlocks: 1000, LogResults: 10_000, TooManyEvery: 7, Nitro: true}
}

// A Proxy is an RPC endpoint for a chain, which counts calls and has Faults.
type Proxy struct {
	URL string

	chain   *devnet.Chain
	closing chan struct{}

	mu       sync.Mutex
	faults   Faults
	requests int
	calls    []Call
}

// NewProxy serves a chain on loopback until the test ends.
func NewProxy(t testing.TB, chain *devnet.Chain, faults Faults) *Proxy {
	p := &Proxy{chain: chain, closing: make(chan struct{}), faults: faults}
	server := httptest.NewServer(http.HandlerFunc(p.serve))
	t.Cleanup(func() {
		close(p.closing)
		server.Close()
	})
	p.URL = server.URL
	return p
}

// Set replaces the faults, from the next request on.
func (p *Proxy) Set(faults Faults) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = faults
}

// Take gives the calls, and the number of HTTP requests that carried them, since it was last called.
func (p *Proxy) Take() (calls []Call, requests int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	calls, requests = p.calls, p.requests
	p.calls, p.requests = nil, 0
	return calls, requests
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		p.chain.ServeHTTP(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body) // a short body fails to parse below
	batch := bytes.HasPrefix(bytes.TrimSpace(body), []byte("["))
	if !batch {
		body = []byte("[" + string(body) + "]")
	}
	var calls []Call
	if err := json.Unmarshal(body, &calls); err != nil || len(calls) == 0 {
		http.Error(w, "not JSON-RPC", http.StatusBadRequest)
		return
	}
	p.mu.Lock()
	p.requests++
	p.calls = append(p.calls, calls...)
	view, nth := replica{p.chain, p.faults}, p.requests
	p.mu.Unlock()

	if view.TooManyEvery > 0 && nth%view.TooManyEvery == 0 {
		p.fail(w, r, TooMany, calls, batch)
		return
	}
	if view.Request != nil {
		if fault := view.Request(calls); fault != Pass {
			p.fail(w, r, fault, calls, batch)
			return
		}
	}
	answers := make([]answer, len(calls))
	for i, call := range calls {
		fault := hook(view.Before, call)
		switch fault {
		case Pass:
			answers[i] = view.answer(call)
			fault = hook(view.After, call)
		case Swallow:
			answers[i] = view.swallow(call)
		}
		if fault != Pass && fault != Swallow {
			p.fail(w, r, fault, calls, batch)
			return
		}
		answers[i].Version, answers[i].ID = "2.0", call.ID
	}
	reply(w, http.StatusOK, answers, batch)
}

func reply(w http.ResponseWriter, status int, answers []answer, batch bool) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if batch {
		_, _ = w.Write(encode(answers))
	} else {
		_, _ = w.Write(encode(answers[0]))
	}
}

func hook(h func(Call) Fault, call Call) Fault {
	if h == nil {
		return Pass
	}
	return h(call)
}

func (p *Proxy) fail(w http.ResponseWriter, r *http.Request, fault Fault, calls []Call, batch bool) {
	refuseEach := func(status int, refusal answer) {
		answers := make([]answer, len(calls))
		for i, call := range calls {
			answers[i] = answer{Version: "2.0", ID: call.ID, Error: refusal.Error}
		}
		reply(w, status, answers, batch)
	}
	switch fault {
	case TooMany:
		http.Error(w, `{"jsonrpc":"2.0","id":null,"error":{"code":429,"message":"Too Many Requests"}}`, http.StatusTooManyRequests)
	case TooLarge:
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	case TimeOut:
		w.WriteHeader(http.StatusRequestTimeout)
	case Forbidden:
		http.Error(w, "<html>Attention Required!</html>", http.StatusForbidden)
	case Gateway:
		http.Error(w, "<html>Gateway Timeout</html>", http.StatusGatewayTimeout)
	case ServerError:
		refuseEach(http.StatusInternalServerError, refuse(31, "upgrade your plan to send this"))
	case Throttle:
		refuseEach(http.StatusOK, refuse(-32012, "out of compute units"))
	case Hang:
		select {
		case <-r.Context().Done():
		case <-p.closing:
		}
		fallthrough
	default:
		panic(http.ErrAbortHandler)
	}
}
