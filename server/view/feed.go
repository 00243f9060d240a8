package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gorilla/feeds"
)

const feedEntries = 50

// feedFile is an Atom feed of the newest records. Its links are relative
// unless the config's site_url says where the site is hosted.
func (v *View) feedFile(ctx context.Context) ([]byte, error) {
	records, err := v.store.Records(ctx, v.desk.Address, max(1, v.desk.Records-feedEntries+1), v.desk.Records)
	if len(records) == 0 {
		return nil, err
	}
	entries, err := v.entries(ctx, records)
	if err != nil {
		return nil, err
	}
	newest := records[len(records)-1]
	mandate, err := v.mandate(ctx, newest.Mandate)
	if err != nil {
		return nil, err
	}
	desk := v.desk.Address.String()
	name := cmp.Or(v.name(mandate), "Agent "+desk)
	site := cmp.Or(v.desk.SiteURL, "../../")
	feed := &feeds.AtomFeed{
		Xmlns: "http://www.w3.org/2005/Atom", Id: fmt.Sprintf("urn:sealbook:%d:%s", v.desk.ChainID, desk),
		Title: name, Subtitle: "Records as their operator published them. Nothing here is checked until you open one and press Check it.",
		Updated: newest.Date.String(), Author: &feeds.AtomAuthor{AtomPerson: feeds.AtomPerson{Name: name}},
		Link: &feeds.AtomLink{Href: site + "agent.html?desk=" + desk},
	}
	for _, e := range slices.Backward(entries) {
		item := &feeds.AtomEntry{
			// A record that is rewritten has another fingerprint, and so shows as another entry.
			Id: feed.Id + ":" + e.Fingerprint.String(), Title: e.feedTitle(), Updated: e.Date.String(),
			Links: []feeds.AtomLink{{Href: fmt.Sprintf("%sdecision.html?desk=%s&seq=%d", site, desk, e.Seq)}},
		}
		if text := headline(e.Outcome, e.body); text != "" {
			item.Summary = &feeds.AtomSummary{Type: "text", Content: text}
		}
		feed.Entries = append(feed.Entries, item)
	}
	text, err := feeds.ToXML(feed)
	return []byte(text), err
}

// feedTitle spells out a record's codes, as in "Record 22: acted (buy NVDA), landed".
func (e entry) feedTitle() string {
	title := cmp.Or(strings.ToLower(strings.ReplaceAll(label(e.Outcome), "_", " ")), headline(e.Outcome, e.body))
	if e.Side != "" {
		title += " (" + strings.TrimSpace(e.Side+" "+label(e.body.Get("candidate").Get("symbol").Str())) + ")"
	}
	if amount, withdrawn := strings.CutPrefix(e.flow(), "-"); amount != "" {
		flow := amount + " USDG paid in"
		if withdrawn {
			flow = amount + " USDG taken out"
		}
		if title = flow + "; " + title; e.Outcome == "NOTHING_TO_DO" {
			title = flow
		}
	}
	switch status := e.status(); {
	case e.Mode == "paper":
		title += ", on paper"
	case status == landed:
		title += ", landed"
	case status == reverted || status == dead:
		title += ", but it never landed"
	case e.Acted() && e.Side != "":
		title += ", not yet seen on the chain"
	}
	return fmt.Sprintf("Record %d: %s", e.Seq, title)
}
