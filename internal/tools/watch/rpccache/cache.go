// Package rpccache lets an audit that is repeated ask an RPC only for what is new.
//
// A Cache lasts for one round of reading. The first "latest" block that an RPC
// gives is the anchor, and stays the latest for that round. Answers about blocks
// up to the anchor are saved. The next round uses them only if the RPC still has
// the anchor's hash at that height, so a reorganisation empties the cache.
package rpccache

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/pace"
)

// A Cache is an evm.Transport in front of another.
type Cache struct {
	evm.Transport
	dir string

	mu     sync.Mutex
	stores map[string]*store // by URL
	// A cached answer says nothing of the RPC's limits, so what clients learn here stays here.
	paces map[string]*pace.RPC
}

// Open starts a round with what earlier rounds saved in a folder.
func Open(inner evm.Transport, dir string) *Cache {
	return &Cache{Transport: inner, dir: dir, stores: map[string]*store{}, paces: map[string]*pace.RPC{}}
}

// Pace lets the round's clients of one RPC take turns.
func (c *Cache) Pace(url string) *pace.RPC {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.paces[url] == nil {
		c.paces[url] = evm.PaceOf(c.Transport, url).Apart(math.MaxUint64)
	}
	return c.paces[url]
}

// Reused reports whether any answer came from an earlier round.
func (c *Cache) Reused() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.stores {
		if s.reused {
			return true
		}
	}
	return false
}

// Save keeps the lasting answers that this round used, and drops the rest.
func (c *Cache) Save(write func(path string, data []byte) error) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for url, s := range c.stores {
		data, bad := json.Marshal(s.now)
		if bad == nil {
			bad = write(c.path(url), data)
		}
		err = errors.Join(err, bad)
	}
	return err
}

// The URL may hold a key, so only its hash is written.
func (c *Cache) path(url string) string {
	return filepath.Join(c.dir, base.Hash(sha256.Sum256([]byte(url))).Digits()+".json")
}

type message struct {
	Version string            `json:"jsonrpc"`
	ID      json.RawMessage   `json:"id"`
	Method  string            `json:"method,omitempty"`
	Params  []json.RawMessage `json:"params,omitzero"`
	Result  json.RawMessage   `json:"result,omitempty"`
	Error   json.RawMessage   `json:"error,omitempty"`
}

// decode reads one JSON-RPC message or a batch, and gives nil for anything else.
func decode(body []byte) []message {
	var batch []message
	if json.Unmarshal(body, &batch) == nil {
		return batch
	}
	var one message
	if json.Unmarshal(body, &one) == nil {
		return []message{one}
	}
	return nil
}

// encode never makes a batch of one, since some RPCs take no batch.
func encode(messages []message) ([]byte, error) {
	if len(messages) == 1 {
		return json.Marshal(messages[0])
	}
	return json.Marshal(messages)
}

// Post implements evm.Transport. It sends on only the calls that it cannot answer.
func (c *Cache) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	var answers, sent []message
	asked := map[string]message{}
	c.mu.Lock()
	s := c.stores[url]
	for _, call := range decode(body) {
		if result, rest := s.lookUp(call); result != nil {
			answers = append(answers, message{Version: call.Version, ID: call.ID, Result: result})
		} else {
			asked[string(call.ID)], sent = call, append(sent, rest)
		}
	}
	c.mu.Unlock()

	response := evm.Response{Status: http.StatusOK}
	var err error
	if len(sent) > 0 {
		if body, err = encode(sent); err == nil {
			response, err = c.Transport.Post(ctx, url, body, limit)
		}
		fresh := decode(response.Body)
		if err != nil || fresh == nil {
			return response, err
		}
		if s == nil {
			c.anchor(ctx, url, asked, fresh)
		}
		c.mu.Lock()
		for _, call := range sent {
			for i := range fresh {
				if answer := &fresh[i]; string(answer.ID) == string(call.ID) && !isNull(answer.Result) && isNull(answer.Error) {
					answer.Result = c.stores[url].add(asked[string(call.ID)], call, answer.Result)
				}
			}
		}
		c.mu.Unlock()
		answers = append(answers, fresh...)
	}
	response.Body, err = encode(answers)
	return response, err
}

// anchor opens an RPC's store, once it has given its latest block.
func (c *Cache) anchor(ctx context.Context, url string, asked map[string]message, answers []message) {
	for _, answer := range answers {
		s := newStore()
		if call := asked[string(answer.ID)]; !isLatest(call) || json.Unmarshal(answer.Result, &s.now.Anchor) != nil || s.now.Anchor.Hash.IsZero() {
			continue
		}
		var before saved
		if data, err := os.ReadFile(c.path(url)); err == nil && json.Unmarshal(data, &before) == nil {
			header, err := evm.NewClient(c.Transport, url).Header(ctx, evm.At(uint64(before.Anchor.Number)))
			if err == nil && header.Hash == before.Anchor.Hash && before.Anchor.Number <= s.now.Anchor.Number {
				s.before = before
			}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.stores[url] == nil {
			c.stores[url] = s
		}
		return
	}
}

func isLatest(call message) bool {
	return call.Method == "eth_getBlockByNumber" && len(call.Params) > 0 && string(call.Params[0]) == `"latest"`
}

func isNull(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }
