package browsertest

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/sealbook/sealbook/internal/testing/doctest"
)

// patience bounds each step, generously: it is there to end a hang.
const patience = 2 * time.Minute

// Page is a tab with a cache and storage of its own. Its methods fail the test on an error.
type Page struct {
	// Ctx is chromedp's context, for what the methods do not cover.
	Ctx context.Context

	t       testing.TB
	traffic traffic
	mu      sync.Mutex
	errors  []string
}

// Page opens a blank tab until the test ends.
func (b *Browser) Page(t testing.TB) *Page {
	t.Helper()
	p := &Page{t: t}
	p.traffic.transport.DisableCompression = true
	proxy := httptest.NewServer(&p.traffic)
	ctx, closeTab := chromedp.NewContext(b.ctx, chromedp.WithNewBrowserContext(func(c *target.CreateBrowserContextParams) {
		c.ProxyServer = proxy.URL
		c.ProxyBypassList = "<-loopback>"
	}))
	p.Ctx = ctx
	t.Cleanup(func() {
		closeTab()
		proxy.CloseClientConnections()
		proxy.Close()
		p.traffic.transport.CloseIdleConnections()
	})
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if (message.IsException() || message.Type == "error") && !strings.HasSuffix(message.URL, "/favicon.ico") {
				p.mu.Lock()
				p.errors = append(p.errors, message.Text+" ("+message.URL+")")
				p.mu.Unlock()
			}
		}
	}()
	return p
}

// Errors lists the console's errors so far: exceptions, CSP violations and failed loads.
func (p *Page) Errors() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.errors)
}

// Run runs a chromedp action and gives its value.
func Run[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.Ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatalf("browser: %v\nconsole: %q", err, p.Errors())
	}
	return value
}

// Eval gives the value of a JavaScript expression, awaited if it is a promise.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	return Run(p, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Do runs chromedp actions in order.
func (p *Page) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	Run(p, chromedp.Steps(steps...))
}

// Open goes to a URL and waits for its load event.
func (p *Page) Open(url string) {
	p.t.Helper()
	p.Do(chromedp.Navigate(url))
}

// Wait waits until a JavaScript expression is truthy. Unlike chromedp.Poll it
// works under a CSP that forbids eval, and across a navigation.
func (p *Page) Wait(expression string) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.Ctx, patience)
	defer cancel()
	var last error
	for ctx.Err() == nil {
		holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if holds {
			return
		}
		if ctx.Err() == nil {
			last = err
		}
		time.Sleep(40 * time.Millisecond)
	}
	p.t.Fatalf("never true: %s\nlast error: %v\nconsole: %q\npage: %s", expression, last, p.Errors(), Eval[string](p, "document.body.innerText"))
}

// Click clicks what a CSS selector finds, once it is visible.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.Do(chromedp.Click(chromedp.CSS(selector)))
}

// Text gives the rendered text of what a CSS selector finds, once it is there.
func (p *Page) Text(selector string) string {
	p.t.Helper()
	quoted, _ := json.Marshal(selector)
	element := "document.querySelector(" + string(quoted) + ")"
	p.Wait(element)
	return Eval[string](p, element+".innerText")
}

// Inject runs a script from the checkout's npm tools, such as "axe-core/axe.min.js", in the page.
func (p *Page) Inject(module string) {
	p.t.Helper()
	source, err := os.ReadFile(filepath.Join(doctest.Root(p.t), "node_modules", module))
	if err != nil {
		p.t.Fatalf("%v: run `make test-tools`", err)
	}
	Eval[chromedp.Void](p, string(source))
}
