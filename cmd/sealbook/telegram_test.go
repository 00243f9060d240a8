package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/testing/telegramtest"
)

func TestPairingAndATestNotice(t *testing.T) {
	t.Parallel()
	api, heard := telegramtest.Start(t), make(chan []byte, 3)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		heard <- body
	}))
	defer hook.Close()
	shell := doctest.Shell{Dir: t.TempDir(), Env: []string{"DATABASE_URL=" + pgtest.New(t).URL, config.EnvTelegram + "=" + telegramtest.Token}}
	if err := os.WriteFile(filepath.Join(shell.Dir, config.DefaultPath), fmt.Appendf(nil, "telegram_api = %q\nwebhook = %q\n", api.URL, hook.URL), 0o600); err != nil {
		t.Fatal(err)
	}

	pairing := shell.Start(t, "sealbook telegram pair")
	api.Write(1001, telegramtest.Private(1001), "/start "+pairing.Line("code: "))
	if user := pairing.Line("Paired with Telegram user "); !strings.HasPrefix(user, "1001.") {
		t.Error(user)
	}
	shell.Run(t, "sealbook doctor --notify")
	if chat, body := api.Await("This is a test").Chat, string(<-heard); chat != 1001 || !strings.Contains(body, `"event":"test"`) {
		t.Errorf("chat %d; the webhook heard %s", chat, body)
	}

	said := shell.Run(t, "sealbook telegram unpair", "sealbook doctor --notify || echo exit $?", config.EnvTelegram+"=1:SECRET sealbook telegram pair || true")
	for _, want := range []string{"The webhook took", "not paired", "exit 1", "token was refused"} {
		if !strings.Contains(said, want) || strings.Contains(said, "SECRET") {
			t.Errorf("no %q, or a token, in\n%s", want, said)
		}
	}
}
