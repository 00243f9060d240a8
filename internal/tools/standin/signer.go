package standin

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"sync"
)

// The keys of every [Signer]. Anyone can derive them.
var (
	ModelKey   = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	GatewayKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{2}, ed25519.SeedSize))
)

// Public is a key's public half, in hex.
func Public(key ed25519.PrivateKey) string { return hex.EncodeToString(key[ed25519.SeedSize:]) }

// Sign gives a signature as the provider sends it. The model is "" for its gateway.
func Sign(key ed25519.PrivateKey, model string, request, response []byte) map[string]any {
	text := fmt.Sprintf("%x:%x", sha256.Sum256(request), sha256.Sum256(response))
	if model != "" {
		text = model + ":" + text
	}
	return object{
		"text": text, "signature": hex.EncodeToString(ed25519.Sign(key, []byte(text))),
		"signing_address": Public(key), "signing_algo": "ed25519",
	}
}

// A Signer stands before a model as NEAR AI Cloud's gateway does. An unstreamed chat has the
// model's signature, and any other answer the gateway's. Each is found only at the third try.
type Signer struct {
	Model  http.Handler
	APIKey string // if set, it is required

	mu      sync.Mutex
	answers map[string]*signed
	held    bool
}

type signed struct {
	signature object
	tries     int
}

// Hold makes it give no signature, or give them again.
func (s *Signer) Hold(held bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = held
}

func (s *Signer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	switch {
	case r.Method == http.MethodGet && query.Get("signing_algo") != "ed25519":
		http.Error(w, "only Ed25519 is imitated", http.StatusBadRequest)
	case r.URL.Path == "/v1/attestation/report":
		_ = json.NewEncoder(w).Encode(object{
			"gateway_attestation": object{"signing_address": Public(GatewayKey)},
			"model_attestations":  []object{{"signing_address": Public(ModelKey), "model_name": query.Get("model")}},
		})
	case s.APIKey != "" && r.Header.Get("Authorization") != "Bearer "+s.APIKey:
		http.Error(w, "wrong API key", http.StatusUnauthorized)
	case strings.HasPrefix(r.URL.Path, "/v1/signature/"):
		s.sendSignature(w, path.Base(r.URL.Path))
	default:
		s.answer(w, r)
	}
}

func (s *Signer) sendSignature(w http.ResponseWriter, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.answers[id]
	if a != nil {
		a.tries++
	}
	switch {
	case a == nil || a.tries == 1 || s.held:
		http.Error(w, "not found", http.StatusNotFound)
	case a.tries == 2:
		_ = json.NewEncoder(w).Encode(object{"error_code": "SIGNATURE_UNAVAILABLE"})
	default:
		_ = json.NewEncoder(w).Encode(a.signature)
	}
}

// answerID matches the ids that [Model] gives every answer.
var answerID = regexp.MustCompile(`"(chatcmpl-1|resp_1)"`)

func (s *Signer) answer(w http.ResponseWriter, r *http.Request) {
	request, _ := io.ReadAll(r.Body)
	var asked struct {
		Model  string
		Stream bool
	}
	_ = json.Unmarshal(request, &asked)
	key := ModelKey
	if asked.Stream || path.Base(r.URL.Path) != "completions" {
		key, asked.Model = GatewayKey, ""
	}
	r.Body = io.NopCloser(bytes.NewReader(request))
	inner := httptest.NewRecorder()
	s.Model.ServeHTTP(inner, r)

	s.mu.Lock()
	id := fmt.Sprint("answer-", len(s.answers)+1)
	response := answerID.ReplaceAll(inner.Body.Bytes(), []byte(`"`+id+`"`))
	if s.answers == nil {
		s.answers = map[string]*signed{}
	}
	s.answers[id] = &signed{signature: Sign(key, asked.Model, request, response)}
	s.mu.Unlock()

	maps.Copy(w.Header(), inner.Header())
	w.WriteHeader(inner.Code)
	_, _ = w.Write(response)
}
