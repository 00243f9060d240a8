package export_test

import (
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
)

func TestTheHostingGuides(t *testing.T) {
	db := pgtest.New(t)
	p := publisher{ledger.New(db.Pool), t.Context(), db.Pool, ""}
	p.ask(first, 1)
	record := must(p.Last(p.ctx, first))

	// The site is served on the role that the guide makes.
	role := "site_" + strings.ToLower(rand.Text())
	must(db.Pool.Exec(p.ctx, strings.ReplaceAll(doctest.Blocks(t, "docs/host.md", "sql")[0], "sealbook_site", role)))
	defer func() { must(db.Pool.Exec(p.ctx, "DROP OWNED BY "+role+"; DROP ROLE "+role)) }()
	reader := must(url.Parse(db.URL))
	reader.User = url.UserPassword(role, "choose-one")

	remote := t.TempDir()
	shell := doctest.Shell{
		Env: []string{"DATABASE_URL=" + db.URL, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com"},
		Replace: []string{
			"git@github.com:YOU/agent.git", remote, "--every 10m", "--every 50ms", "--listen 127.0.0.1:8080", "--listen 127.0.0.1:0",
			"0xYourDesk", first.String(), "SHA256", record.Snapshot.Digits(), "https://rpc.example.com", "http://127.0.0.1:1",
		},
	}
	shell.Run(t, "git init --quiet --bare "+remote)
	var out string
	for _, block := range doctest.Blocks(t, "docs/host.md", "sh") {
		switch {
		case strings.Contains(block, "rclone"): // TestReaders runs it, and serves what it uploads
		case strings.Contains(block, "--watch"):
			watcher := shell.Start(t, block)
			watcher.Line("public: ")
			p.ask(first, 2)
			shell.Run(t, "until git -C "+remote+" show main:"+inFirst+`head.json 2>&1 | grep '"records":2'; do sleep 0.2; done`)
			watcher.Stop()
			if pushed := shell.Run(t, "git -C "+remote+" ls-tree --name-only main"); !strings.Contains(pushed, ".nojekyll") || strings.Contains(pushed, ownDir) {
				t.Errorf("pushed:\n%s", pushed)
			}
		case strings.Contains(block, "sealbook serve"):
			server := shell.Start(t, "export DATABASE_URL='"+reader.String()+"'\n"+block)
			shell.Replace = append(shell.Replace, "http://127.0.0.1:8080/", server.Line("site: "))
			if got, want := shell.Guide(t, "docs/reference/files.md"), record.Fingerprint.String()+"\n"+record.Snapshot.Digits()+"  -\n"; got != want {
				t.Errorf("got %swant %s", got, want)
			}
			server.Stop()
		default:
			out += shell.Run(t, block)
		}
	}
	shell.Run(t, "sealbook export --out public")
	head := string(must(os.ReadFile(filepath.Join(shell.Dir, "public", inFirst, "head.json"))))
	if !strings.Contains(out, first.String()+"  off  2 records") || !strings.Contains(head, `"rpc":"http://127.0.0.1:1"`) {
		t.Errorf("%s\n%s", out, head)
	}
}
