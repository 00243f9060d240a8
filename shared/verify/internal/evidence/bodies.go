package evidence

import (
	"context"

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
	// Shown says that a page has drawn the content.
	Shown bool
	// Absent says that the host has no file at Path, as against failing to give it.
	Absent bool
	Err    error // an *archive.FileError; nil if it was found, or there was nowhere to look
}

// A BodySource says where a record's files are to be found.
type BodySource struct {
	Folder *archive.Folder // nil if there is none
	// Each of Shown that is not nil stands in for that file's published content.
	Shown       [][]byte
	KeepContent bool
}

// Bodies reads the files that a record names.
func Bodies(ctx context.Context, source BodySource, r *record.Record) (bodies []Body) {
	for i, file := range r.Files() {
		b := Body{File: file, Shown: i < len(source.Shown) && source.Shown[i] != nil}
		if !file.Salted {
			b.Want = file.SHA256
		} else if source.Folder != nil {
			b.readSalt(ctx, *source.Folder)
		}
		var content []byte
		switch {
		case file.Salted && b.Want.IsZero():
		case b.Shown:
			content = source.Shown[i]
			b.Path, b.Got, b.Found = archive.BodyPath(b.Want), base.SHA256(content), true
		case source.Folder != nil:
			content = b.read(ctx, *source.Folder, b.Want)
		}
		if source.KeepContent {
			b.Content = content
		}
		bodies = append(bodies, b)
	}
	return bodies
}

func (b *Body) readSalt(ctx context.Context, folder archive.Folder) {
	content, ok := archive.SaltedContent(b.read(ctx, folder, b.SHA256))
	switch {
	case ok && b.Got == b.SHA256:
		b.Want = content
	case !ok && b.Found:
		// Whatever a host sends in place of a file that it lacks is no salt file.
		b.Found, b.Absent = false, true
	}
}

func (b *Body) read(ctx context.Context, folder archive.Folder, hash base.Hash) (data []byte) {
	b.Path = archive.BodyPath(hash)
	data, b.Err = folder.Body(ctx, hash)
	b.Got, b.Found = base.SHA256(data), b.Err == nil
	b.Absent = isAbsent(b.Err)
	return data
}
