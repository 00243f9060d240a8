package devnet

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common/hexutil"
)

// An artefact is a compiled contract.
type artefact struct {
	ABI      abi.ABI
	Bytecode hexutil.Bytes
}

// pack is the data of a call, or with no function, of the contract's creation.
func (a *artefact) pack(function string, args ...any) []byte {
	data := must(a.ABI.Pack(function, args...))
	if function == "" {
		return slices.Concat(a.Bytecode, data)
	}
	return data
}

//go:embed StandIns.artefact.json
var standInsJSON []byte

var standIns = sync.OnceValue(func() (all map[string]*artefact) {
	check(json.Unmarshal(standInsJSON, &all))
	return all
})

// An npmPackage is a pinned package and the contracts that are taken from it.
// Uniswap's code is under other licences, so it is fetched, never shipped.
type npmPackage struct {
	name, version, sha512 string
	contracts             []string
}

var uniswapPackages = []npmPackage{
	{
		"@uniswap/v3-core", "1.0.1",
		"7pVk4hEm00j9tc71Y9+ssYpO6ytkeI0y7WE9P6UcmNzhxPePwyAxImuhVsTqWK9YFvzgtvzJHi64pBl4jUzKMQ==",
		[]string{"UniswapV3Factory", "UniswapV3Pool"},
	},
	{
		"@uniswap/swap-router-contracts", "1.3.1",
		"mh/YNbwKb7Mut96VuEtL+Z5bRe0xVIbjjiryn+iMMrK2sFKhR4duk/86mEz0UO5gSx4pQIw9G5276P5heY/7Rg==",
		[]string{"SwapRouter02", "QuoterV2"},
	},
}

var uniswap struct {
	sync.Mutex
	artefacts map[string]*artefact
}

// loadUniswap gives Uniswap's contracts by name, from the user's cache or else from npm.
func loadUniswap(ctx context.Context) (map[string]*artefact, error) {
	uniswap.Lock()
	defer uniswap.Unlock()
	if uniswap.artefacts != nil {
		return uniswap.artefacts, nil
	}
	all := map[string]*artefact{}
	for _, p := range uniswapPackages {
		tarball, err := p.fetch(ctx, cacheDir())
		if err != nil {
			return nil, fmt.Errorf("the local chain needs %s from npm: %w", p.name, err)
		}
		found, err := p.extract(tarball)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", p.name, err)
		}
		maps.Copy(all, found)
	}
	uniswap.artefacts = all
	return all, nil
}

// cacheDir may be a shared folder: whatever is found there must have the pinned hash.
func cacheDir() string {
	if cache, err := os.UserCacheDir(); err == nil {
		if dir := filepath.Join(cache, "sealbook", "uniswap"); os.MkdirAll(dir, 0o755) == nil {
			return dir
		}
	}
	return os.TempDir()
}

// file is what npm calls the package's tarball.
func (p npmPackage) file() string {
	return strings.ReplaceAll(p.name[1:], "/", "-") + "-" + p.version + ".tgz"
}

// fetch gives the package's tarball. `npm pack` takes none of its dependencies
// and runs none of its scripts. Processes that race here each download into a
// folder of their own and rename the same bytes into place.
func (p npmPackage) fetch(ctx context.Context, dir string) ([]byte, error) {
	name := p.file()
	if tarball, err := p.read(filepath.Join(dir, name)); err == nil {
		return tarball, nil
	}
	private, err := os.MkdirTemp(dir, "download-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(private)
	npm := exec.CommandContext(ctx, "npm", "pack", "--ignore-scripts", "--loglevel=error", p.name+"@"+p.version)
	npm.Dir = private
	if out, err := npm.CombinedOutput(); errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("npm is not on the PATH: install Node.js 20 or later")
	} else if err != nil {
		return nil, fmt.Errorf("npm pack: %w\n%s", err, bytes.TrimSpace(out))
	}
	tarball, err := p.read(filepath.Join(private, name))
	if err == nil {
		_ = os.Rename(filepath.Join(private, name), filepath.Join(dir, name)) // at worst it is fetched again
	}
	return tarball, err
}

func (p npmPackage) read(file string) ([]byte, error) {
	tarball, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if sum := sha512.Sum512(tarball); base64.StdEncoding.EncodeToString(sum[:]) != p.sha512 {
		return nil, errors.New("the package does not have its pinned SHA-512")
	}
	return tarball, nil
}

func (p npmPackage) extract(tarball []byte) (map[string]*artefact, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(tarball))
	if err != nil {
		return nil, err
	}
	found := map[string]*artefact{}
	for files := tar.NewReader(unzipped); len(found) < len(p.contracts); {
		file, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("it lacks one of %v", p.contracts)
		} else if err != nil {
			return nil, err
		}
		if name, ok := strings.CutSuffix(path.Base(file.Name), ".json"); ok && slices.Contains(p.contracts, name) {
			found[name] = new(artefact)
			if err := json.NewDecoder(files).Decode(found[name]); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}
