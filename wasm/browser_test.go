//go:build !js

package main_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/server"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/site"
)

func TestBrowser(t *testing.T) {
	w, browser := newWorld(t), browsertest.New(t)
	write(t, w.Dir, "blank.html", "<!doctype html><title>Blank</title>")
	for name, test := range map[string]func(*testing.T, world, *browsertest.Page){
		"page example":     pageExample,
		"no workers":       noWorkers,
		"element":          element,
		"publisher's RPC":  publishersRPC,
		"threads":          threads,
		"in a worker":      inWorker,
		"behind a login":   behindALogin,
		"hosts":            hosts,
		"brotli and cache": brotliAndCache,
		"preload":          preload,
		"beside Go's wasm": besideGo,
		"under Vite":       viteDev,
	} {
		t.Run(name, func(t *testing.T) { test(t, w, browser.Page(t)) })
	}
}

// script runs the body of an async function, in which `world` is the world.
func script[T any](page *browsertest.Page, w world, body string) T {
	return browsertest.Eval[T](page, "(async (world) => {"+body+"})("+w.JSON()+")")
}

func fetched(page *browsertest.Page, part string) (times int) {
	for _, request := range page.Requests() {
		if strings.Contains(request.URL, part) {
			times++
		}
	}
	return times
}

// openExample serves the example page from another origin than the verifier's.
func openExample(t *testing.T, w world, page *browsertest.Page, replace ...string) {
	html := strings.NewReplacer(append(replace,
		"https://agent.example", w.Site, "https://rpc.example", w.RPC,
		"0xDESK", w.Desk, `seq=7"`, fmt.Sprintf(`seq=%d" rpc=%q`, records-2, w.RPC),
	)...).Replace(source(t, "examples/page/index.html"))
	page.Open(serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, html) })))
}

const checkElement = `document.querySelector("sealbook-check")`

// press presses Check it by keyboard, and gives the verdict and all that the element says.
func press(page *browsertest.Page) (verdict, text string) {
	browsertest.Eval[chromedp.Void](page, checkElement+`.shadowRoot.querySelector("button").focus()`)
	page.Do(chromedp.KeyEvent("\r"))
	page.Wait(checkElement + `.shadowRoot.querySelector("[data-verdict], [part=error]")`)
	return browsertest.Eval[string](page, checkElement+`.dataset.verdict ?? ""`), browsertest.Eval[string](page, checkElement+".shadowRoot.textContent")
}

func pageExample(t *testing.T, w world, page *browsertest.Page) {
	const footprint = `[Reflect.ownKeys(window).map(String).sort(), document.styleSheets.length, document.adoptedStyleSheets.length]`
	page.Open(w.Site + "/blank.html")
	before := browsertest.Eval[any](page, footprint)
	openExample(t, w, page)
	if fetched(page, ".wasm") > 0 {
		t.Error("the module was fetched before the press")
	}
	script[chromedp.Void](page, w, `WebAssembly.instantiate = () => { throw new Error("on the main thread") }`)
	verdict, text := press(page)
	if verdict != "verified" {
		t.Fatal(text)
	}
	wantIn(t, text, w.Desk, "chosen by the publisher", "This does not prove")
	if after := browsertest.Eval[any](page, footprint); !reflect.DeepEqual(before, after) {
		t.Errorf("the page had %v, and has %v", before, after)
	}
	if errors := page.Errors(); errors != nil {
		t.Errorf("the console has %q", errors)
	}
	page.Inject("axe-core/axe.min.js")
	if found := script[[]string](page, w, `return (await axe.run("sealbook-check")).violations.map((v) => v.id)`); len(found) > 0 {
		t.Errorf("axe finds %q", found)
	}
}

func noWorkers(t *testing.T, w world, page *browsertest.Page) {
	for _, policy := range []string{"worker-src 'none';", "require-trusted-types-for 'script';"} {
		openExample(t, w, page, "worker-src blob: https://agent.example;", policy)
		if verdict, text := press(page); verdict != "verified" {
			t.Errorf("under %s: %s", policy, text)
		}
	}
}

func publishersRPC(t *testing.T, w world, page *browsertest.Page) {
	openExample(t, w, page)
	// The browser takes this for loopback, and the verifier does not.
	offered := strings.Replace(w.RPC, "127.0.0.1", "127.1", 1)
	script[chromedp.Void](page, w, fmt.Sprintf(`%s.setAttribute("rpc", %q); %[1]s.src = world.Site + "/proof.json"`, checkElement, offered))
	if verdict, text := press(page); verdict != "inconclusive" || fetched(page, w.RPC) > 0 {
		t.Fatalf("it is %s: %s", verdict, text)
	}
	script[chromedp.Void](page, w, checkElement+`.shadowRoot.querySelector("[data-verdict] button").click()`)
	page.Wait(checkElement + `.dataset.verdict === "verified"`)
	wantIn(t, browsertest.Eval[string](page, checkElement+".shadowRoot.textContent"), offered+" (your choice)")
}

func element(t *testing.T, w world, page *browsertest.Page) {
	openExample(t, w, page)
	write(t, w.Dir, "markup.json", `{"<img src=x>":1,"<img src=x>":2}`)
	madeUp := base.SHA256([]byte("{}")).Digits() + ".json"
	write(t, w.Dir, madeUp, "{}")
	for _, c := range []struct{ file, verdict, says string }{
		{madeUp, "unsealed", "Anyone can name a file by its own hash"},
		{"proof.json", "verified", "Verified"},
		{"forged/proof.json", "failed", "Failed"},
		{"markup.json", "", "<img src=x>"},
	} {
		if script[bool](page, w, fmt.Sprintf(`const e = %s; e.src = world.Site + "/%s"; return "verdict" in e.dataset`, checkElement, c.file)) {
			t.Errorf("a verdict outlived its src")
		}
		if verdict, text := press(page); verdict != c.verdict || !strings.Contains(text, c.says) {
			t.Errorf("%s is %q: %s", c.file, verdict, text)
		}
	}
	heard := script[string](page, w, `const e = `+checkElement+`;
		e.src = world.Site + "/proof.json";
		const overtaken = e.check();
		e.src = world.Site + "/forged/proof.json";
		const heard = [];
		document.addEventListener("sealbook-report", (event) => heard.push(event.detail.verdict));
		await Promise.all([overtaken, e.check()]);
		return heard.join()`)
	if heard != "failed" {
		t.Errorf("the page heard %q", heard)
	}
}

func threads(t *testing.T, w world, page *browsertest.Page) {
	const load = `const sealbook = await (await import(world.Site + "/verifier/sealbook.js")).load();`
	audit := func(root string, threads int) map[string]any {
		return script[map[string]any](page, w, load+fmt.Sprintf(`
			return sealbook.audit("%sdata/" + world.Desk, { rpc: [world.RPC], recordsOnly: true, threads: %d })`, root, threads))
	}
	// Workers start in one way on the verifier's own origin, and in another elsewhere.
	elsewhere := serve(t, http.FileServer(http.Dir(w.Dir)))
	for _, c := range []struct{ origin, root, verdict string }{{w.Site, "", "verified"}, {elsewhere, "forged/", "failed"}} {
		page.Open(c.origin + "/blank.html")
		alone := audit(c.root, 1)
		workers := fetched(page, "/worker.js")
		if spread := audit(c.root, 3); alone["verdict"] != c.verdict || !reflect.DeepEqual(alone, spread) {
			t.Errorf("one thread gives %v\nand three give %v", alone, spread)
		}
		if fetched(page, "/worker.js") == workers {
			t.Error("no further worker was started")
		}
	}
	aborted := script[string](page, w, load+`
		const controller = new AbortController();
		return sealbook.audit(world.Folder, { rpc: [world.RPC], signal: controller.signal, onProgress: () => controller.abort() })
			.catch((error) => error.name)`)
	if aborted != "AbortError" {
		t.Errorf("an aborted audit gives %q", aborted)
	}
}

func inWorker(t *testing.T, w world, page *browsertest.Page) {
	write(t, w.Dir, "own.js", `import { load } from "./verifier/sealbook.js";
		onmessage = async ({ data }) => postMessage((await (await load()).verify(new URL("proof.json", location), data)).verdict);`)
	page.Open(w.Site + "/blank.html")
	verdict := script[string](page, w, `const worker = new Worker("own.js", { type: "module" });
		worker.postMessage({ rpc: [world.RPC] });
		return new Promise((done) => worker.onmessage = (event) => done(event.data))`)
	if verdict != "verified" {
		t.Error(verdict)
	}
}

func hosts(t *testing.T, w world, page *browsertest.Page) {
	module, err := os.ReadFile(filepath.Join(w.Dir, "verifier/sealbook.wasm.gz"))
	check(t, err)
	for want, answer := range map[string]func(http.ResponseWriter){
		"1 true": func(w http.ResponseWriter) {
			w.Header().Set("Content-Encoding", "gzip")
			w.Write(module)
		},
		"HTTP 404":                      func(w http.ResponseWriter) { w.WriteHeader(http.StatusNotFound) },
		"not the module":                func(w http.ResponseWriter) { io.WriteString(w, "<!doctype html><title>Home</title>") },
		"these scripts were built with": func(w http.ResponseWriter) { w.Write(module[:len(module)/2]) },
	} {
		host := http.NewServeMux()
		host.Handle("/", http.FileServer(http.Dir(w.Dir)))
		host.Handle("/verifier/sealbook.wasm.br", http.NotFoundHandler())
		host.HandleFunc("/verifier/sealbook.wasm.gz", func(w http.ResponseWriter, _ *http.Request) { answer(w) })
		page.Open(serve(t, host) + "/blank.html")
		wantIn(t, script[string](page, w, `const { load } = await import("./verifier/sealbook.js");
			let whole;
			return load({ onProgress: (loaded, total) => whole = loaded === total })
				.then(async (sealbook) => new TextDecoder().decode(await sealbook.canon("1.0")) + " " + whole, (error) => error.message)`), want)
	}
}

// downloads lists the copies of the module that a page has fetched from a host, and adds up their bytes.
func downloads(page *browsertest.Page, host string) (copies string, bytes int64) {
	for _, request := range page.Requests() {
		if name, found := strings.CutPrefix(request.URL, host+"/verifier/sealbook.wasm."); found && request.Method == http.MethodGet {
			copies, bytes = copies+name[:2]+" ", bytes+request.Bytes
		}
	}
	return strings.TrimSpace(copies), bytes
}

func brotliAndCache(t *testing.T, w world, page *browsertest.Page) {
	files := http.FileServer(http.Dir(w.Dir))
	static := func(brotli http.HandlerFunc) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "max-age=0, must-revalidate")
			if strings.HasSuffix(r.URL.Path, ".br") {
				brotli(w, r)
			} else {
				files.ServeHTTP(w, r)
			}
		})
	}
	for _, c := range []struct {
		host   http.Handler
		visits int
		want   string
	}{
		{server.New(os.DirFS(w.Dir), server.Options{CSP: site.CSP}), 2, "br"},
		{static(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", "br")
			files.ServeHTTP(w, r)
		}), 2, "br"},
		// A host that takes the label for an order to compress, and does so again.
		{static(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "br")
			io.WriteString(w, "\x3b")
		}), 1, "br gz"},
		{static(http.NotFound), 2, "gz"},
	} {
		host := serve(t, c.host)
		for range c.visits {
			page.Open(host + "/blank.html")
			script[chromedp.Void](page, w, `await (await import("./verifier/sealbook.js")).load()`)
		}
		if got, bytes := downloads(page, host); got != c.want || got == "br" && bytes > 1_100_000 {
			t.Errorf("%d visits downloaded %q, %d bytes; want %q", c.visits, got, bytes, c.want)
		}
	}
}

func preload(t *testing.T, w world, page *browsertest.Page) {
	const begin = `const { load, preload } = await import("./verifier/sealbook.js");`
	page.Open(w.Site + "/blank.html")
	script[chromedp.Void](page, w, begin+`Object.defineProperty(navigator.connection, "saveData", { value: true }); await preload()`)
	if fetched(page, ".wasm") > 0 {
		t.Error("the module was fetched for a reader who saves data")
	}
	page.Open(w.Site + "/blank.html")
	got := script[string](page, w, begin+`
		preload();
		let whole = false;
		const controller = new AbortController();
		const aborted = load({ signal: controller.signal }).catch((error) => error.name);
		const loading = load({ onProgress: (loaded, total) => whole = loaded === total });
		controller.abort();
		await loading;
		return [await aborted, whole].join()`)
	if copies, _ := downloads(page, w.Site); got != "AbortError,true" || len(strings.Fields(copies)) != 1 {
		t.Errorf("callers who join a preload get %s, from %q", got, copies)
	}
	script[chromedp.Void](page, w, begin+`await preload(world.Site + "/decision.html?desk=" + world.Desk + "&seq=" + world.Records)`)
	if fetched(page, "/records/39.jsonl") != 1 || fetched(page, "/seals/0.jsonl") != 1 || fetched(page, w.RPC)+fetched(page, ".invalid") != 0 {
		t.Errorf("a page's preload fetched %v", page.Requests())
	}
	// Only the first check takes what the preload fetched.
	for _, want := range []int{1, 2} {
		verdict := script[string](page, w, begin+`
			const page = new URL(world.Site + "/decision.html?desk=" + world.Desk + "&seq=" + world.Records);
			return (await (await load()).verify(page, { rpc: [world.RPC] })).verdict`)
		if got := fetched(page, "/records/39.jsonl"); verdict != "verified" || got != want {
			t.Errorf("%s after %d requests for the records, want %d", verdict, got, want)
		}
	}
}

// besideGo runs the verifier on the main thread, where the other program's globals are.
func besideGo(t *testing.T, w world, page *browsertest.Page) {
	run(t, ".", []string{"GOOS=js", "GOARCH=wasm"}, "go", "build", "-trimpath", "-o", filepath.Join(w.Dir, "other.wasm"), "./testdata/other")
	glue, err := os.ReadFile(filepath.Join(strings.TrimSpace(run(t, ".", nil, "go", "env", "GOROOT")), "lib/wasm/wasm_exec.js"))
	check(t, err)
	write(t, w.Dir, "beside.html", "<!doctype html><script>"+string(glue)+"</script>")
	page.Open(w.Site + "/beside.html")
	got := script[string](page, w, `delete window.Worker;
		const theirs = [Go, fs, process];
		const go = new Go();
		go.run((await WebAssembly.instantiateStreaming(fetch("other.wasm"), go.importObject)).instance);
		const first = count();
		const sealbook = await (await import("./verifier/sealbook.js")).load();
		const { verdict } = await sealbook.verify(new URL("proof.json", location), { rpc: [world.RPC] });
		return [first, verdict, count(), [Go, fs, process].every((global, i) => global === theirs[i])].join()`)
	if got != "1,verified,2,true" {
		t.Error(got)
	}
}
