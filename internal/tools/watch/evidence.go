package watch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

const (
	evidenceDir = "evidence"
	rewritten   = "rewritten"
	// maxEvidence, for each kind, keeps a site that changes at every request from filling the disk.
	maxEvidence = 100
)

// keepEvidence writes a folder of evidence, named for what it shows, unless that is there already.
// It gives the folder that the reader should look in.
func (r *round) keepEvidence(kind string, seq int64, shown []byte, fill func(dir string) error) (string, error) {
	root := filepath.Join(r.Dir, evidenceDir)
	dir := filepath.Join(root, fmt.Sprintf("%s-%d-%.6x", kind, seq, sha256.Sum256(shown)))
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	if held, _ := fs.Glob(os.DirFS(root), kind+"-*"); len(held) >= maxEvidence {
		return root, nil
	}
	draft := r.copy.own(filepath.Join(incomingDir, evidenceDir, filepath.Base(dir)))
	note := fmt.Sprintf("Fetched from %s at %s.\n", evm.PublicURL(r.site.Folder.Location), r.Now())
	if err := errors.Join(writeFile(filepath.Join(draft, "fetched.txt"), []byte(note)), fill(draft), os.MkdirAll(root, 0o755)); err != nil {
		return "", err
	}
	return dir, os.Rename(draft, dir)
}

// keepRewrite keeps both versions of the first record in which a pair differs.
func (r *round) keepRewrite(p filePair) error {
	at := p.difference()
	seq, kind := p.number*archive.LinesPerFile+int64(at)+1, rewritten
	// What does not even look like a record may be a host's accident, so it counts only while it lasts.
	if v, err := canon.Parse(p.published[at]); err != nil || !v.Has("seq") && !v.Has("schemaVersion") {
		kind = "unreadable"
	}
	dir, err := r.keepEvidence(kind, seq, p.published[at], func(dir string) error {
		return errors.Join(
			writeFile(filepath.Join(dir, "kept.json"), p.kept[at]),
			writeFile(filepath.Join(dir, "published.json"), p.published[at]),
			writeFile(filepath.Join(dir, "published-file.jsonl"), joinLines(p.published)))
	})
	if kind != rewritten {
		r.worsen(verify.Failed, "Record %d on the site can no longer be read, and is not the one that was kept. Both versions are in %s.", seq, dir)
	} else {
		r.sayRewritten(seq, dir)
	}
	return err
}

func (r *round) sayRewritten(seq int64, dir string) {
	r.worsen(verify.Failed, "Record %d was rewritten: the site has published two versions of it. Both are in %s.", seq, dir)
}

// recallRewrites keeps a rewrite failed after the site has put the record back, for as long as its evidence is kept.
func (r *round) recallRewrites() error {
	root := filepath.Join(r.Dir, evidenceDir)
	held, err := os.ReadDir(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range held {
		var seq int64
		if _, err := fmt.Sscanf(entry.Name(), rewritten+"-%d-", &seq); err == nil {
			r.sayRewritten(seq, filepath.Join(root, entry.Name()))
		}
	}
	return err
}

// keepRefused keeps what the site added, apart from the copy, when the audit failed with it.
func (r *round) keepRefused() error {
	dir, err := r.keepEvidence("failed", r.Audit.FirstBad, []byte(r.Audit.Summary), func(dir string) error {
		for name := range r.next.staged {
			to := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.Rename(r.next.path(name), to)); err != nil {
				return err
			}
		}
		return errors.Join(writeFile(filepath.Join(dir, archive.HeadPath), r.next.Value().Bytes()), writeFile(filepath.Join(dir, "audit.json"), r.Audit.JSON()))
	})
	r.worsen(verify.Failed, "%s What the site published is in %s, and was not added to the copy.", r.Audit.Summary, dir)
	return err
}
