// Package saltfile is the format by which a record commits to a private file. The record
// names the SHA-256 of a salt file, which holds random bytes and the SHA-256 of the content:
//
//	{"salt":"<64 hex digits>","sha256":"<64 hex digits>"}
//
// Until the salt file is published, nobody can test a guess at the content.
// Like shared/, this package opens no file or socket and reads no clock.
package saltfile

import "github.com/sealbook/sealbook/shared/base"

// Encode gives the salt file for the content with this SHA-256. The salt must be random.
func Encode(salt, content base.Hash) []byte {
	return []byte(`{"salt":"` + salt.Digits() + `","sha256":"` + content.Digits() + `"}`)
}

// Content gives the SHA-256 that a salt file holds. It takes only the exact
// bytes of [Encode], so that no two readers can find different contents in one file.
func Content(file []byte) (content base.Hash, ok bool) {
	const digits, saltAt = 64, len(`{"salt":"`)
	const contentAt = saltAt + digits + len(`","sha256":"`)
	if len(file) < contentAt+digits {
		return content, false
	}
	salt, _ := base.ParseHash("0x" + string(file[saltAt:saltAt+digits]))
	content, _ = base.ParseHash("0x" + string(file[contentAt:contentAt+digits]))
	return content, string(file) == string(Encode(salt, content))
}
