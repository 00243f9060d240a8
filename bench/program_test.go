package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/canon"
)

// A cost is what one run of the program took.
type cost struct {
	seconds float64
	peakMB  int // 0 on a system with no /proc
}

// sealbook runs the program, which must succeed.
func sealbook(b *testing.B, in io.Reader, out io.Writer, args ...string) (c cost) {
	var complaints bytes.Buffer
	cmd := exec.CommandContext(b.Context(), doctest.Binary(b), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &complaints
	start, ended := time.Now(), make(chan error)
	must(b, cmd.Start())
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			if err != nil {
				b.Fatalf("sealbook %s: %v\n%s", args[0], err, &complaints)
			}
			c.seconds = time.Since(start).Seconds()
			return c
		case <-time.After(20 * time.Millisecond):
			c.peakMB = max(c.peakMB, peakMB(cmd.Process.Pid))
		}
	}
}

// peakMB is not taken from wait4, whose figure starts at that of the parent.
func peakMB(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	figure, _, _ := strings.Cut(rest, "kB")
	kibibytes, _ := strconv.Atoi(strings.TrimSpace(figure))
	return kibibytes * 1024 / 1e6
}

// audit is of the folder's records only, which is what its peers read.
func (h history) audit(b *testing.B) cost {
	return h.auditAt(b, h.folder, "--rpc", h.chain.URL, "--records-only")
}

// auditAt fails unless the command vouches for every record.
func (h history) auditAt(b *testing.B, target string, flags ...string) cost {
	var out bytes.Buffer
	c := sealbook(b, nil, &out, append([]string{"audit", target, "--json"}, flags...)...)
	var result struct{ SealedThrough int }
	if err := json.Unmarshal(out.Bytes(), &result); err != nil || result.SealedThrough != h.records {
		b.Fatalf("the audit fell short: %s", &out)
	}
	return c
}

// load imports the history through standard input.
func (h history) load(b *testing.B, db *pg.DB) cost {
	in, lines := io.Pipe()
	defer in.Close()
	go func() {
		lines.CloseWithError(h.eachFile(func(file []byte) error {
			_, err := lines.Write(file)
			return err
		}))
	}()
	return sealbook(b, in, nil, "append", "-", "--db", db.URL, "--desk", h.desk.String(), "--chain-id", fmt.Sprint(h.chain.ID))
}

// serve publishes the history, seals and all, with "sealbook serve", and gives the site's URL.
func (h history) serve(b *testing.B) string {
	db := durable(b)
	h.load(b, db)
	sealbook(b, nil, nil, "sync", "--db", db.URL, "--desk", h.desk.String(), "--rpc", h.chain.URL)
	sealbook(b, nil, nil, "publish", "--db", db.URL, "--desk", h.desk.String(), "--offer-rpc", h.chain.URL)
	server := (&doctest.Shell{Env: []string{"DATABASE_URL=" + db.URL}}).Start(b, "sealbook serve --listen 127.0.0.1:0")
	return strings.TrimSuffix(server.Line("site: "), "/")
}

// durable is a private Postgres that flushes each commit, as an owner's does.
func durable(b *testing.B) *pg.DB {
	db, err := pg.Open(b.Context(), pg.Options{Dir: doctest.TempDir(b), Log: os.Stderr})
	must(b, err)
	b.Cleanup(db.Close)
	return db
}

// A demo is a running "sealbook demo", with the first records of a desk that has traded.
type demo struct {
	*doctest.Process
	site    string
	records []canon.Value
	trade   canon.Value
}

func startDemo(b *testing.B) demo {
	d := demo{Process: (&doctest.Shell{Env: []string{"DATABASE_URL="}}).Start(b, "sealbook demo --listen 127.0.0.1:0")}
	d.site = strings.TrimSuffix(d.Line("site: "), "/")
	parse := func(data []byte) canon.Value {
		v, err := canon.Parse(data)
		must(b, err)
		return v
	}
	for _, desk := range parse(get(b, d.site+"/data/index.json")).Get("desks").All {
		d.records = nil
		for line := range bytes.Lines(get(b, d.site+"/data/"+desk.Get("desk").Str()+"/"+archive.RecordsPath(0))) {
			r := parse(line)
			if d.records = append(d.records, r); r.Get("outcome").Str() == "ACTED" && !r.Get("serv").IsNull() {
				d.trade = r
			}
		}
		if !d.trade.IsNull() {
			return d
		}
	}
	b.Fatal("no desk of the demo has traded")
	return d
}

func get(b *testing.B, url string) []byte {
	response, err := http.Get(url)
	must(b, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		b.Fatalf("%s: %s, %v", url, response.Status, err)
	}
	return data
}
