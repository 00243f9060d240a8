// Package telegramtest stands in for Telegram's Bot API, on loopback. Like the
// real one it keeps an update until a poll's offset passes it, ends a poll when
// a second one begins, and refuses long texts and long button data.
package telegramtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"
)

// Token is the only one that the server takes.
const Token = "4663:SECRET-of-the-bot"

// A Message is one that the bot has sent.
type Message struct {
	Chat    int64
	Text    string
	Buttons map[string]string // the data of each, by its label
}

// A Server is safe for concurrent use.
type Server struct {
	URL string

	t         testing.TB
	mu        sync.Mutex
	updates   []models.Update
	confirmed int // updates that a poll has passed
	sent      []Message
	polls     int // that have begun
	conflicts int
	flooded   bool
	refused   int // messages, while flooded
}

// Start gives a server that ends with the test.
func Start(t testing.TB) *Server {
	s := &Server{t: t}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Private is a user's own chat with the bot.
func Private(user int64) models.Chat { return models.Chat{ID: user, Type: models.ChatTypePrivate} }

// Write sends the bot a message from a user.
func (s *Server) Write(user int64, chat models.Chat, text string) {
	s.add(models.Update{Message: &models.Message{Date: 1, From: &models.User{ID: user}, Chat: chat, Text: text}})
}

// Press presses a button in the user's own chat.
func (s *Server) Press(user int64, data string) {
	s.add(models.Update{CallbackQuery: &models.CallbackQuery{
		ID: "1", From: models.User{ID: user}, Data: data,
		Message: models.MaybeInaccessibleMessage{Message: &models.Message{Date: 1, Chat: Private(user)}},
	}})
}

func (s *Server) add(update models.Update) {
	s.mu.Lock()
	defer s.mu.Unlock()
	update.ID = int64(len(s.updates) + 1)
	s.updates = append(s.updates, update)
}

// Redeliver offers every update again, as Telegram does with those whose confirmation a crash lost.
func (s *Server) Redeliver() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.confirmed = 0
}

// Flood starts or ends flood control, which refuses every message with status 429.
func (s *Server) Flood(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flooded = on
}

// Refused counts the messages that flood control has refused.
func (s *Server) Refused() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refused
}

// Conflicts counts the polls that another poll has ended.
func (s *Server) Conflicts() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conflicts
}

// Unread gives the messages that Await has not taken.
func (s *Server) Unread() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sent)
}

// Await takes the first message that holds the text, once there is one.
func (s *Server) Await(text string) Message {
	s.t.Helper()
	for limit := time.Now().Add(2 * time.Minute); time.Now().Before(limit); time.Sleep(10 * time.Millisecond) {
		s.mu.Lock()
		if i := slices.IndexFunc(s.sent, func(m Message) bool { return strings.Contains(m.Text, text) }); i >= 0 {
			defer s.mu.Unlock()
			found := s.sent[i]
			s.sent = slices.Delete(s.sent, i, i+1)
			return found
		}
		s.mu.Unlock()
	}
	s.t.Fatalf("the bot never said %q, only %+v", text, s.Unread())
	return Message{}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var result any = true
	status := http.StatusOK
	switch method, known := strings.CutPrefix(r.URL.Path, "/bot"+Token+"/"); {
	case !known:
		status = http.StatusUnauthorized
	case method == "getMe":
		result = models.User{ID: 4663, IsBot: true, Username: "desk_bot"}
	case method == "getUpdates":
		result, status = s.poll(r)
	case method == "sendMessage":
		result, status = models.Message{ID: 1}, s.send(r)
	case method == "editMessageReplyMarkup":
		result = models.Message{ID: 1}
	case method != "answerCallbackQuery":
		status = http.StatusNotFound
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"ok": status == http.StatusOK, "result": result, "error_code": status, "description": http.StatusText(status)})
}

func (s *Server) poll(r *http.Request) (updates []models.Update, status int) {
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.polls++
	s.confirmed = max(s.confirmed, offset-1)
	for mine := s.polls; s.confirmed >= len(s.updates) && r.Context().Err() == nil; {
		if s.polls != mine {
			s.conflicts++
			return nil, http.StatusConflict
		}
		s.mu.Unlock()
		time.Sleep(10 * time.Millisecond)
		s.mu.Lock()
	}
	return slices.Clone(s.updates[s.confirmed:]), http.StatusOK
}

func (s *Server) send(r *http.Request) (status int) {
	m := Message{Text: r.FormValue("text"), Buttons: map[string]string{}}
	m.Chat, _ = strconv.ParseInt(r.FormValue("chat_id"), 10, 64)
	if r.FormValue("parse_mode") != "" {
		s.t.Errorf("a message is not plain text: %s", m.Text)
	}
	var markup models.InlineKeyboardMarkup
	_ = json.Unmarshal([]byte(r.FormValue("reply_markup")), &markup) // most messages have none
	for _, button := range slices.Concat(markup.InlineKeyboard...) {
		if m.Buttons[button.Text] = button.CallbackData; len(button.CallbackData) > 64 {
			return http.StatusBadRequest
		}
	}
	if m.Text == "" || len(utf16.Encode([]rune(m.Text))) > 4096 {
		return http.StatusBadRequest
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.flooded {
		s.refused++
		return http.StatusTooManyRequests
	}
	s.sent = append(s.sent, m)
	return http.StatusOK
}
