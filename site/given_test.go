package site_test

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

func (w *world) testAllThatIsGiven(t *testing.T) {
	h := newHost(t, w.export)
	r := newReader(t, w.browser, h.url)
	drop := func(namesAndTexts ...string) {
		script := `{const dataTransfer = new DataTransfer();`
		for i := 0; i < len(namesAndTexts); i += 2 {
			script += `dataTransfer.items.add(new File([` + quote(namesAndTexts[i+1]) + `], ` + quote(namesAndTexts[i]) + `));`
		}
		r.run(script + `document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}))}`)
	}
	give := func(text string) {
		r.enter("#hash", text)
		r.press("Check it")
	}

	r.paste("(" + h.url + w.trade.page() + ").")
	r.verdict("#decision", "verified")
	r.sees("#decision .dateline", "Decision "+itoa(w.trade.Seq)+" ")
	r.remembers(w.trade)

	tx := r.Text(".walk .anchor code")
	give(h.url + w.trade.page() + "x")
	r.awaits("#results", "cut short or mistyped")
	give(w.trade.Desk + ".")
	r.verdict("#statement", "verified")
	r.sees("#statement", "Return since", "Owner, who", "Open this agent’s page")
	give("https://explorer.example/tx/" + tx)
	r.verdict("#decision", "verified")
	r.sees("#decision .verdict", "Record "+itoa(w.trade.Seq)+" ", "is the one that seals it")

	line := w.line(t, w.trade)
	drop("true.json", line, "changed.json", changeValue(line), "notes.txt", "hello")
	r.verdict("#file-0 #decision", "verified")
	r.verdict("#file-1 #decision", "failed")
	r.sees("#tally", "1 of 3 files verified", "changed.jsonFailed", "notes.txtNo verdict")
	r.lacks("#results", "contradicts")
	r.fitsAPhone()
	if !r.holds(`location.search === ""`) {
		t.Error("a reload would show the earlier hash's verdict in the place of the files'")
	}

	drop("elsewhere.json", strings.ReplaceAll(line, w.trade.Desk, "0x"+strings.Repeat("1", 40)))
	r.awaits("#lookup", "its seal was not looked for")
	r.lacks("#results", "due by", "may have stopped")

	// A call's proof is read with no site behind it.
	chat, _, revealed, _ := w.gatewayRecords()
	proofOf := func(d decision) []byte {
		r.visit(d.page())
		r.press("Download the record or its proof")
		proof, err := os.ReadFile(r.download("Download the proof"))
		must(t, err)
		return proof
	}
	call, plan := proofOf(chat), proofOf(revealed)
	h.remove(chat.data() + "head.json")
	r.drop("call.json", call)
	r.verdict("#decision", "verified")
	r.sees("#decision .story", "long or short AAPL", "The file that was sealed")
	r.sees("#decision .dateline", "· Sealed ")
	r.remembers(chat)
	r.choose("plan.json", plan)
	r.verdict("#decision", "verified")
	r.sees("#decision .story", "now revealed", "mostShares")
	r.choose("changed.json", bytes.Replace(plan, []byte("mostShares"), []byte("lastShares"), 1))
	r.verdict("#decision", "failed")
}
