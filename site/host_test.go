package site_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/server/export"
)

const subPath = "/some/where/"

// A host is a plain file server that has an export under a sub-path, and may lie about its files.
type host struct {
	url string
	dir string

	mu      sync.Mutex
	edits   map[string]func([]byte) []byte // nil bytes are a missing file
	noRange bool
	failing string // the one file that gets a 503
	// frontPage answers for a missing file, as many hosts do.
	frontPage bool
	// everything, if set, answers every request for data in the files' place.
	everything http.HandlerFunc
}

func newHost(t *testing.T, dir string) *host {
	h := &host{dir: dir, edits: map[string]func([]byte) []byte{}}
	server := httptest.NewServer(http.StripPrefix(subPath, h))
	t.Cleanup(server.Close)
	h.url = server.URL + subPath
	return h
}

func (h *host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	name := r.URL.Path
	if everything := h.everything; everything != nil && strings.HasPrefix(name, "data/") {
		h.mu.Unlock()
		everything(w, r)
		return
	}
	if name != "" && name == h.failing {
		h.mu.Unlock()
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Access-Control-Allow-Origin", "*")
	data, _ := os.ReadFile(filepath.Join(h.dir, name))
	if edit := h.edits[name]; edit != nil {
		data = edit(data)
	}
	if data == nil && h.frontPage {
		name = "index.html"
		data, _ = os.ReadFile(filepath.Join(h.dir, name))
	}
	if h.noRange {
		r.Header.Del("Range")
	}
	h.mu.Unlock()
	if data == nil {
		page, _ := os.ReadFile(filepath.Join(h.dir, "404.html"))
		w.WriteHeader(http.StatusNotFound)
		_, _ = w.Write(page)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
}

func (h *host) edit(path string, edit func([]byte) []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.edits[path] = edit
}

func (h *host) fail(path string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failing = path
}

// honest ends every lie.
func (h *host) honest() {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.edits)
	h.noRange, h.frontPage, h.everything = false, false, nil
}

// editJSON changes a file that holds a JSON object.
func (h *host) editJSON(path string, edit func(object map[string]any)) {
	h.edit(path, func(data []byte) []byte {
		var object map[string]any
		_ = json.Unmarshal(data, &object)
		edit(object)
		data, _ = json.Marshal(object)
		return data
	})
}

func (h *host) answerAll(status int, body string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.everything = func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

// endAt makes the host a copy from when this record was the newest.
func (h *host) endAt(d decision) {
	h.editJSON(d.data()+"head.json", func(head map[string]any) { head["records"] = d.Seq })
}

func (h *host) remove(path string) { h.edit(path, func([]byte) []byte { return nil }) }

// editRecord changes one line of a file of records.
func (h *host) editRecord(d decision, edit func(line string) string) {
	h.edit(d.file(), func(data []byte) []byte {
		lines := strings.Split(string(data), "\n")
		lines[(d.Seq-1)%256] = edit(lines[(d.Seq-1)%256])
		return []byte(strings.Join(lines, "\n"))
	})
}

func replacing(old, with string) func([]byte) []byte {
	return func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(old), []byte(with)) }
}

// changeValue changes one character of a record: the first digit of its value.
func changeValue(line string) string {
	before, after, _ := strings.Cut(line, `"totalUsdg":"`)
	if after[0] == '7' {
		return before + `"totalUsdg":"8` + after[1:]
	}
	return before + `"totalUsdg":"7` + after[1:]
}

// A decision is a row of an export's journal.
type decision struct {
	Desk                                               string
	Seq                                                int
	Fingerprint, Snapshot, Outcome, Mode, Side, Symbol string
	Traded, Sealed, Withheld                           bool
	FlowUsdg                                           string
}

func (d decision) page() string  { return "decision.html?desk=" + d.Desk + "&seq=" + itoa(d.Seq) }
func (d decision) agent() string { return "agent.html?desk=" + d.Desk }
func (d decision) data() string  { return "data/" + d.Desk + "/" }
func (d decision) file() string  { return d.data() + "records/" + itoa((d.Seq-1)/256) + ".jsonl" }

func (d decision) snapshotFile() string { return d.data() + "snapshots/" + d.Snapshot + ".json" }

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, json.Unmarshal(data, into))
}

// decisions lists all that an export holds, each desk's in order.
func decisions(t *testing.T, dir string) (all []decision) {
	t.Helper()
	var index struct{ Desks []struct{ Desk string } }
	readJSON(t, filepath.Join(dir, "data/index.json"), &index)
	for _, entry := range index.Desks {
		folder := filepath.Join(dir, "data", entry.Desk)
		var summary struct {
			Records int
			Sealed  [][2]int
		}
		readJSON(t, filepath.Join(folder, "summary.json"), &summary)
		for k := 0; k*256 < summary.Records; k++ {
			var journal struct{ Rows []decision }
			readJSON(t, filepath.Join(folder, "journal", itoa(k)+".json"), &journal)
			for _, d := range journal.Rows {
				d.Desk = entry.Desk
				for _, run := range summary.Sealed {
					d.Sealed = d.Sealed || run[0] <= d.Seq && d.Seq <= run[1]
				}
				all = append(all, d)
			}
		}
	}
	return all
}

func exported(t *testing.T, pool *pgxpool.Pool) string {
	dir := t.TempDir()
	_, err := export.Once(t.Context(), pool, dir)
	must(t, err)
	return dir
}

func readCSV(t *testing.T, path string) (rows []map[string]string) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	lines, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(string(data), "\ufeff"))).ReadAll()
	must(t, err)
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, column := range lines[0] {
			row[column] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}
