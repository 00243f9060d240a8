// Command dist writes a release: an archive for each platform, the npm package
// and their checksums. The same commit and Go version give the same bytes.
//
// Run it from the top of the checkout, as `make dist` does.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/internal/tools/release"
	"github.com/sealbook/sealbook/site"
)

func main() {
	out := flag.String("out", "dist", "the folder to write to")
	platforms := flag.String("platforms", "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64",
		"what to build for; empty for the npm package alone")
	flag.Parse()
	if err := run(*out, strings.Fields(*platforms)); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(out string, platforms []string) error {
	info, err := release.Read()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums []byte
	write := func(name, top string, files tree) error {
		archive, err := files.pack(name, top)
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
		return os.WriteFile(filepath.Join(out, name), archive, 0o644)
	}

	files, err := npmPackage()
	if err != nil {
		return err
	}
	if err := write("sealbook-"+info.Version+".tgz", "package", files); err != nil {
		return err
	}
	for _, platform := range platforms {
		goos, goarch, _ := strings.Cut(platform, "/")
		if files, err = binaryPackage(goos, goarch); err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		top, format := "sealbook-"+info.Version+"-"+goos+"-"+goarch, ".tar.gz"
		if goos == "windows" {
			format = ".zip"
		}
		if err := write(top+format, top, files); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}

func npmPackage() (tree, error) {
	files := tree{}
	var err error
	// Cloudflare imports the module as it is.
	if files["sealbook.wasm"], _, err = release.Module(); err != nil {
		return nil, err
	}
	if files["README.md"], err = os.ReadFile("docs/embed.md"); err != nil {
		return nil, err
	}
	verifier, err := fs.Sub(site.FS(), "verifier")
	if err != nil {
		return nil, err
	}
	if err := files.add(verifier, "."); err != nil {
		return nil, err
	}
	return files, files.add(os.DirFS("."), "LICENSE")
}

func binaryPackage(goos, goarch string) (tree, error) {
	dir, err := os.MkdirTemp("", "sealbook-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", dir, "./cmd/sealbook")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, err
	}
	files := tree{}
	if err := files.add(os.DirFS(dir), "."); err != nil {
		return nil, err
	}
	return files, files.add(os.DirFS("."), manual...)
}

// manual is the manual, and the files that it tells a reader to open or copy.
var manual = []string{"LICENSE", "README.md", "CHANGELOG.md", "docs", "examples", "schema", "contracts/Desk.sol"}

// tree holds files by their path in an archive.
type tree map[string][]byte

func (t tree) add(from fs.FS, roots ...string) error {
	for _, root := range roots {
		err := fs.WalkDir(from, root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.Name() == "node_modules": // left by trying an example
				return fs.SkipDir
			case !entry.IsDir() && !strings.HasSuffix(path, "_test.go"):
				t[path], err = fs.ReadFile(from, path)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t tree) paths() []string { return slices.Sorted(maps.Keys(t)) }
