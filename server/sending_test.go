package server

import (
	"bytes"
	"crypto/sha256"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"testing/fstest"
)

// madeFS makes each file anew, as a database does.
type madeFS struct{}

func made(name string) []byte { return bytes.Repeat([]byte(name), 500_000/len(name)) }

func (madeFS) Open(name string) (fs.File, error) {
	return fstest.MapFS{name: {Data: made(name)}}.Open(name)
}

// A slowReader takes nothing until it is told to.
type slowReader struct {
	*httptest.ResponseRecorder
	stalled, resume func()
	write           func([]byte) (int, error)
}

func (r slowReader) Write(data []byte) (int, error) {
	r.stalled()
	r.resume()
	return r.write(data)
}

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestSlowReadersHoldNoCopyEach(t *testing.T) {
	const readers, distinct = 200, 80
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	h, before := New(madeFS{}, Options{}), liveHeap()
	var stalled, ended sync.WaitGroup
	resume := make(chan struct{})
	stalled.Add(readers)
	for i := range readers {
		ended.Go(func() {
			name, sum := "data/"+desk+"/records/"+strconv.Itoa(i%distinct)+".jsonl", sha256.New()
			w := slowReader{httptest.NewRecorder(), sync.OnceFunc(stalled.Done), func() { <-resume }, sum.Write}
			h.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/"+name, nil))
			if [32]byte(sum.Sum(nil)) != sha256.Sum256(made(name)) {
				t.Errorf("%s did not arrive whole: %d", name, w.Code)
			}
		})
	}
	stalled.Wait()
	if grown := liveHeap() - before; grown > 3*sendingMemory {
		t.Errorf("%d slow readers hold %d MB", readers, grown>>20)
	}
	if got := ask(h, "GET /another", "Range", "bytes=7-13"); got.Body.String() != "another" {
		t.Errorf("meanwhile a quick reader gets %d %.20q", got.Code, got.Body)
	}
	close(resume)
	ended.Wait()
	if left, _ := os.ReadDir(temporary); len(left) > 0 || liveHeap()-before > 1<<20 {
		t.Errorf("%d files and %d bytes are left", len(left), liveHeap()-before)
	}
	runtime.KeepAlive(h)
}
