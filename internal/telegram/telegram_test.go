package telegram

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/testing/telegramtest"
	"github.com/sealbook/sealbook/shared/base"
)

const owner, stranger = 1001, 1002

var quiet = slog.New(slog.DiscardHandler)

// A rig is a bot whose agent only notes what it is told to do.
type rig struct {
	*testing.T
	*telegramtest.Server
	client *Client

	mu   sync.Mutex
	open []Request
	done []string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, Server: telegramtest.Start(t)}
	r.client = must(NewClient(pgtest.New(t).Pool, telegramtest.Token, r.URL))
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) start(deskName string) (_ *Bot, stop func()) {
	b := &Bot{Client: r.client, Agent: r, Log: quiet, Desks: []Desk{{Address: base.Address{deskName[0]}, Name: deskName, Mode: "ask_first"}}}
	ctx, cancel := context.WithCancel(r.Context())
	var ended sync.WaitGroup
	ended.Go(func() { b.Run(ctx) })
	stop = func() { cancel(); ended.Wait() }
	r.Cleanup(stop)
	return b, stop
}

func (r *rig) say(user int64, text string) { r.Write(user, telegramtest.Private(user), text) }

func (r *rig) pair() {
	r.say(owner, "/start "+must(r.client.NewCode(r.Context())))
	r.Await("Paired")
}

// expect waits until the bot has read all that it was sent, and checks what the agent has been told so far.
func (r *rig) expect(done ...string) {
	r.Helper()
	r.say(owner, "/help")
	r.Await("can never withdraw")
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.done, done) {
		r.Errorf("the agent was told %q, not %q", r.done, done)
	}
}

func (r *rig) note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done = append(r.done, fmt.Sprintf(format, args...))
}

func (r *rig) setOpen(requests ...Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = requests
}

func (r *rig) Requests(context.Context, Desk) ([]Request, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.open, nil
}

func (r *rig) Answer(_ context.Context, _ Desk, seq uint64, approved bool) error {
	r.setOpen()
	r.note("answer %d %v", seq, approved)
	return nil
}

func (r *rig) Status(context.Context, Desk) (string, error) { return "<b>*fine*</b>", nil }
func (r *rig) Pause(context.Context, Desk) (string, error)  { return "paused", nil }

func (r *rig) RequestPause(_ context.Context, d Desk) error {
	r.note("pause %s", d.Name)
	return nil
}

func (r *rig) Profit(ctx context.Context, _ Desk) (string, error) {
	<-ctx.Done()
	return "", ctx.Err()
}

func TestACodeIsGoodOnceForTenMinutesInAPrivateChat(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	replaced, expired := must(r.client.NewCode(ctx)), must(r.client.NewCode(ctx))
	var minutes float64
	if err := r.client.db.QueryRow(ctx, `SELECT extract(epoch FROM code_expires - now()) / 60 FROM telegram_bots`).Scan(&minutes); err != nil || minutes > 10 || minutes < 5 || len(expired) != 128/4 {
		t.Errorf("the code %s is good for %v minutes: %v", expired, minutes, err)
	}
	if err := r.client.WithdrawCode(ctx, expired); err != nil {
		t.Fatal(err)
	}
	for _, code := range []string{replaced, expired, ""} {
		if must(r.client.pair(ctx, stranger, code)) {
			t.Errorf("%q paired", code)
		}
	}

	code := must(r.client.NewCode(ctx))
	r.Write(stranger, models.Chat{ID: -5, Type: models.ChatTypeGroup}, code)
	r.say(owner, " "+strings.ToUpper(code)+"\n")
	r.say(stranger, "/start "+code)
	if user, err := r.client.AwaitPairing(ctx, code, quiet); user != owner || err != nil {
		t.Fatalf("paired with %d: %v", user, err)
	}
	r.Await("Paired")
	r.start("a")
	r.expect()
	if unread := r.Unread(); len(unread) > 0 {
		t.Errorf("the bot also said %+v", unread)
	}
}

func TestOnlyTheOwnerIsObeyedAndCannotResumeOrWithdraw(t *testing.T) {
	r := newRig(t)
	b, _ := r.start("a")
	r.say(owner, "/pause") // before pairing
	r.pair()
	r.setOpen(Request{Seq: 7, Text: "buy"})
	r.say(stranger, "/pause")
	r.Write(owner, models.Chat{ID: -5, Type: models.ChatTypeGroup}, "/pause")
	r.Press(stranger, approve+" "+requestID(b.Desks[0], Request{}))
	for _, command := range []string{"/resume", "/withdraw 100"} {
		r.say(owner, command)
		r.Await("can never withdraw")
	}
	r.expect()
	if unread := r.Unread(); len(unread) > 0 {
		t.Errorf("the bot also said %+v", unread)
	}

	if err := r.client.Unpair(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := b.Send(t.Context(), notify.Notice{Text: "news"}); err != nil || len(r.Unread()) > 0 {
		t.Errorf("after unpairing: %v, %+v", err, r.Unread())
	}
}

func TestAButtonAnswersOnlyItsOwnRequestOnce(t *testing.T) {
	r := newRig(t)
	b, _ := r.start("a")
	r.pair()
	r.setOpen(Request{Seq: 7, Fingerprint: base.Hash{1}, Text: "buy " + strings.Repeat("😀", 3000)})
	if err := b.Send(t.Context(), notify.Notice{Event: notify.NeedsApproval, Desk: b.Desks[0].Address, Seq: 7}); err != nil {
		t.Fatal(err)
	}
	buttons := r.Await("buy").Buttons
	r.Press(owner, buttons["Reject"])
	r.Await("Rejected")
	r.Press(owner, buttons["Approve"])
	r.Await("closed")
	// After a restore, another request may have the same number.
	r.setOpen(Request{Seq: 7, Fingerprint: base.Hash{2}, Text: "sell"})
	for _, data := range []string{buttons["Approve"], "approve", "approve !"} {
		r.Press(owner, data)
		r.Await("closed")
	}
	r.expect("answer 7 false")

	r.say(owner, "/status")
	r.Await("a\n<b>*fine*</b>")
	r.Press(owner, r.Await("sell").Buttons["Approve"])
	r.expect("answer 7 false", "answer 7 true")
}

func TestNoCommandRepeatsAfterARestart(t *testing.T) {
	r := newRig(t)
	_, stop := r.start("a")
	r.pair()
	r.say(owner, "/pause")
	r.expect("pause a")
	stop()
	r.Redeliver()
	r.start("a")
	r.expect("pause a")
}

func TestOneProcessPollsForAllAndProfitHoldsUpNoPause(t *testing.T) {
	r := newRig(t)
	r.start("a")
	r.pair()
	second, _ := r.start("b")
	if must(second.takeTurn(t.Context(), "the second")) {
		t.Error("two processes have the turn to poll")
	}
	r.say(owner, "/profit")
	r.say(owner, "/profit")
	r.Await("still being worked out")
	r.say(owner, "/Pause@desk_bot B")
	r.say(owner, "/pause c")
	r.Await(`no desk "c"`)
	r.say(owner, "/pause")
	if r.expect("pause b", "pause a", "pause b"); r.Conflicts() > 0 {
		t.Errorf("%d polls were ended by another", r.Conflicts())
	}
}

func TestTheTokenReachesNoError(t *testing.T) {
	r := newRig(t)
	serve := func(handler http.HandlerFunc) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.URL
	}
	elsewhere := serve(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	for _, url := range []string{
		serve(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "no route to "+r.URL.Path, http.StatusBadGateway)
		}),
		serve(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere+r.URL.Path, http.StatusTemporaryRedirect)
		}),
		serve(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		r.URL + "/\x7f", r.URL + "/wrong",
	} {
		var log bytes.Buffer
		b := &Bot{Client: must(NewClient(r.client.db, telegramtest.Token, url)), Log: slog.New(slog.NewTextHandler(&log, nil))}
		_, asking := b.Username(t.Context())
		sending := b.send(t.Context(), owner, "hello", nil)
		_, raw := b.api.GetMe(t.Context())
		b.pollFailed(raw)
		if all := fmt.Sprint(asking, sending, &log); asking == nil || sending == nil || strings.Contains(all, "SECRET") {
			t.Errorf("%q: %s", url, all)
		}
	}
	if _, err := NewClient(nil, "SECRET", r.URL); err == nil || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("a token of the wrong form: %v", err)
	}
}

func TestRepliesOutlastFloodControl(t *testing.T) {
	r := newRig(t)
	r.start("main")
	r.pair()
	r.Flood(true)
	r.say(owner, "/help")
	r.say(owner, "/pause")
	// The pause must not wait behind the reply before it.
	for paused := false; !paused || r.Refused() == 0; time.Sleep(10 * time.Millisecond) {
		r.mu.Lock()
		paused = len(r.done) > 0
		r.mu.Unlock()
	}
	r.Flood(false)
	r.Await("main\npaused")
	if sent := r.Unread(); len(sent) != 2 || sent[0].Text != help || !strings.Contains(sent[1].Text, "no further trade") {
		t.Errorf("the replies before it are %+v", sent)
	}
}
