package backtest

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
)

//go:embed report.html.tmpl
var pageText string

// HTML is the report as one page that needs no other file, with the site's own chart.
func (r *Report) HTML() ([]byte, error) {
	head, err := inlineSite([]string{"site.css", "parts.css", "agent.css"}, "agent/chart.js", "lib/dom.js")
	if err != nil {
		return nil, err
	}
	page, err := template.New("report").Parse(pageText)
	if err != nil {
		return nil, fmt.Errorf("reading the report's template: %w", err)
	}
	var out bytes.Buffer
	err = page.Execute(&out, struct {
		words
		Head   template.HTML
		Points []point
	}{r.words(), head, r.points})
	return out.Bytes(), err
}
