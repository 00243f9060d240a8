// Package signature reads and checks a provider's signature of a model's answer. There is
// one scheme, that of NEAR AI Cloud: Ed25519 over the text
//
//	MODEL:hex(sha256(request)):hex(sha256(response))
//
// where the provider's gateway leaves out "MODEL:". A signature proves itself, so its file
// is in no record's hash. Nothing in that file is trusted, least of all its key.
package signature

import (
	"errors"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// Scheme is the one scheme's name, in a config and in a file.
const Scheme = "near"

// Algorithm is the one that is asked of the provider.
const Algorithm = "ed25519"

// ErrNewer is for a file of a later version or of another scheme, which is no evidence either way.
var ErrNewer = errors.New("it is of a kind that this verifier does not know")

// A Signature holds: its key did sign its model and its two hashes.
type Signature struct {
	Key   base.Hash // public
	Model string    // "" where the provider's gateway signed
	// The SHA-256 of each body.
	RequestHash, ResponseHash base.Hash
	// The bodies themselves, for a record that names no files. Otherwise they are nil.
	Request, Response []byte

	value [64]byte
}

// Parse reads a signature file however it was saved, or the provider's own reply,
// which has the same members but for the bodies. It fails unless the signature holds.
func Parse(saved []byte) (*Signature, error) {
	data, err := canon.Decode(saved)
	if err != nil {
		return nil, errors.New("its file is not text")
	}
	v, err := canon.Parse(data)
	if err != nil {
		return nil, errors.New("its file is not JSON")
	}
	if version, _ := v.Get("v").Int(); version > 1 || v.Has("scheme") && v.Get("scheme").Str() != Scheme {
		return nil, ErrNewer
	}
	s, text := new(Signature), v.Get("text").Str()
	if !s.readText(text) {
		return nil, errors.New("its text is not a model's name and two hashes")
	}
	value, _ := base.ParseHex("0x" + v.Get("signature").Str())
	s.Key, err = ParseKey(v.Get("signing_address").Str())
	if err != nil || len(value) != len(s.value) || v.Get("signing_algo").Str() != Algorithm {
		return nil, errors.New("it is not an Ed25519 signature")
	}
	s.value = [64]byte(value)
	if !verifyEd25519(s.Key, []byte(text), s.value) {
		return nil, errors.New("its key did not sign its text")
	}
	if v.Has("request") || v.Has("response") {
		s.Request, s.Response = []byte(v.Get("request").Str()), []byte(v.Get("response").Str())
		if !s.Covers(base.SHA256(s.Request), base.SHA256(s.Response)) {
			return nil, errors.New("the request and response in its file are not the ones that were signed")
		}
	}
	return s, nil
}

// readText reads from the end, since a model's name may hold a colon.
func (s *Signature) readText(text string) bool {
	const digits = 64
	at := len(text) - (2*digits + 1)
	if at < 0 {
		return false
	}
	s.Model = strings.TrimSuffix(text[:at], ":")
	s.RequestHash, _ = base.ParseHash("0x" + text[at:at+digits])
	s.ResponseHash, _ = base.ParseHash("0x" + text[at+digits+1:])
	return text == signedText(s.Model, s.RequestHash, s.ResponseHash)
}

// signedText is what is signed. The model is "" for the provider's gateway.
func signedText(model string, request, response base.Hash) string {
	if model != "" {
		model += ":"
	}
	return model + request.Digits() + ":" + response.Digits()
}

// Covers reports whether these are the hashes of the bodies that were signed.
func (s *Signature) Covers(request, response base.Hash) bool {
	return s.RequestHash == request && s.ResponseHash == response
}

// Allows reports whether the answer may be called this model's. A gateway's signature names none.
func (s *Signature) Allows(model string) bool { return s.Model == "" || s.Model == model }

// File is the signature as it is published.
func (s *Signature) File() []byte {
	v := canon.Object(
		"v", 1, "scheme", Scheme, "text", signedText(s.Model, s.RequestHash, s.ResponseHash),
		"signature", base.Hex(s.value[:])[2:], "signing_address", s.Key.Digits(), "signing_algo", Algorithm)
	if s.Request != nil {
		v = v.With("request", string(s.Request)).With("response", string(s.Response))
	}
	return v.Bytes()
}
