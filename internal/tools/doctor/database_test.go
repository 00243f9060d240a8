package doctor

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger/pg"
)

func examine(t *testing.T, url string) string {
	var out strings.Builder
	e := &exam{Doctor: Doctor{Out: &out, Database: pg.Options{URL: url}}}
	e.checkDatabase(t.Context())
	e.closeDatabase()
	return out.String()
}

// startPgBouncer pools transactions in front of a database, and gives its own URL.
func startPgBouncer(t *testing.T, url, settings string) string {
	server, err := pgx.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().(*net.TCPAddr)
	_ = free.Close()
	// PgBouncer will not run as root, and only the private server's own user may open its socket.
	if os.Geteuid() == 0 {
		settings += "\nuser = nobody"
	}
	relay := relayTo(t, server)
	path := filepath.Join(t.TempDir(), "pgbouncer.ini")
	ini := fmt.Sprintf("[databases]\nbook = host=127.0.0.1 port=%d dbname=%s user=%s password=%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\n%s\n",
		relay, server.Database, server.User, cmp.Or(server.Password, "none"), address.Port, settings)
	if err := os.WriteFile(path, []byte(ini), 0o644); err != nil {
		t.Fatal(err)
	}
	program, _ := exec.LookPath("pgbouncer")
	cmd := exec.CommandContext(t.Context(), cmp.Or(program, "/usr/sbin/pgbouncer"), path)
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v: install PgBouncer, as 'make test' does", err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for range 300 {
		if conn, err := net.Dial("tcp", address.String()); err == nil {
			_ = conn.Close()
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return "postgres://reader@" + address.String() + "/book?sslmode=disable"
}

// relayTo gives a loopback port that leads to the server.
func relayTo(t *testing.T, server *pgx.ConnConfig) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	network, address := pgconn.NetworkAddress(server.Host, server.Port)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if upstream, err := net.Dial(network, address); err == nil {
				go func() { _, _ = io.Copy(upstream, client); _ = upstream.Close() }()
				go func() { _, _ = io.Copy(client, upstream); _ = client.Close() }()
			}
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestPgBouncersMissingParameterIsNamed(t *testing.T) {
	const parameter = "default_query_exec_mode=cache_describe"
	direct := pgtest.New(t).URL
	if out := examine(t, direct); strings.Contains(out, "FAIL") {
		t.Errorf("with no pooler:\n%s", out)
	}
	// Newer releases track prepared statements unless they are told not to, and older ones refuse the setting.
	settings := ""
	if help, _ := exec.CommandContext(t.Context(), "sh", "-c", "PATH=$PATH:/usr/sbin pgbouncer --version").Output(); string(help) >= "PgBouncer 1.21" {
		settings = "max_prepared_statements = 0"
	}
	pooled := startPgBouncer(t, direct, settings)
	// The second time, the server's session has the first run's statements already.
	for range 2 {
		if out := examine(t, pooled); !strings.Contains(out, "FAIL") || !strings.Contains(out, parameter) {
			t.Errorf("without the parameter:\n%s", out)
		}
	}
	if out := examine(t, pooled+"&"+parameter); strings.Contains(out, "FAIL") {
		t.Errorf("with the parameter:\n%s", out)
	}
}

func TestAFullDiskIsNamed(t *testing.T) {
	for free, want := range map[uint64]string{1 << 20: "FAIL  disk", 500 << 20: "warn  disk", 5 << 30: ""} {
		var out strings.Builder
		(&exam{Doctor: Doctor{Out: &out}}).checkFree(free)
		if !strings.HasPrefix(out.String(), want) || want == "" && out.Len() > 0 {
			t.Errorf("%d bytes free: %s", free, &out)
		}
	}

	db := pgtest.New(t)
	_, err := db.Pool.Exec(t.Context(), `
		CREATE FUNCTION no_room() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
		CREATE EVENT TRIGGER no_room ON ddl_command_end WHEN TAG IN ('CREATE TABLE AS') EXECUTE FUNCTION no_room()`)
	if out := examine(t, db.URL); err != nil || !strings.Contains(out, "FAIL  disk") {
		t.Errorf("%v\n%s", err, out)
	}
}
