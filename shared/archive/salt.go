package archive

import "github.com/sealbook/sealbook/shared/base"

// SaltFile gives the file by which a record commits to a private one. It holds
// random bytes and the content's SHA-256, so that until it is published nobody
// can test a guess at the content:
//
//	{"salt":"<64 hex digits>","sha256":"<64 hex digits>"}
func SaltFile(salt, content base.Hash) []byte {
	return []byte(`{"salt":"` + salt.Digits() + `","sha256":"` + content.Digits() + `"}`)
}

// ParseSaltFile takes only the exact bytes of [SaltFile], so that no two readers can find different contents in one file.
func ParseSaltFile(file []byte) (salt, content base.Hash, ok bool) {
	const digits, saltAt = 64, len(`{"salt":"`)
	const contentAt = saltAt + digits + len(`","sha256":"`)
	if len(file) < contentAt+digits {
		return salt, content, false
	}
	salt, _ = base.ParseHash("0x" + string(file[saltAt:saltAt+digits]))
	content, _ = base.ParseHash("0x" + string(file[contentAt:contentAt+digits]))
	return salt, content, string(file) == string(SaltFile(salt, content))
}

// SaltedContent gives the SHA-256 that a salt file holds.
func SaltedContent(file []byte) (content base.Hash, ok bool) {
	_, content, ok = ParseSaltFile(file)
	return content, ok
}
