package site_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/shared/base"
)

// A world is the demo, its export and a browser, which the tests of TestPages share. None changes the export.
type world struct {
	demo              *demo.Demo
	browser           *browsertest.Browser
	live, rpc, export string
	decisions         []decision
	// A buy sealed by its own transaction, a wait sealed by a later checkpoint, a record
	// not yet sealed, one that sets a thesis target, and a trade on paper.
	trade, wait, unsealed, target, paper decision
}

func TestPages(t *testing.T) {
	w := newWorld(t)
	t.Run("Check it", w.testCheckIt)
	t.Run("tampered, live", w.testTamperedLive)
	t.Run("dishonest host", w.testDishonestHost)
	t.Run("four verdicts", w.testFourVerdicts)
	t.Run("a link offers an RPC", w.testLinkOffersRPC)
	t.Run("tools", w.testTools)
	t.Run("keyboard", w.testKeyboardWalk)
	t.Run("accessible", w.testAccessible)
	t.Run("journal", w.testJournal)
	t.Run("labels", w.testLabels)
	t.Run("audit", w.testAudit)
	t.Run("remembered record", w.testRememberedRecord)
	t.Run("pasted hash", w.testPastedHash)
	t.Run("dropped file", w.testDroppedFile)
	t.Run("a file that a record names", w.testNamedFile)
	t.Run("a transaction in the folded box", w.testGivenTransaction)
	t.Run("another site", w.testAnotherSite)
	t.Run("any agent", w.testAnyAgent)
	t.Run("score", w.testScore)
	t.Run("bodies from a dishonest host", w.testDishonestBodies)
	t.Run("preloading", w.testPreloading)
	t.Run("the embed", w.testEmbed)
	t.Run("not found", w.testNotFound)
	t.Run("the journal's words", w.testJournalWords)
	t.Run("the reader's place", w.testReadersPlace)
	t.Run("runs, and a link to share", w.testRuns)
	t.Run("a refresh fails", w.testFailedRefresh)
	t.Run("the chain and the operator", w.testChainAndOperator)
	t.Run("a wait and an offer", w.testWaitAndOffer)
	t.Run("all that a reader gives", w.testAllThatIsGiven)
	t.Run("paper", w.testPaper)

	// These move the chain on, after which the export is an old copy.
	t.Run("a model answers", w.testModelAnswers)
	t.Run("the true return", w.testTrueReturn)
	t.Run("an old copy", w.testOldCopy)
	t.Run("a desk that has stopped", w.testStoppedDesk)
}

func newWorld(t *testing.T) *world {
	// A fixed end gives the same history on any day.
	d, err := demo.Start(t.Context(), demo.Options{History: 2 * 24 * time.Hour, End: time.Date(2026, time.September, 24, 18, 0, 0, 0, time.UTC)})
	must(t, err)
	t.Cleanup(d.Close)
	w := &world{demo: d, browser: browsertest.New(t), live: d.SiteURL, rpc: d.Chain.URL, export: exported(t, d.DB.Pool)}
	w.decisions = decisions(t, w.export)

	first := func(what string, is func(decision) bool) decision {
		found := w.where(is)
		if len(found) == 0 {
			t.Fatalf("the demo has no %s", what)
		}
		return found[0]
	}
	rebalance := d.Rebalance.String()
	w.trade = first("trade", func(d decision) bool { return d.Desk == rebalance && d.Traded && d.Side == "buy" && d.Seq > 1 })
	w.wait = first("wait that a later checkpoint seals", func(d decision) bool {
		if d.Desk != rebalance || d.Outcome != "WAITED" || d.Snapshot == "" {
			return false
		}
		seal := w.sealOf(t, d)
		return seal.Seq > d.Seq && !seal.Traded
	})
	w.unsealed = first("unsealed tail", func(d decision) bool { return d.Desk == rebalance && !d.Sealed })
	w.target = first("target", func(d decision) bool { return d.Outcome == "TARGET_SET" })
	w.paper = first("paper trade", func(d decision) bool { return d.Mode == "paper" && d.Outcome == "WOULD_HAVE_ACTED" })
	return w
}

func (w *world) where(is func(decision) bool) (found []decision) {
	for _, d := range w.decisions {
		if is(d) {
			found = append(found, d)
		}
	}
	return found
}

// sealOf is the first record from d on whose fingerprint is on the chain, if there is one.
func (w *world) sealOf(t *testing.T, d decision) decision {
	seals, err := os.ReadFile(filepath.Join(w.export, d.data(), "seals/0.jsonl"))
	must(t, err)
	found := w.where(func(later decision) bool {
		return later.Desk == d.Desk && later.Seq >= d.Seq && bytes.Contains(seals, []byte(later.Fingerprint))
	})
	return append(found, decision{})[0]
}

// file gives a file of the export.
func (w *world) file(t *testing.T, path string) []byte {
	data, err := os.ReadFile(filepath.Join(w.export, path))
	must(t, err)
	return data
}

func (w *world) line(t *testing.T, d decision) string {
	return strings.Split(string(w.file(t, d.file())), "\n")[(d.Seq-1)%256]
}

func (w *world) of(desk base.Address) []decision {
	return w.where(func(d decision) bool { return d.Desk == desk.String() })
}

// inFrontOfLive gives the address of a proxy that changes one of the live site's files on its way.
func (w *world) inFrontOfLive(t *testing.T, path string, edit func([]byte) []byte) string {
	live, err := url.Parse(w.live)
	must(t, err)
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(live)
			r.Out.Header.Del("Accept-Encoding")
		},
		ModifyResponse: func(response *http.Response) error {
			if response.Request.URL.Path != "/"+path {
				return nil
			}
			data, err := io.ReadAll(response.Body)
			_ = response.Body.Close()
			response.Body = io.NopCloser(bytes.NewReader(edit(data)))
			return err
		},
	})
	t.Cleanup(server.Close)
	return server.URL + "/"
}
