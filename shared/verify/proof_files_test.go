package verify_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestAProofCarriesItsPublicFiles(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	h := realDesk(chain, deskSetup(chain))
	const public, revealed, binary, empty, private = 1, 2, 3, 4, 5
	h.entry("\ufeffIt will rise.\r\n\x00", false)
	h.entry("It will rise!", true)
	h.reveal("It will rise!")
	h.entry("\xff\xfe", false)
	h.entry("", false)
	h.entry("It is a secret.", true)
	h.seal()
	saved := func(seq int) string { return string(must(verify.Proof(t.Context(), h.page(seq), h.options()))) }
	withoutSite := h.options()
	withoutSite.Files = nil
	checked := func(proof string) *verify.Report { return must(verify.Check(t.Context(), []byte(proof), withoutSite)) }

	for _, seq := range []int{public, revealed, binary, empty} {
		expect(t, checked(saved(seq)), "verdict", "verified", "check.bodies", "pass", "caveats", []string{})
		expect(t, checked(string(indented([]byte(saved(seq))))), "verdict", "verified", "check.bodies", "pass")
	}
	expect(t, checked(saved(private)), "verdict", "verified", "caveat.withheld", true, "caveat.unchecked_files", false)

	for name, c := range map[string]struct {
		seq               int
		from, to, verdict string
	}{
		"another answer":          {public, "will rise", "will fall", "failed"},
		"another revealed answer": {revealed, "will rise", "will fall", "failed"},
		"other bytes":             {binary, "0xfffe", "0xfeff", "failed"},
		"another name":            {public, `[{"name":"data","text"`, `[{"name":"answer","text"`, "failed"},
		"a file more":             {empty, `"text":""}`, `"text":""},{"name":"data","text":"It will fall."}`, "failed"},
		"a guess with no salt":    {private, "[null]", `[{"name":"data","text":"It is a secret."}]`, "inconclusive"},
	} {
		t.Run(name, func(t *testing.T) {
			proof := strings.Replace(saved(c.seq), c.from, c.to, 1)
			expect(t, checked(proof), "verdict", c.verdict)
			o := h.options()
			o.Site = h.folder()
			expect(t, must(verify.Check(t.Context(), []byte(proof), o)), "verdict", c.verdict)
		})
	}
	twoReadings := strings.Replace(saved(binary), `"hex"`, `"text":"It will fall.","hex"`, 1)
	if _, err := verify.Check(t.Context(), []byte(twoReadings), withoutSite); !errors.As(err, new(*verify.InputError)) {
		t.Errorf("a file with both text and hex gives %v", err)
	}

	t.Run("a file that does not fit is left out", func(t *testing.T) {
		proof := h.proof(public)
		proof.Files = []*archive.ProofFile{{Name: "data", Content: make([]byte, archive.MaxFileSize/6+1)}}
		expect(t, check(t, proof, withoutSite), "verdict", "verified", "caveat.unchecked_files", true)
	})
	delete(h.extra, bodyPath(""))
	if _, err := verify.Proof(t.Context(), h.page(empty), h.options()); !errors.Is(err, archive.ErrMissing) {
		t.Errorf("a lost file gives %v", err)
	}
}
