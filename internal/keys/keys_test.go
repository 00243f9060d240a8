package keys

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/keystore"
	"github.com/ethereum/go-ethereum/crypto"
)

func TestKeystore(t *testing.T) {
	dir := t.TempDir()
	s := Operator(filepath.Join(dir, "key.json"))
	s.PassphraseFile = filepath.Join(dir, "passphrase")
	made, err := s.Create()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.Create(); err == nil {
		t.Error("a key was replaced")
	}
	passphrase, _ := os.ReadFile(s.PassphraseFile)
	if err := os.WriteFile(s.PassphraseFile, []byte("\ufeff"+strings.TrimSpace(string(passphrase))+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if key, err := s.Load(); err != nil || AddressOf(key) != made {
		t.Errorf("loading: %v", err)
	}
	t.Setenv(s.PassphraseEnv, "wrong")
	if _, err := s.Load(); err == nil || !strings.Contains(err.Error(), "does not open") {
		t.Errorf("a wrong passphrase: %v", err)
	}
	if stated, err := s.Address(); err != nil || stated != made {
		t.Errorf("the address needs no passphrase: %v", err)
	}
	s.Keystore = s.PassphraseFile
	if _, err := s.Load(); err == nil || !strings.Contains(err.Error(), "not an encrypted keystore") {
		t.Errorf("another file: %v", err)
	}
}

func TestEnvironment(t *testing.T) {
	s := Owner("")
	t.Setenv(s.Env, "")
	if _, err := s.Load(); !errors.Is(err, ErrNone) {
		t.Errorf("no key: %v", err)
	}
	t.Setenv(s.Env, " 0x"+strings.Repeat("0", 63)+"1\n")
	if address, err := s.Address(); err != nil || address.String() != "0x7e5f4552091a69125d5dfcb7b8c2659029395bdf" {
		t.Errorf("key 1: %v, %v", address, err)
	}
	t.Setenv(s.Env, "abcdef#")
	if _, err := s.Load(); err == nil || strings.ContainsAny(err.Error(), "#") {
		t.Errorf("a bad key: %v", err)
	}
}

func TestANamedFileWinsAndMayHaveNoPassphrase(t *testing.T) {
	private, _ := crypto.GenerateKey()
	write := func(passphrase string) Source {
		file, err := keystore.EncryptKey(&keystore.Key{PrivateKey: private}, passphrase, 2, 1)
		path := filepath.Join(t.TempDir(), "key.json")
		if err := errors.Join(err, os.WriteFile(path, file, 0o600)); err != nil {
			t.Fatal(err)
		}
		return Operator("").WithFile(path)
	}
	t.Setenv(Operator("").Env, strings.Repeat("1", 64))
	t.Setenv(Operator("").PassphraseEnv, "")
	if key, err := write("").Load(); err != nil || !key.Equal(private) {
		t.Errorf("an empty passphrase: %v", err)
	}
	if _, err := write("secret").Load(); err == nil || !strings.Contains(err.Error(), "needs its passphrase") {
		t.Errorf("a missing passphrase: %v", err)
	}
}
