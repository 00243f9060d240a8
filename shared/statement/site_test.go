package statement_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/yeartest"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/statement"
)

// A headerCounter counts the calls that ask for a block.
type headerCounter struct {
	*yeartest.RPC
	headers atomic.Int64
}

func (c *headerCounter) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	c.headers.Add(int64(bytes.Count(body, []byte("eth_getBlockByNumber"))))
	return c.RPC.Post(ctx, url, body, limit)
}

func TestWhatASitePublishes(t *testing.T) {
	const trades = 20
	chain, folder := yeartest.Published(t, yeartest.Size{Blocks: 30_000_000, Trades: trades, Flows: 3}, 300)
	read := func(target string) (*statement.Statement, int64) {
		rpc := &headerCounter{RPC: &yeartest.RPC{Chain: chain}}
		o := statement.Options{Transport: rpc, Files: transport.Native{}, RPC: []string{"http://127.0.0.1"}, ChainID: evm.RobinhoodChainID}
		return must(statement.Read(t.Context(), target, o)), rpc.headers.Load()
	}
	// edited reads the site with some files changed, or removed if their edit gives nil.
	edited := func(edits map[string]func([]byte) []byte) (*statement.Statement, int64) {
		for name := range edits {
			path := filepath.Join(folder, name)
			saved := must(os.ReadFile(path))
			defer func() { must(0, os.WriteFile(path, saved, 0o644)) }()
			if content := edits[name](saved); content == nil {
				must(0, os.Remove(path))
			} else {
				must(0, os.WriteFile(path, content, 0o644))
			}
		}
		return read(folder)
	}
	gone := func([]byte) []byte { return nil }
	bare, bareCalls := read(yeartest.Desk.String())

	for name, c := range map[string]struct {
		edit  func([]byte) []byte
		saved int64
	}{
		"as published": {slices.Clone[[]byte], trades + 1},
		"missing":      {gone, 0},
		"cut off":      {func(file []byte) []byte { return file[:len(file)/2] }, 0},
		"with a time changed and a header cut": {func(file []byte) []byte {
			var headers [][]byte
			for _, item := range must(canon.Parse(file)).Get("headers").All {
				header, _ := base.ParseHex(item.Str())
				headers = append(headers, header)
			}
			second := bare.Entries[slices.IndexFunc(bare.Entries, func(e statement.Entry) bool { return e.Kind == "buy" })]
			stamp := evm.UintWord(uint64(second.Time.Unix()))
			headers[1][bytes.Index(headers[1], stamp[28:])+1]++
			headers[2] = headers[2][:460]
			return archive.HeadersValue(headers).Bytes()
		}, trades - 1},
	} {
		s, calls := edited(map[string]func([]byte) []byte{archive.HeadersPath(0): c.edit})
		if !bytes.Equal(s.JSON(), bare.JSON()) || bareCalls-calls != c.saved {
			t.Errorf("headers %s saved %d calls, not %d: %s %v", name, bareCalls-calls, c.saved, s.Summary, s.Caveats)
		}
	}

	reworded := func(file []byte) []byte { return bytes.ReplaceAll(file, []byte(`"schedule"`), []byte(`"other"`)) }
	first, last := archive.RecordsPath(0), archive.RecordsPath(1)
	for name, c := range map[string]struct {
		edits  map[string]func([]byte) []byte
		untied bool
	}{
		"records of its own, under the desk's seals": {map[string]func([]byte) []byte{first: reworded, last: reworded}, true},
		"no records":                   {map[string]func([]byte) []byte{first: gone, last: gone}, true},
		"no seals, and no newest file": {map[string]func([]byte) []byte{archive.SealsPath(0): gone, last: gone}, false},
	} {
		s, _ := edited(c.edits)
		if slices.Contains(caveats(s), "untied_site") != c.untied || *s.ReturnBps != *bare.ReturnBps {
			t.Errorf("%s: %s %v", name, s.Summary, s.Caveats)
		}
	}

	s, _ := edited(map[string]func([]byte) []byte{archive.HeadPath: func([]byte) []byte {
		return archive.Head{ChainID: evm.RobinhoodChainID, Desk: base.Address{7}}.Value().Bytes()
	}})
	wantInconclusive(t, s, "but its head.json is of")
}
