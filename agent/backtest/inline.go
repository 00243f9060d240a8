package backtest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io/fs"
	"path"
	"regexp"

	"github.com/sealbook/sealbook/site"
)

// relativeImport finds the specifier of a static import, whose statement ends its line.
var relativeImport = regexp.MustCompile(`(?m) from "(\.\.?/[^"]+)";$`)

// inlineSite gives a style element with the sheets, and an import map with the modules
// and all that they import. Each is named by its path under the site's assets.
func inlineSite(sheets []string, modules ...string) (template.HTML, error) {
	var styles []byte
	for _, name := range sheets {
		sheet, err := readAsset(name)
		if err != nil {
			return "", err
		}
		styles = append(styles, sheet...)
	}
	imports := map[string]string{}
	for len(modules) > 0 {
		name := modules[0]
		if modules = modules[1:]; imports[name] != "" {
			continue
		}
		source, err := readAsset(name)
		if err != nil {
			return "", err
		}
		// A data URL has no folder for a relative path to start from.
		source = relativeImport.ReplaceAllFunc(source, func(clause []byte) []byte {
			imported := path.Join(path.Dir(name), string(relativeImport.FindSubmatch(clause)[1]))
			modules = append(modules, imported)
			return fmt.Appendf(nil, " from %q;", imported)
		})
		imports[name] = "data:text/javascript;charset=utf-8;base64," + base64.StdEncoding.EncodeToString(source)
	}
	importMap, err := json.Marshal(map[string]any{"imports": imports})
	head := fmt.Sprintf("<style>%s</style>\n<script type=\"importmap\">%s</script>", styles, importMap)
	return template.HTML(head), err //nolint:gosec // all of it is built into the program
}

func readAsset(name string) ([]byte, error) {
	data, err := fs.ReadFile(site.FS(), "assets/"+name)
	if err != nil {
		return nil, fmt.Errorf("reading the site's own files: %w", err)
	}
	return data, nil
}
