package archive

import (
	"errors"
	"unicode/utf8"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/shape"
)

// A ProofFile is one of the files that a version 4 record names. In a proof it is
//
//	{"name":"response", "text":"…", "salt":"<64 hex digits>"}
//
// with "hex":"0x…" in place of text for bytes that are not UTF-8, and salt only for a revealed private file.
type ProofFile struct {
	Name    string
	Content []byte     // never nil
	Salt    *base.Hash // of its salt file
}

// This is apart from proofShape, whose schema is released.
var proofFilesShape = shape.Object(
	"[files]", shape.List(
		shape.Object("name", shape.String, "[text]", shape.String, "[hex]", shape.String, "[salt]", shape.Digest).OpenTo(shape.AnyJSON).OrNull(),
	).OrNull(),
).OpenTo(shape.AnyJSON)

// maxProofFiles is more files than a record has room to name.
const maxProofFiles = 1 << 14

func parseProofFiles(proof canon.Value) (files []*ProofFile, err error) {
	if err := proofFilesShape.Err(proof); err != nil {
		return nil, err
	}
	for i, item := range proof.Get("files").All {
		if i == maxProofFiles {
			return nil, errors.New("it holds more files than a record can name")
		}
		var file *ProofFile
		if !item.IsNull() {
			if file, err = parseProofFile(item); err != nil {
				return nil, err
			}
		}
		files = append(files, file)
	}
	return files, nil
}

func parseProofFile(v canon.Value) (*ProofFile, error) {
	file := &ProofFile{Name: v.Get("name").Str(), Content: append([]byte{}, v.Get("text").Str()...)}
	// With both, a person would read the one and the check the other.
	ok := v.Has("text") != v.Has("hex")
	if ok && v.Has("hex") {
		file.Content, ok = base.ParseHex(v.Get("hex").Str())
	}
	if !ok {
		return nil, errors.New(`each of its files must have either "text", or "hex" with 0x and hex digits`)
	}
	if salt, err := base.ParseHash("0x" + v.Get("salt").Str()); err == nil {
		file.Salt = &salt
	}
	return file, nil
}

// proofFilesValue leaves out each file that does not fit in so many bytes.
func proofFilesValue(files []*ProofFile, room int) (items []canon.Value) {
	room -= len(`,"files":[]`) + len(files)*len("null,")
	for _, file := range files {
		var v canon.Value
		if file != nil {
			v = file.value()
		}
		if size := len(v.Raw()); size < room {
			room -= size
		} else {
			v = canon.Value{}
		}
		items = append(items, v)
	}
	return items
}

func (f *ProofFile) value() canon.Value {
	v := canon.Object("name", f.Name)
	if f.Salt != nil {
		v = v.With("salt", f.Salt.Digits())
	}
	if utf8.Valid(f.Content) {
		return v.With("text", string(f.Content))
	}
	return v.With("hex", base.Hex(f.Content))
}
