package gateway_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/shared/archive"
)

var encodings = []string{"gzip", "deflate", "br", "zstd"}

func pack(encoding, text string) string {
	var packed bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "gzip":
		w = must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
	case "deflate":
		w = zlib.NewWriter(&packed)
	case "br":
		w = brotli.NewWriterLevel(&packed, brotli.BestSpeed)
	case "zstd":
		w = must(zstd.NewWriter(&packed))
	}
	io.WriteString(w, text)
	w.Close()
	return packed.String()
}

func TestAPackedRequestIsSentAndRecordedUnpacked(t *testing.T) {
	t.Parallel()
	g := start(t, gateway.Options{}, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Content-Encoding") != "" {
			t.Errorf("the upstream got %v", r.Header)
		}
		echo(w, r)
	})
	leaky := `{"prompt":"` + strings.Repeat("LANG=C ", 30) + "OPENAI_API_KEY=" + clientKey + `"}`
	for _, encoding := range encodings {
		header := []string{"Content-Encoding", strings.ToUpper(encoding), "Authorization", "Bearer " + clientKey}
		got := g.post(chat, pack(encoding, hello), header...)
		if r := must(g.ledger().Last(t.Context(), g.desk)); got.body != hello || g.file(r, "request") != hello || titleOf(r) != "Hello there" {
			t.Errorf("%s: %+v\n%s", encoding, got, r.Bytes)
		}
		g.post(chat, pack(encoding, leaky), header...)
		if r := must(g.ledger().Last(t.Context(), g.desk)); g.file(r, "request") != "(withheld)" {
			t.Errorf("%s, with the key: %s", encoding, r.Bytes)
		}
		if got := g.post("/entries", pack(encoding, `{"title":"x"}`), header...); got.status != 200 {
			t.Errorf("%s, as an entry: %+v", encoding, got)
		}
		packed := pack(encoding, hello)
		if got := g.post(chat, packed[:len(packed)-3], header...); got.status != 400 {
			t.Errorf("%s, cut short: %+v", encoding, got)
		}
	}
	if got := g.post(chat, pack("zstd", strings.Repeat("x", archive.MaxBodySize+1)), "Content-Encoding", "zstd"); got.status != 413 {
		t.Errorf("one that unpacks to more than the limit: %+v", got)
	}
	if len(g.records()) != 3*len(encodings) || g.stores(clientKey) {
		t.Errorf("%d records", len(g.records()))
	}
}

// FuzzUnpack sends any bytes as if they were packed, and then packed in truth.
func FuzzUnpack(f *testing.F) {
	for i, encoding := range encodings {
		f.Add([]byte(pack(encoding, hello)), uint8(i))
		f.Add([]byte(pack(encoding, hello)+pack(encoding, "")), uint8(i))
		f.Add([]byte("\x28\xb5\x2f\xfd\x00\xf8"), uint8(i)) // a zstd frame that asks for a vast window
	}
	g := start(f, gateway.Options{}, echo)
	f.Fuzz(func(t *testing.T, data []byte, kind uint8) {
		encoding, asked := encodings[int(kind)%len(encodings)], g.asked.Load()
		switch got := g.post(chat, string(data), "Content-Encoding", encoding); {
		case got.status == 200 && g.file(must(g.ledger().Last(t.Context(), g.desk)), "request") == got.body:
		case (got.status == 400 || got.status == 413) && g.asked.Load() == asked:
		default:
			t.Fatalf("%+v", got)
		}
		if got := g.post(chat, pack(encoding, string(data)), "Content-Encoding", encoding); got.body != string(data) {
			t.Fatalf("%+v", got)
		}
	})
}
