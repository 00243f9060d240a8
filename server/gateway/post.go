package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// maxTitle is the limit of an entry's title, in characters.
const maxTitle = 1000

// postEntry records anything that is not a call to the model.
func (g *Gateway) postEntry(w http.ResponseWriter, r *http.Request) *refusal {
	e, posted, refused := g.readEntry(w, r, "title", "data", "trade")
	if refused != nil {
		return refused
	}
	e.title, e.trade = posted.Get("title").Str(), posted.Get("trade")
	if strings.TrimSpace(e.title) == "" || utf8.RuneCountInString(e.title) > maxTitle {
		return refuse(http.StatusBadRequest, "an entry is a JSON object whose title is a string of 1 to %d characters", maxTitle)
	}
	if data := posted.Get("data"); !data.IsNull() {
		// The file is the member's own bytes, so that its writer can work out its hash.
		var members struct{ Data json.RawMessage }
		if err := json.Unmarshal(posted.Raw(), &members); err != nil {
			return refuse(http.StatusBadRequest, "%s", err)
		}
		e.files = []entryFile{{"data", members.Data, e.isPublic}}
	}
	return g.appendEntry(w, r, e)
}

// readEntry reads a posted JSON object, which may have these members, and key, follows
// and public. It begins an entry with those three, and leaves the others to the route.
func (g *Gateway) readEntry(w http.ResponseWriter, r *http.Request, members ...string) (e *entry, posted canon.Value, refused *refusal) {
	if refused = g.checkRecording(); refused != nil {
		return nil, posted, refused
	}
	body, refused := g.readBody(w, r)
	if refused != nil {
		return nil, posted, refused
	}
	posted, err := g.parsePosted(body, append(members, "key", "follows", "public"), credentialsFrom(g.secretsOf(r)))
	if err == nil {
		e, err = g.beginEntry(posted)
	}
	if err != nil {
		return nil, posted, refuse(http.StatusBadRequest, "%s", err)
	}
	if e.follows.Kind() == canon.KindString {
		e.follows, refused = g.seqOf(r, e.follows.Str())
	}
	return e, posted, refused
}

func (g *Gateway) parsePosted(saved []byte, members []string, secrets credentials) (posted canon.Value, err error) {
	defer g.oneLargeAtATime(saved)()
	body, err := canon.Decode(saved)
	if err != nil {
		return posted, err
	}
	if secrets.foundIn(body) {
		return posted, errors.New("the entry holds a credential, which must not be stored")
	}
	if posted, err = canon.Parse(body); err != nil {
		return posted, err
	}
	for _, name := range posted.Keys() {
		if !slices.Contains(members, name) {
			return posted, fmt.Errorf("it can have no member %q, only %s", shorten(name, 40), strings.Join(members, ", "))
		}
	}
	return posted, nil
}

func (g *Gateway) beginEntry(posted canon.Value) (*entry, error) {
	e := &entry{follows: posted.Get("follows"), isPublic: !g.Bodies.withholds("data")}
	switch key := posted.Get("key"); {
	case key.Str() != "":
		// Hashed, so that a key may be of any length and is never taken for a call's.
		e.key = "entry:" + base.SHA256([]byte(key.Str())).Digits()
	case key.Kind() != canon.KindString && !key.IsNull():
		return nil, errors.New("an entry's key is a string")
	}
	switch asked := posted.Get("public"); {
	case asked.Kind() == canon.KindBool:
		e.isPublic, e.askedPublic = asked.Bool(), asked.Bool()
	case !asked.IsNull():
		return nil, errors.New("an entry's public is true or false")
	}
	return e, nil
}
