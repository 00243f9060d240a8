// Package notify is the notice that tells a person about a desk, and the
// webhook that carries it. It needs no database.
package notify

import (
	"crypto/rand"
	"strings"
	"unicode/utf16"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// Discord refuses a message of more characters than this.
const longestContent = 2000

// A Notice is one thing that a person should know about a desk.
type Notice struct {
	ID    string // the same each time that this notice is sent
	Event string // for programs, such as "needs_approval"
	Desk  base.Address
	Seq   int64  // the record that it is about, or 0
	Text  string // for people; it may quote a model or a server
	URL   string // a page that shows more, or ""
	At    base.Time
}

// New makes a notice with an id of its own.
func New(event string, desk base.Address, at base.Time, text string) Notice {
	return Notice{ID: rand.Text(), Event: event, Desk: desk, Text: text, At: at}
}

var (
	// In Slack, every mention and every disguised link starts with "<".
	slackText = strings.NewReplacer("<", "&lt;")
	// Discord reads Markdown, in which a link can be disguised.
	discordText = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "~", `\~`, "`", "\\`", "|", `\|`, "[", `\[`, "<", `\<`, "#", `\#`)
)

// Body is the JSON that a webhook receives. Slack shows its text, and Discord
// its content. Neither pings anybody, whatever the words are.
func (n Notice) Body() []byte {
	text, link := strings.ToValidUTF8(n.Text, "\ufffd"), ""
	body := canon.Object("id", n.ID, "event", n.Event, "desk", n.Desk, "seq", nil, "url", nil, "at", n.At,
		"mrkdwn", false, "allowed_mentions", canon.Object("parse", []string{}))
	if n.Seq != 0 {
		body = body.With("seq", n.Seq)
	}
	if n.URL != "" {
		body, link = body.With("url", n.URL), "\n"+n.URL
	}
	content := Shorten(discordText.Replace(text), longestContent-len(link)) + link
	return body.With("text", slackText.Replace(text+link)).With("content", Shorten(content, longestContent)).Bytes()
}

// Shorten cuts text between characters to at most limit UTF-16 units, which is
// how chat services count, and marks the cut.
func Shorten(text string, limit int) string {
	units, fits := 0, 0
	for at, r := range text {
		if units < limit {
			fits = at
		}
		if units += utf16.RuneLen(r); units > limit {
			return text[:fits] + "…"
		}
	}
	return text
}
