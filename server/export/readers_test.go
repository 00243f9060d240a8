package export_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/site"
)

// A published demo is served live, and exported to dir.
type published struct {
	*demo.Demo
	dir string
	// Pages that press a button by themselves, once driven.
	decision, agent string
}

func TestReaders(t *testing.T) {
	d := must(demo.Start(t.Context(), demo.Options{History: time.Hour, End: devnettest.Tuesday, DatabaseURL: pgtest.Empty(t)}))
	defer d.Close()
	sealed := must(ledger.New(d.DB.Pool).SealedThrough(t.Context(), d.Rebalance))
	p := published{
		Demo: d, dir: t.TempDir(),
		decision: fmt.Sprintf("/decision.html?desk=%s&seq=%d&press=Check+it", d.Rebalance, sealed),
		agent:    fmt.Sprintf("/agent.html?desk=%s&press=Audit+everything", d.Rebalance),
	}
	must(export.New(d.DB.Pool, p.dir).Export(t.Context(), nil))
	t.Run("Firefox", p.inFirefox)
	t.Run("WebKit", p.inWebKit)
	t.Run("Worker", p.throughTheWorker)
	t.Run("in mid-export", p.inMidExport) // last, since it adds to the history
}

// drive puts a proxy in front of a site that adds testdata/drive.js to each page, so that a
// browser needs no driver. It wants verified from each page, and gives the copies of the module that were downloaded.
func drive(t *testing.T, site string, open func(url string) (output func() string), pages ...string) []string {
	var mu sync.Mutex
	var modules []string
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(site)))
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(r *http.Response) error {
		if name := filepath.Base(r.Request.URL.Path); strings.Contains(name, ".wasm") && r.Request.Method == http.MethodGet {
			mu.Lock()
			defer mu.Unlock()
			modules = append(modules, name)
		}
		return nil
	}
	reports, next := make(chan string, 10), make(chan string, len(pages))
	routes := http.NewServeMux()
	routes.Handle("/drive.js", http.FileServer(http.Dir("testdata")))
	routes.HandleFunc("/report", func(w http.ResponseWriter, r *http.Request) {
		reports <- string(must(io.ReadAll(r.Body)))
		io.WriteString(w, <-next)
	})
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("press") {
			proxy.ServeHTTP(w, r)
			return
		}
		page := httptest.NewRecorder()
		r.Header.Del("Accept-Encoding")
		proxy.ServeHTTP(page, r)
		maps.Copy(w.Header(), page.Header())
		w.Header().Del("Content-Length")
		io.WriteString(w, page.Body.String()+`<script type="module" src="/drive.js"></script>`)
	})
	front := httptest.NewServer(routes)
	defer front.Close()
	for _, page := range append(pages[1:], "/healthz") {
		next <- page
	}
	close(next)

	output := open(front.URL + pages[0])
	for _, page := range pages {
		select {
		case report := <-reports:
			if !strings.HasPrefix(report, "verified: ") {
				t.Errorf("%s: %s", page, report)
			}
		case <-time.After(4 * time.Minute):
			t.Fatalf("%s never reported:\n%s", page, output())
		}
	}
	mu.Lock()
	defer mu.Unlock()
	return modules
}

// A host that labels nothing, which leaves brotli to a browser that can unpack it itself.
func (p published) inFirefox(t *testing.T) {
	host := httptest.NewServer(http.FileServer(http.Dir(p.dir)))
	defer host.Close()
	profile := t.TempDir()
	// All but loopback goes to a proxy that is not there.
	const settings = `
		user_pref("network.proxy.type", 1); user_pref("network.proxy.failover_direct", false); user_pref("network.proxy.allow_bypass", false);
		user_pref("network.proxy.http", "127.0.0.1"); user_pref("network.proxy.http_port", 1);
		user_pref("network.proxy.ssl", "127.0.0.1"); user_pref("network.proxy.ssl_port", 1);
		user_pref("network.dns.disabled", true); user_pref("network.trr.mode", 5);
		user_pref("network.connectivity-service.enabled", false); user_pref("network.captive-portal-service.enabled", false);
		user_pref("datareporting.policy.dataSubmissionEnabled", false); user_pref("browser.aboutwelcome.enabled", false);
		user_pref("browser.newtabpage.enabled", false); user_pref("dom.ipc.processPrelaunch.enabled", false);`
	must(0, os.WriteFile(filepath.Join(profile, "user.js"), []byte(settings), 0o644))
	modules := drive(t, host.URL, func(url string) func() string {
		shell := doctest.Shell{Env: []string{"HOME=" + profile, "MOZ_CRASHREPORTER_DISABLE=1"}}
		return shell.Start(t, fmt.Sprintf(`exec "$(command -v firefox-esr || echo firefox)" --headless --no-remote --profile %q %q`, profile, url)).Output
	}, p.decision, p.agent)
	if len(modules) != 1 {
		t.Errorf("two pages downloaded %v", modules)
	}
}

func (p published) inWebKit(t *testing.T) {
	programs, _ := filepath.Glob("/usr/lib/*/webkit*gtk-*/MiniBrowser")
	if len(programs) == 0 {
		t.Fatal("WebKitGTK's MiniBrowser is not installed: run `make test-tools`")
	}
	modules := drive(t, p.SiteURL, func(url string) func() string {
		shell := doctest.Shell{Env: []string{"HOME=" + doctest.TempDir(t), "WEBKIT_DISABLE_COMPOSITING_MODE=1", "NO_AT_BRIDGE=1"}}
		return shell.Start(t, fmt.Sprintf("xvfb-run --auto-servernum %q --proxy=http://127.0.0.1:1 --ignore-host=127.0.0.1 %q", programs[0], url)).Output
	}, p.decision, p.agent)
	if len(modules) != 1 {
		t.Errorf("two pages downloaded %v", modules)
	}
}

func (p published) throughTheWorker(t *testing.T) {
	root, worker, remote := doctest.Root(t), t.TempDir(), t.TempDir()
	shell := doctest.Shell{Env: []string{
		"DATABASE_URL=" + p.DB.URL, "RCLONE_CONFIG=" + os.DevNull, "RCLONE_CONFIG_R2_TYPE=alias", "RCLONE_CONFIG_R2_REMOTE=" + remote, "RCLONE_VERBOSE=1",
	}}
	blocks := doctest.Blocks(t, "docs/host.md", "sh")
	uploaded := shell.Run(t, blocks[slices.IndexFunc(blocks, func(block string) bool { return strings.Contains(block, "rclone") })])
	if head := strings.Index(uploaded, "/head.json: Copied"); head < 0 || head < strings.LastIndex(uploaded, ".jsonl: Copied") || strings.Contains(uploaded, ".sealbook") {
		t.Errorf("the guide's upload:\n%s", uploaded)
	}
	bucket := filepath.Join(remote, "sealbook")
	shell.Run(t, fmt.Sprintf("make -C %q worker WORKER_DIR=%q", root, worker))
	workerd := shell.Start(t, fmt.Sprintf("node %q %q %q", filepath.Join(root, "server/export/testdata/miniflare.mjs"), worker, bucket))
	address := workerd.Line("site: ")

	// It answers as the native server does, also to many requests at once.
	native, folder := server.New(os.DirFS(bucket), server.Options{CSP: site.CSP}), archive.DeskPath(p.Rebalance)+"/"
	body := strings.TrimPrefix(must(filepath.Glob(bucket + "/data/*/bodies/*"))[0], bucket+"/")
	tag := httptest.NewRecorder()
	native.ServeHTTP(tag, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/"+folder+archive.HeadPath, nil))
	var requests sync.WaitGroup
	for _, c := range slices.Repeat([][4]string{
		{"GET", ""},
		{"HEAD", "index.html"},
		{"GET", "healthz"},
		{"GET", body},
		{"GET", "verifier/sealbook.wasm.br", "Accept-Encoding", "br"},
		{"GET", "verifier/sealbook.wasm.gz"},
		{"GET", folder + archive.RecordsPath(0), "Accept-Encoding", "gzip"},
		{"GET", folder + archive.RecordsPath(0), "Range", "bytes=5-50"},
		{"GET", folder + archive.HeadPath, "If-None-Match", tag.Header().Get("ETag")},
		{"GET", folder + archive.RecordsPath(9)},
		{"GET", "no/such/page", "Accept", "text/html"},
		{"GET", "private/" + p.Rebalance.String() + "/1.json"},
		{"OPTIONS", archive.IndexPath},
		{"PUT", archive.IndexPath},
	}, 2) {
		requests.Go(func() {
			request := must(http.NewRequestWithContext(t.Context(), c[0], address+c[1], nil))
			if request.Header.Set("Accept-Encoding", "identity"); c[2] != "" {
				request.Header.Set(c[2], c[3])
			}
			want := httptest.NewRecorder()
			native.ServeHTTP(want, request)
			got := must(http.DefaultClient.Do(request))
			defer got.Body.Close()
			if text := must(io.ReadAll(got.Body)); got.StatusCode != want.Code || !bytes.Equal(text, want.Body.Bytes()) {
				t.Errorf("%v: got %d %.40q, want %d %.40q", c, got.StatusCode, text, want.Code, want.Body)
			}
			for _, name := range []string{"Content-Type", "Content-Encoding", "Content-Disposition", "Content-Security-Policy", "Cache-Control", "ETag", "Access-Control-Allow-Origin"} {
				if got.Header.Get(name) != want.Header().Get(name) {
					t.Errorf("%v: %s is %q, want %q", c, name, got.Header.Get(name), want.Header().Get(name))
				}
			}
		})
	}
	requests.Wait()

	page := browsertest.New(t).Page(t)
	modules := drive(t, address, func(url string) func() string {
		page.Open(url)
		return func() string { return fmt.Sprint(page.Errors()) }
	}, p.decision, p.agent)
	if fmt.Sprint(modules) != "[sealbook.wasm.br]" || strings.Count(workerd.Output(), "\n") > 1 {
		t.Errorf("two pages downloaded %v, and workerd says:\n%s", modules, workerd.Output())
	}
}
