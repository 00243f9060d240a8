package view

import (
	"bytes"
	"cmp"
	"context"
	"html/template"
	"strings"
	"unicode"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/site"
)

// SharePath is the page whose link preview names the agent. The agent's own page is one file for all agents, and
// what makes a preview runs no script.
const SharePath = "share.html"

var sharePage = template.Must(template.New(SharePath).Parse(`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="{{.Policy}}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>{{.Name}} · Sealbook</title>
    <meta name="description" content="{{.Purpose}}">
    <meta property="og:type" content="website">
    <meta property="og:site_name" content="Sealbook">
    <meta property="og:title" content="{{.Name}}">
    <meta property="og:description" content="{{.Purpose}}">
    <meta property="og:url" content="{{.URL}}">
    <meta name="twitter:card" content="summary">
    <link rel="icon" href="../../assets/icon.svg">
    <link rel="stylesheet" href="../../assets/site.css">
    <script type="module" src="../../assets/share.js"></script>
  </head>
  <body>
    <main>
      <h1>{{.Name}}</h1>
      <p class="lead">{{.Purpose}}</p>
      <p><a href="../../agent.html?desk={{.Desk}}">Open this agent’s page</a></p>
    </main>
  </body>
</html>
`))

// shareURL is "" unless the desk knows where it is hosted, which a preview must say.
func (v *View) shareURL() string {
	if v.desk.SiteURL == "" {
		return ""
	}
	return v.desk.SiteURL + archive.DeskPath(v.desk.Address) + "/" + SharePath
}

func (v *View) shareFile(ctx context.Context) ([]byte, error) {
	if v.shareURL() == "" {
		return nil, nil
	}
	newest, err := v.store.Records(ctx, v.desk.Address, v.desk.Records, v.desk.Records)
	if len(newest) == 0 {
		return nil, err
	}
	mandate, err := v.mandate(ctx, newest[0].Mandate)
	if err != nil {
		return nil, err
	}
	desk := v.desk.Address.String()
	var page bytes.Buffer
	err = sharePage.Execute(&page, map[string]string{
		"Name":    cmp.Or(v.name(mandate), "Agent "+desk[:8]+"…"+desk[len(desk)-4:]),
		"Purpose": purpose(mandate, newest[0].IsDecision()),
		"Desk":    desk,
		"URL":     v.shareURL(),
		"Policy":  site.CSP,
	})
	return page.Bytes(), err
}

// name is the mandate's, or else the one in the config, or "".
func (v *View) name(mandate canon.Value) string {
	return cmp.Or(label(mandate.Get("name").Str()), label(v.desk.Name))
}

// purpose gives no figure, since a preview is read far from any check. A thesis that has one is left out.
func purpose(mandate canon.Value, trades bool) string {
	const invitation = " Open it to check its records in your own browser."
	thesis := strings.Join(strings.Fields(mandate.Get("thesis").Str()), " ")
	switch {
	case thesis != "" && !strings.ContainsFunc(thesis, unicode.IsNumber):
		return "A trading agent whose owner’s thesis is: “" + cut(thesis, 160) + "”" + invitation
	case thesis != "":
		return "A trading agent that follows its owner’s written thesis." + invitation
	case mandate.Get("strategy").Str() == "rebalance":
		return "A trading agent that keeps a fixed mix of assets." + invitation
	case trades:
		return "A trading agent that keeps a record of each decision." + invitation
	}
	return "An agent that keeps a record of its model calls and other entries." + invitation
}
