package bench

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/shared/canon"
)

// prose is new text each time, of the licence's words, so that it compresses about as English does.
func prose(b *testing.B) func(size int) string {
	licence, err := os.ReadFile("../LICENSE")
	must(b, err)
	words := strings.Fields(strings.ReplaceAll(string(licence), `"`, ""))
	return func(size int) string {
		var text strings.Builder
		for text.Len() < size {
			text.WriteString(words[rand.N(len(words))] + " ")
		}
		return text.String()[:size]
	}
}

func chatRequest(text string) []byte {
	return canon.Object("model", "m-1", "messages", []canon.Value{canon.Object("role", "user", "content", text)}).Bytes()
}

// startGateway runs "sealbook gateway" with public bodies and no key, so that it seals nothing.
func startGateway(b *testing.B, db *pg.DB, upstream string) (url string, pid int) {
	p := (&doctest.Shell{Env: []string{"DATABASE_URL=" + db.URL, "SEALBOOK_OPERATOR_KEY=", "SEALBOOK_GATEWAY_TOKEN="}}).Start(b, fmt.Sprintf(
		`echo "pid: $$"; exec sealbook gateway --upstream %s --bodies public --listen 127.0.0.1:0 --desk %s --chain-id %d`, upstream, ledgertest.Desk(1), ledgertest.ChainID))
	pid, err := strconv.Atoi(p.Line("pid: "))
	must(b, err)
	return p.Line("gateway: "), pid
}

// call gives the size of the whole answer.
func call(url string, body []byte) (int64, error) {
	request, _ := http.NewRequest(http.MethodPost, url+"/v1/chat/completions", bytes.NewReader(body))
	request.Header.Set("Authorization", "Bearer sk-0123456789abcdefghijklmnopqrstuvwxyz")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("the call was answered %s", response.Status)
	}
	return io.Copy(io.Discard, response.Body)
}

func mustHaveRecords(b *testing.B, db *pg.DB, want int) {
	desk, err := ledger.New(db.Pool).Desk(b.Context(), ledgertest.Desk(1))
	if err != nil || desk.Records != int64(want) {
		b.Fatalf("%d records of %d calls: %v", desk.Records, want, err)
	}
}

func BenchmarkGatewayDelay(b *testing.B) {
	const size = 10_000
	calls, text, made := sized(400), prose(b), 0
	answers := make(chan string, 1)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		answer := <-answers
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
		io.WriteString(w, answer)
	}))
	defer upstream.Close()
	db := durable(b)
	gateway, _ := startGateway(b, db, upstream.URL)
	proxy := (&doctest.Shell{Dir: "."}).Start(b, "go run ./testdata/proxy "+upstream.URL).Line("proxy: ")
	through := func(url string) func() float64 {
		return func() float64 {
			delays := make([]float64, calls)
			for i := range delays {
				request := chatRequest(text(size))
				answers <- `{"choices":[{"message":{"content":"` + text(size) + `"}}]}`
				delays[i] = seconds(func() {
					if _, err := call(url, request); err != nil {
						b.Fatalf("%s, where the gateway is %s: %v", url, gateway, err)
					}
				})
			}
			if url == gateway {
				made += calls
			}
			return median(delays)
		}
	}
	_, err := db.Pool.Exec(b.Context(), "CREATE TABLE peer (LIKE bodies INCLUDING ALL)")
	must(b, err)
	commit := func() float64 {
		log := filepath.Join(b.TempDir(), "log")
		runPgbench(b, db, fmt.Sprintf("INSERT INTO peer VALUES ('desk', uuid_send(gen_random_uuid()), 1, '%s')", chatRequest(text(size))),
			fmt.Sprint("--transactions=", calls), "--log", "--log-prefix", log)
		return medianOfLog(b, log)
	}
	m := medians(7, through(gateway), through(proxy), commit)
	mustHaveRecords(b, db, made)
	peer := m[1] + 2*m[2]
	table = append(table, row{
		"A call through the gateway, 10 KB each way", fmt.Sprintf("%.2f ms (%.2f×)", m[0]*1e3, m[0]/peer),
		fmt.Sprintf("Go's reverse proxy, %.2f ms, and two `pgbench` commits of %.2f ms", m[1]*1e3, m[2]*1e3), "at most 2×", m[0] <= 2*peer,
	})
}

// medianOfLog reads pgbench's log, whose third column is a transaction's time in microseconds.
func medianOfLog(b *testing.B, prefix string) float64 {
	files, _ := filepath.Glob(prefix + ".*")
	log, err := os.ReadFile(files[0])
	must(b, err)
	var delays []float64
	for line := range strings.Lines(string(log)) {
		microseconds, err := strconv.ParseFloat(strings.Fields(line)[2], 64)
		must(b, err)
		delays = append(delays, microseconds/1e6)
	}
	return median(delays)
}

func BenchmarkGatewayStreams(b *testing.B) {
	const size, rounds = 100_000, 3
	streams, text := sized(200), prose(b)
	var open sync.WaitGroup
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for sent := 0; sent < size; {
			n, _ := fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%q}}]}\n\n", text(200))
			sent += n
			w.(http.Flusher).Flush()
		}
		// No stream ends until the gateway has been sent all of them.
		open.Done()
		open.Wait()
		io.WriteString(w, "data: [DONE]\n\n")
	}))
	defer upstream.Close()
	db := durable(b)
	gateway, pid := startGateway(b, db, upstream.URL)
	for range rounds {
		open.Add(streams)
		var group errgroup.Group
		for range streams {
			group.Go(func() error {
				n, err := call(gateway, chatRequest(text(size)))
				if err == nil && n < size {
					err = fmt.Errorf("a stream had only %d bytes", n)
				}
				return err
			})
		}
		must(b, group.Wait())
	}
	mustHaveRecords(b, db, rounds*streams)
	peak := peakMB(pid)
	table = append(table, row{fmt.Sprintf("%d streams through the gateway at once, 100 KB each way", streams), fmt.Sprintf("%d MB", peak), "", "under 200 MB", peak < 200})
}
