package transport_test

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

func flood(w io.Writer) {
	for chunk := make([]byte, 1<<16); ; {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

func serve(t *testing.T) string {
	var busy atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/endless":
			flood(w)
		case "/bomb":
			w.Header().Set("Content-Encoding", "gzip")
			flood(gzip.NewWriter(w))
		case "/boast":
			w.Header().Set("Content-Length", "99999999999")
		case "/silent":
			io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		case "/busy":
			if busy.Add(1) == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			io.WriteString(w, "\xef\xbb\xbf{}")
		case "/moved":
			http.Redirect(w, r, "/referrer", http.StatusTemporaryRedirect)
		case "/referrer":
			io.WriteString(w, r.Referer())
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestLimits(t *testing.T) {
	url := serve(t)
	for _, path := range []string{"/endless", "/bomb", "/boast"} {
		if _, err := (transport.Native{}).Fetch(t.Context(), url+path, 1<<20); !errors.Is(err, archive.ErrTooLarge) {
			t.Errorf("fetching %s: %v", path, err)
		}
		if _, err := (transport.Native{}).Post(t.Context(), url+path, nil, base.Minute); !errors.Is(err, evm.ErrTooLarge) {
			t.Errorf("posting to %s: %v", path, err)
		}
	}
}

func TestFetch(t *testing.T) {
	url, file := serve(t), filepath.Join(t.TempDir(), "head.json")
	const exact = "\xef\xbb\xbf{}"
	if err := os.WriteFile(file, []byte(exact), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, location := range []string{url + "/busy", file} {
		if data, err := (transport.Native{}).Fetch(t.Context(), location, len(exact)); err != nil || string(data) != exact {
			t.Errorf("%s: %q, %v", location, data, err)
		}
		if _, err := (transport.Native{}).Fetch(t.Context(), location, len(exact)-1); !errors.Is(err, archive.ErrTooLarge) {
			t.Errorf("%s past the limit: %v", location, err)
		}
		if _, err := (transport.Native{}).Fetch(t.Context(), location+"/absent", 9); !errors.Is(err, archive.ErrMissing) {
			t.Errorf("under %s: %v", location, err)
		}
	}
}

func TestPostKeepsTheURLToItself(t *testing.T) {
	const key = "?key=hunter2"
	url, closed := serve(t), httptest.NewServer(nil)
	closed.Close()
	for _, target := range []string{url + "/silent" + key, closed.URL + key, "http://127.0.0.1:port/" + key, "ws://127.0.0.1/" + key} {
		if _, err := (transport.Native{}).Post(t.Context(), target, nil, base.Second/10); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", target, err)
		}
	}
	if response, err := (transport.Native{}).Post(t.Context(), url+"/moved"+key, nil, base.Minute); err != nil || len(response.Body) > 0 {
		t.Errorf("a redirect gives %q, %v", response.Body, err)
	}
}
