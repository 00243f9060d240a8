package evidence

import (
	"context"
	"errors"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// A Body is what was found of one file that a version 4 record names.
type Body struct {
	record.File
	// Path is the last that was looked at: the salt file's, or the content's.
	Path string
	// Want is the SHA-256 that the content must have. It is zero while no true salt file gives it.
	Want base.Hash
	// Got is the SHA-256 of what is at Path, if Found.
	Got   base.Hash
	Found bool
	// Content is what was found, if the source keeps it.
	Content []byte
	// Salt is that of a revealed private file.
	Salt *base.Hash
	// Shown says that the content is what a page has drawn or a proof holds.
	Shown bool
	// Absent says that the host has no file at Path, as against failing to give it, or that a proof lacks a private file.
	Absent bool
	Err    error // an *archive.FileError; nil if it was found, or there was nowhere to look

	size int // of what was read from the folder
}

// A BodySource says where a record's files are to be found. Given and Shown are in the record's
// order. Each of them that is not nil stands in for the folder's file, and the shown for the given.
type BodySource struct {
	Folder      *archive.Folder // nil if there is none
	Given       []*archive.ProofFile
	Shown       [][]byte
	KeepContent bool
}

// Bodies reads the files that a record names.
func Bodies(ctx context.Context, source BodySource, r *record.Record) (bodies []Body) {
	for i, file := range r.Files() {
		b := Body{File: file}
		if content := source.find(ctx, &b, i); source.KeepContent {
			b.Content = content
		}
		bodies = append(bodies, b)
	}
	return bodies
}

// find fills in the record's file i, and gives its content.
func (s BodySource) find(ctx context.Context, b *Body, i int) (content []byte) {
	var salt *base.Hash
	if i < len(s.Given) && s.Given[i] != nil {
		content, salt = s.Given[i].Content, s.Given[i].Salt
	}
	if i < len(s.Shown) && s.Shown[i] != nil {
		content = s.Shown[i]
	}
	b.Shown = content != nil
	switch {
	case !b.Salted:
		b.Want = b.SHA256
	case salt != nil:
		b.Got, b.Found = base.SHA256(content), true
		if base.SHA256(archive.SaltFile(*salt, b.Got)) == b.SHA256 {
			b.Want = b.Got
		}
		return content
	case s.Folder != nil:
		b.readSalt(ctx, *s.Folder)
	default:
		b.Absent = i < len(s.Given)
	}
	switch {
	case b.Salted && b.Want.IsZero():
		return nil
	case b.Shown:
		b.takeShown(ctx, s.Folder, content)
	case s.Folder != nil:
		return b.read(ctx, *s.Folder, b.Want)
	}
	return content
}

// takeShown makes the same allowances as a read from the folder, where a page got its content.
func (b *Body) takeShown(ctx context.Context, folder *archive.Folder, content []byte) {
	b.Path, b.Got = archive.BodyPath(b.Want), base.SHA256(content)
	if b.Got != b.Want {
		b.Err = archive.LineEndingsError(content, b.Want)
	}
	if b.Got != b.Want && b.Err == nil && folder != nil {
		b.Err = folder.HostError(ctx, b.Path, content)
	}
	b.Found = b.Err == nil
}

// ProofFiles gives a record's files as a proof holds them, whether or not they are the
// right ones. The error is about the first that is neither withheld nor to be had.
func ProofFiles(ctx context.Context, source BodySource, r *record.Record) (files []*archive.ProofFile, err error) {
	source.KeepContent = true
	for _, b := range Bodies(ctx, source, r) {
		var file *archive.ProofFile
		switch {
		case b.Found && b.Want.IsZero():
			return nil, errors.New(b.Path + " is not the salt file that the record names")
		case b.Found:
			file = &archive.ProofFile{Name: b.Name, Content: append([]byte{}, b.Content...), Salt: b.Salt}
		case !b.IsWithheld():
			return nil, b.Err
		}
		files = append(files, file)
	}
	return files, nil
}

// IsWithheld reports whether the file is private, and nothing shows that it has been revealed.
func (b *Body) IsWithheld() bool { return b.Salted && b.Absent && b.Want.IsZero() }

func (b *Body) readSalt(ctx context.Context, folder archive.Folder) {
	salt, content, ok := archive.ParseSaltFile(b.read(ctx, folder, b.SHA256))
	switch {
	case ok && b.Got == b.SHA256:
		b.Want, b.Salt = content, &salt
	case !ok && b.Found:
		// Whatever a host sends in place of a file that it lacks is no salt file.
		b.Found, b.Absent = false, true
	}
}

func (b *Body) read(ctx context.Context, folder archive.Folder, hash base.Hash) (data []byte) {
	b.Path = archive.BodyPath(hash)
	data, b.Err = folder.Body(ctx, hash)
	b.Got, b.Found = base.SHA256(data), b.Err == nil
	b.Absent, b.size = isAbsent(b.Err), len(data)
	return data
}
