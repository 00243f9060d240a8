package target_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/target"
)

const (
	one      = "0x00000000000000000000000000000000000000ab"
	two      = "0x00000000000000000000000000000000000000cd"
	capitals = "0x00000000000000000000000000000000000000AB"
	root     = "https://site.test/agents"
)

// A host answers absent for a file that it lacks.
type host struct {
	files  map[string]string
	absent error
	asked  int
}

func (h *host) Fetch(_ context.Context, location string, _ int) ([]byte, error) {
	h.asked++
	if text, ok := h.files[location]; ok {
		return []byte(text), nil
	} else if h.absent == nil {
		return []byte("<!doctype html>"), nil
	}
	return nil, h.absent
}

func site(absent error, desks ...string) *host {
	h := &host{files: map[string]string{}, absent: absent}
	var listed []string
	for _, desk := range desks {
		listed = append(listed, `{"desk":"`+desk+`"}`)
		h.files[root+"/data/"+desk+"/head.json"] = `{"v":1,"chainId":1,"desk":"` + desk + `","records":3,"seals":0}`
	}
	h.files[root+"/data/index.json"] = "\ufeff" + `{"v":1,"desks":[` + strings.Join(listed, ",") + "]}\r\n"
	return h
}

func TestEachWayToNameTheOneDesk(t *testing.T) {
	for _, absent := range []error{archive.ErrMissing, errors.New("the host answered HTTP 403"), nil} {
		for _, rest := range []string{
			"", "/", "/#top", "/?utm=x", "/index.html", "/verify.html", "/data", "/data/", "/data/index.json",
			"/data/" + one, "/data/" + capitals + "/", "/data/" + capitals + "/head.json", "/data/" + strings.ToUpper(one),
			"/agent.html?desk=" + capitals, "/agent?desk=" + one, "/decision.html?desk=" + one + "&seq=2", "/?desk=" + one,
		} {
			found, err := target.Open(t.Context(), site(absent, one), root+rest, base.Address{})
			if err != nil || found.Folder.Location != root+"/data/"+one || found.Head.Records != 3 || found.Place.Desk.String() != one {
				t.Errorf("%q where a missing file gives %v: %+v, %v", rest, absent, found, err)
			}
		}
	}
}

func TestADesksOwnFolderCostsOneRequest(t *testing.T) {
	h := site(archive.ErrMissing, one)
	if _, err := target.Open(t.Context(), h, root+"/data/"+one, base.Address{}); err != nil || h.asked != 1 {
		t.Errorf("%d requests, %v", h.asked, err)
	}
}

func TestSeveralDesksAreListedUnlessOneIsPicked(t *testing.T) {
	h := site(archive.ErrMissing, one, two)
	_, err := target.Open(t.Context(), h, root, base.Address{})
	if _, unavailable := errors.AsType[*archive.FileError](err); err == nil || unavailable || !strings.Contains(err.Error(), one+"\n  "+two) {
		t.Errorf("got %v", err)
	}
	want, _ := base.ParseAddress(two)
	if found, err := target.Open(t.Context(), h, root, want); err != nil || found.Head.Desk != want {
		t.Errorf("got %+v, %v", found, err)
	}
	if all, err := target.All(t.Context(), h, root); err != nil || len(all) != 2 || all[1].Location != root+"/data/"+two {
		t.Errorf("got %+v, %v", all, err)
	}
}

func TestAMissingDeskIsNeverReplacedByAnother(t *testing.T) {
	for _, rest := range []string{"/data/" + two, "/agent.html?desk=" + two, "/?desk=" + two} {
		if found, err := target.Open(t.Context(), site(archive.ErrMissing, one), root+rest, base.Address{}); !errors.Is(err, archive.ErrMissing) {
			t.Errorf("%s: %+v, %v", rest, found, err)
		}
	}
}

func TestNoSiteIsSaidSo(t *testing.T) {
	_, err := target.Open(t.Context(), site(archive.ErrMissing, one), "https://site.test/blog", base.Address{})
	if !errors.Is(err, archive.ErrMissing) || !strings.Contains(err.Error(), "neither a desk's folder nor a site") {
		t.Errorf("got %v", err)
	}
}
