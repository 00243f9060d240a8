package browsertest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
)

// Other tests conclude from an empty log that nothing happened.
func TestLogsSeeWorkersAndErrors(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			io.WriteString(w, `<!doctype html><script>new Worker("worker.js").onmessage = e => document.title = e.data; oops()</script>`)
		case "/worker.js":
			w.Header().Set("Content-Type", "text/javascript")
			io.WriteString(w, `fetch("data").then(r => r.text()).then(postMessage)`)
		case "/data":
			io.WriteString(w, "hello")
		}
	}))
	defer server.Close()

	page := New(t).Page(t)
	page.Open(server.URL)
	page.Wait(`document.title === "hello"`)
	if want := (Request{"GET", server.URL + "/data", 200, 5}); !slices.Contains(page.Requests(), want) {
		t.Errorf("no %v in %v", want, page.Requests())
	}
	if errors := page.Errors(); len(errors) != 1 {
		t.Errorf("errors: %q", errors)
	}
	t.Log(page.Requests())
}
