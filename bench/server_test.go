//go:build unix

package bench

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/shared/archive"
)

func BenchmarkServer(b *testing.B) {
	h := newHistory(b, 10*day, drafts)
	site, desk := h.serve(b)+"/", archive.DeskPath(h.desk)+"/"
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	defer client.CloseIdleConnections()
	for _, file := range [][2]string{
		{"a page", "decision.html"},
		{"`head.json`", desk + archive.HeadPath},
		{"a full file of records", desk + archive.RecordsPath(0)},
	} {
		report("`sealbook serve`, requests for "+file[0], perSecond(hammer(b, func(_, _ int) error {
			request, _ := http.NewRequest(http.MethodGet, site+file[1], nil)
			request.Header.Set("Accept-Encoding", "gzip, br")
			response, err := client.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode != http.StatusOK {
				return fmt.Errorf("%s: %s", file[1], response.Status)
			}
			_, err = io.Copy(io.Discard, response.Body)
			return err
		})))
	}
}

// Each reader asks for one of a year's files of records, or for the module, and takes only its first bytes.
func BenchmarkSlowReaders(b *testing.B) {
	h, db := newHistory(b, sized(100_000), drafts), durable(b)
	h.load(b, db)
	server := (&doctest.Shell{Env: []string{"DATABASE_URL=" + db.URL}}).Start(b, `echo "pid: $$"; exec sealbook serve --listen 127.0.0.1:0`)
	pid, err := strconv.Atoi(server.Line("pid: "))
	must(b, err)
	address := strings.Trim(strings.TrimPrefix(server.Line("site: "), "http:"), "/")

	// Small segments and a small window, or the kernel's buffers on loopback would take each file whole.
	dialer := net.Dialer{Control: func(_, _ string, c syscall.RawConn) error {
		return c.Control(func(fd uintptr) {
			_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 4096)
			_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 1400)
		})
	}}
	readers := make([]net.Conn, sized(1000))
	for i := range readers {
		name, encoding := archive.DeskPath(h.desk)+"/"+archive.RecordsPath(int64(i%(h.records/archive.LinesPerFile))), "identity"
		switch i % 10 {
		case 0:
			name = "verifier/sealbook.wasm.gz"
		case 1, 2:
			encoding = "gzip"
		}
		readers[i], err = dialer.Dial("tcp", address)
		must(b, err)
		defer readers[i].Close()
		fmt.Fprintf(readers[i], "GET /%s HTTP/1.1\r\nHost: %s\r\nAccept-Encoding: %s\r\n\r\n", name, address, encoding)
	}
	for _, reader := range readers {
		status := make([]byte, len("HTTP/1.1 200"))
		if _, err := io.ReadFull(reader, status); err != nil || string(status) != "HTTP/1.1 200" {
			b.Fatalf("%s, %v", status, err)
		}
	}
	peak := peakMB(pid)
	table = append(table, row{"`sealbook serve`, peak memory with " + grouped(len(readers)) + " slow readers", fmt.Sprint(peak, " MB"), "", "150 MB", peak < 150})
}
