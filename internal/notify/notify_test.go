package notify

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/sealbook/sealbook/shared/base"
)

func TestTheBody(t *testing.T) {
	n := Notice{ID: "a", Event: "trade", Desk: base.Address{19: 1}, Seq: 7, Text: "<!channel> [b](c) @everyone\xff", URL: "https://site.test/a_b?c=1&d=2"}
	want := `{"allowed_mentions":{"parse":[]},"at":"1970-01-01T00:00:00.000Z",` +
		`"content":"\\<!channel> \\[b](c) @everyone�\nhttps://site.test/a_b?c=1&d=2",` +
		`"desk":"0x0000000000000000000000000000000000000001","event":"trade","id":"a","mrkdwn":false,"seq":7,` +
		`"text":"&lt;!channel> [b](c) @everyone�\nhttps://site.test/a_b?c=1&d=2","url":"https://site.test/a_b?c=1&d=2"}`
	if got := string(n.Body()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestALongNoticeFitsDiscordAndKeepsItsLink(t *testing.T) {
	for _, text := range []string{strings.Repeat("😀", 3000), strings.Repeat("*", 1500), strings.Repeat("a", 2000)} {
		var body struct{ Content string }
		if err := json.Unmarshal(Notice{Text: text, URL: "https://site.test/"}.Body(), &body); err != nil {
			t.Fatal(err)
		}
		if n := len(utf16.Encode([]rune(body.Content))); n > 2000 || n < 1999 || !strings.HasSuffix(body.Content, "…\nhttps://site.test/") {
			t.Errorf("%d units: %s", n, body.Content)
		}
	}
}

func TestTheWebhooksURLStaysSecret(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	redirect := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer redirect.Close()
	hangUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangUp.Close()
	for _, url := range []string{redirect.URL + "/SECRET", hangUp.URL + "/?key=SECRET", "::SECRET", "SECRET"} {
		err := Webhook(url).Send(t.Context(), New("test", base.Address{}, 0, "why"))
		if err == nil || strings.Contains(strings.ToUpper(err.Error()), "SECRET") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
