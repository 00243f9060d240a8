// Package keys finds a signing key, in the environment or in an encrypted
// keystore file. No key or passphrase is ever taken from a flag, which other
// users of a machine can read, or shown in an error.
package keys

import (
	"context"
	"crypto/ecdsa"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/ethereum/go-ethereum/accounts/keystore"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"golang.org/x/term"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// ErrNone says that no key was offered at all.
var ErrNone = errors.New("no key")

// A Source says where a key is. The environment wins over the file, except after [Source.WithFile].
type Source struct {
	Env            string // the variable that may hold the key, in hex
	Keystore       string // the file, as geth and `cast wallet` write it
	PassphraseEnv  string // tried first,
	PassphraseFile string // then this, and then the terminal

	fileWins bool
}

// Operator is where the agent's key is, given its keystore file or "".
func Operator(file string) Source {
	return Source{Env: "SEALBOOK_OPERATOR_KEY", Keystore: file, PassphraseEnv: "SEALBOOK_OPERATOR_PASSPHRASE"}
}

// Owner is where the owner's key is, given its keystore file or "".
func Owner(file string) Source {
	return Source{Env: "SEALBOOK_OWNER_KEY", Keystore: file, PassphraseEnv: "SEALBOOK_OWNER_PASSPHRASE"}
}

// WithFile is the source for a keystore file that was named on the command line,
// which is the key that is meant whatever the environment holds. With "" it is s.
func (s Source) WithFile(file string) Source {
	if file != "" {
		s.Keystore, s.fileWins = file, true
	}
	return s
}

// fromEnv is the key as the environment gives it, or "".
func (s Source) fromEnv() string {
	if s.fileWins {
		return ""
	}
	return strings.TrimSpace(os.Getenv(s.Env))
}

// AddressOf is the account that a key signs for.
func AddressOf(key *ecdsa.PrivateKey) base.Address {
	return base.Address(crypto.PubkeyToAddress(key.PublicKey))
}

// FirstContract is the address of the contract that an account's first transaction creates, on any chain.
func FirstContract(account base.Address) base.Address {
	return base.Address(crypto.CreateAddress(common.Address(account), 0))
}

// InEnv reports whether the environment gives the key, in place of any file.
func (s Source) InEnv() bool { return s.fromEnv() != "" }

// Load reads the key. It asks on the terminal for a passphrase that it cannot find.
func (s Source) Load() (*ecdsa.PrivateKey, error) {
	if text := s.fromEnv(); text != "" {
		key, err := crypto.HexToECDSA(strings.TrimPrefix(strings.ToLower(text), "0x"))
		if err != nil {
			// The library's message quotes part of the text.
			return nil, fmt.Errorf("%s is not a private key, which is 64 hex digits", s.Env)
		}
		return key, nil
	}
	file, _, err := s.readKeystore()
	if err != nil {
		return nil, err
	}
	passphrase, err := s.passphrase()
	if err != nil {
		return nil, err
	}
	key, err := keystore.DecryptKey(file, passphrase)
	if errors.Is(err, keystore.ErrDecrypt) && passphrase == "" {
		return nil, fmt.Errorf("%s needs its passphrase: set %s", s.Keystore, s.PassphraseEnv)
	} else if errors.Is(err, keystore.ErrDecrypt) {
		return nil, fmt.Errorf("the passphrase does not open %s", s.Keystore)
	} else if err != nil {
		return nil, fmt.Errorf("%s cannot be decrypted: %w", s.Keystore, err)
	}
	return key.PrivateKey, nil
}

// Address is the key's account. It needs no passphrase when the file states it.
func (s Source) Address() (base.Address, error) {
	if s.fromEnv() == "" {
		_, stated, err := s.readKeystore()
		if err != nil || !stated.IsZero() {
			return stated, err
		}
	}
	key, err := s.Load()
	if err != nil {
		return base.Address{}, err
	}
	return AddressOf(key), nil
}

func (s Source) readKeystore() (file []byte, stated base.Address, err error) {
	if s.Keystore == "" {
		return nil, stated, fmt.Errorf("%w: set %s, or name a keystore file", ErrNone, s.Env)
	}
	if file, err = readText(s.Keystore); err != nil {
		return nil, stated, fmt.Errorf("reading the keystore: %w", err)
	}
	// go-ethereum panics on a file that lacks these.
	var head struct {
		Address string
		Crypto  struct{ KDFParams struct{ Salt string } }
	}
	if json.Unmarshal(file, &head) != nil || head.Crypto.KDFParams.Salt == "" {
		return nil, stated, fmt.Errorf("%s is not an encrypted keystore file; a bare key belongs in %s", s.Keystore, s.Env)
	}
	stated, _ = base.ParseAddress("0x" + strings.TrimPrefix(head.Address, "0x"))
	return file, stated, nil
}

// passphrase gives the empty one, which a keystore may have, when there is nobody to ask.
func (s Source) passphrase() (string, error) {
	if text := os.Getenv(s.PassphraseEnv); text != "" {
		return text, nil
	}
	if s.PassphraseFile != "" {
		text, err := readText(s.PassphraseFile)
		if err != nil {
			return "", fmt.Errorf("reading the passphrase: %w; or set %s", err, s.PassphraseEnv)
		}
		return strings.TrimRight(string(text), "\r\n"), nil
	}
	if _, set := os.LookupEnv(s.PassphraseEnv); set || !term.IsTerminal(int(os.Stdin.Fd())) {
		return "", nil
	}
	return askTerminal("Passphrase for " + s.Keystore + ": ")
}

// askTerminal reads a line without showing it. Ctrl-C ends the wait, and leaves the terminal as it was.
func askTerminal(prompt string) (string, error) {
	terminal := int(os.Stdin.Fd())
	before, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Fprint(os.Stderr, prompt)
	defer fmt.Fprintln(os.Stderr)
	var text []byte
	read := make(chan error, 1)
	go func() {
		var err error
		text, err = term.ReadPassword(terminal)
		read <- err
	}()
	select {
	case err := <-read:
		return string(text), err
	case <-interrupted.Done():
		return "", errors.Join(errors.New("interrupted"), term.Restore(terminal, before))
	}
}

func readText(path string) ([]byte, error) {
	saved, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return canon.Decode(saved)
}

// Create makes a new key in s.Keystore, and never replaces a file. With
// s.PassphraseFile set it also makes the passphrase and writes it there;
// otherwise the passphrase is the environment's.
func (s Source) Create() (base.Address, error) {
	if _, err := os.Lstat(s.Keystore); err == nil {
		return base.Address{}, fmt.Errorf("%s exists already, and a key is never replaced", s.Keystore)
	}
	private, err := crypto.GenerateKey()
	if err != nil {
		return base.Address{}, err
	}
	passphrase, n, p := os.Getenv(s.PassphraseEnv), keystore.StandardScryptN, keystore.StandardScryptP
	if s.PassphraseFile != "" {
		// Stretching adds nothing to 130 random bits, and costs 256 MB at each start.
		passphrase, n, p = rand.Text(), keystore.LightScryptN, keystore.LightScryptP
		if err := writeNew(s.PassphraseFile, []byte(passphrase+"\n")); err != nil {
			return base.Address{}, err
		}
	} else if passphrase == "" {
		return base.Address{}, fmt.Errorf("set %s to the new key's passphrase", s.PassphraseEnv)
	}
	key := &keystore.Key{Address: crypto.PubkeyToAddress(private.PublicKey), PrivateKey: private}
	_, _ = rand.Read(key.Id[:])
	key.Id[6], key.Id[8] = key.Id[6]&0x0f|0x40, key.Id[8]&0x3f|0x80 // a version 4 UUID
	file, err := keystore.EncryptKey(key, passphrase, n, p)
	if err != nil {
		return base.Address{}, err
	}
	return base.Address(key.Address), writeNew(s.Keystore, file)
}

func writeNew(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}
