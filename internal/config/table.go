package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/ethereum/go-ethereum/common"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/sealbook/sealbook/shared/base"
)

// A document is a TOML file that knows each key's line, and gathers mistakes
// so that the owner sees them all at once.
type document struct {
	name     string
	text     []byte
	lines    map[string]int // by place, such as "\0desk\00\0mode"
	tables   []*table
	mistakes []mistake
	failed   map[mistake]bool // the keys that have a mistake, by line and name
	// The environment variables that the file names.
	variables []string
}

type mistake struct {
	line int
	text string
}

// A table reads typed values. After a mistake it gives the default.
type table struct {
	doc    *document
	place  string // its key in doc.lines
	label  string // as the owner would write it
	values map[string]any
	known  map[string]bool // the keys asked for; any other is a mistake
}

const (
	separator   = "\x00"
	maxMistakes = 100
)

func parse(name string, text []byte) (*table, error) {
	values := map[string]any{}
	if err := toml.Unmarshal(text, &values); err != nil {
		var at *toml.DecodeError
		if !errors.As(err, &at) {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		line, _ := at.Position()
		cause := strings.TrimPrefix(at.Error(), "toml: ")
		// The parser names only the first byte of such a character, as if it were a letter.
		if invisible := invisibleOn(text, line); invisible != "" && strings.IndexFunc(cause, func(c rune) bool { return c > unicode.MaxASCII }) >= 0 {
			cause = invisible
		} else {
			cause = withInvisible(cause, text, line)
		}
		return nil, fmt.Errorf("%s:%d: %s%s", name, line, keyOnLine(text, line), cause)
	}
	doc := &document{name: name, text: text, lines: indexLines(text), failed: map[mistake]bool{}}
	return doc.newTable("", "", values), nil
}

// keyOnLine names the key of a line that is not TOML. The value is left out, as it may be a secret.
func keyOnLine(text []byte, line int) string {
	lines := strings.Split(string(text), "\n")
	key, _, found := strings.Cut(lines[min(max(line, 1), len(lines))-1], "=")
	if key = strings.TrimSpace(key); !found || strings.ContainsAny(key, " /:") {
		return ""
	}
	return key + ": "
}

// indexLines finds the line of every key and table of valid TOML.
func indexLines(text []byte) map[string]int {
	var p unstable.Parser
	p.Reset(text)
	lines, counts := map[string]int{}, map[string]int{}
	// The parser's own line numbers count from the top each time.
	offset, lineThere := 0, 1
	lineAt := func(later int) int {
		lineThere += bytes.Count(text[offset:later], []byte("\n"))
		offset = later
		return lineThere
	}
	descend := func(place string, n *unstable.Node) (string, int) {
		line := 0
		for keys := n.Key(); keys.Next(); {
			if count := counts[place]; count > 0 {
				place += separator + strconv.Itoa(count-1)
			}
			place += separator + string(keys.Node().Data)
			if line = lineAt(int(keys.Node().Raw.Offset)); lines[place] == 0 {
				lines[place] = line
			}
		}
		return place, line
	}
	var value func(place string, n *unstable.Node)
	value = func(place string, n *unstable.Node) {
		for i, children := 0, n.Children(); children.Next(); i++ {
			if child := children.Node(); n.Kind == unstable.InlineTable {
				inner, _ := descend(place, child)
				value(inner, child.Value())
			} else {
				value(place+separator+strconv.Itoa(i), child)
			}
		}
	}
	current := ""
	for p.NextExpression() {
		switch n := p.Expression(); n.Kind {
		case unstable.Table:
			current, _ = descend("", n)
		case unstable.ArrayTable:
			list, line := descend("", n)
			current = list + separator + strconv.Itoa(counts[list])
			lines[current] = line
			counts[list]++
		case unstable.KeyValue:
			place, _ := descend(current, n)
			value(place, n.Value())
		}
	}
	return lines
}

func (d *document) newTable(place, label string, values map[string]any) *table {
	t := &table{doc: d, place: place, label: label, values: values, known: map[string]bool{}}
	d.tables = append(d.tables, t)
	return t
}

// err is every mistake, in the file's order, once all keys have been read.
func (d *document) err() error {
	for _, t := range d.tables {
		for _, key := range t.keys() {
			if !t.known[key] {
				t.fail(key, "no such key here; the keys are %s", strings.Join(slices.Sorted(maps.Keys(t.known)), ", "))
			}
		}
	}
	slices.SortStableFunc(d.mistakes, func(a, b mistake) int { return a.line - b.line })
	var all []error
	for _, m := range d.mistakes {
		all = append(all, fmt.Errorf("%s:%d: %s", d.name, m.line, withInvisible(m.text, d.text, m.line)))
	}
	if len(all) == maxMistakes {
		all = append(all, fmt.Errorf("%s: there may be more than these %d mistakes", d.name, maxMistakes))
	}
	return errors.Join(all...)
}

// line is the key's, or for one that is absent, its table's.
func (t *table) line(key string) int {
	for place := t.place + separator + key; place != ""; place = place[:strings.LastIndex(place, separator)] {
		if line := t.doc.lines[place]; line > 0 {
			return line
		}
	}
	return 1
}

// fail notes a key's first mistake: any other would only follow from it.
func (t *table) fail(key, format string, args ...any) {
	line, name := t.line(key), t.label+key+": "
	if key := (mistake{line, name}); !t.doc.failed[key] && len(t.doc.mistakes) < maxMistakes {
		t.doc.failed[key] = true
		t.doc.mistakes = append(t.doc.mistakes, mistake{line, name + fmt.Sprintf(format, args...)})
	}
}

// keys are in the file's order.
func (t *table) keys() []string {
	keys := slices.Sorted(maps.Keys(t.values))
	slices.SortStableFunc(keys, func(a, b string) int { return t.line(a) - t.line(b) })
	return keys
}

func (t *table) has(key string) bool { return t.values[key] != nil }

func (t *table) require(why string, keys ...string) {
	for _, key := range keys {
		if !t.has(key) {
			t.fail(key, "is missing; %s", why)
		}
	}
}

func (t *table) get(key string) any {
	t.known[key] = true
	return t.values[key]
}

func typed[T any](t *table, key string, fallback T, want string) T {
	value := t.get(key)
	if got, ok := value.(T); ok {
		return got
	} else if value != nil {
		t.fail(key, "must be %s", want)
	}
	return fallback
}

func (t *table) text(key, fallback string) string {
	return typed(t, key, fallback, "text in double quotes")
}

func (t *table) flag(key string, fallback bool) bool {
	return typed(t, key, fallback, "true or false, without quotes")
}

func (t *table) choice(key string, options ...string) string {
	text := t.text(key, options[0])
	if !slices.Contains(options, text) {
		t.fail(key, "%q is not one of %s", text, strings.Join(options, ", "))
		return options[0]
	}
	return text
}

func (t *table) integer(key string, fallback, least, most int64) int64 {
	n := typed(t, key, fallback, "a whole number, without quotes")
	if n != fallback && (n < least || n > most) {
		t.fail(key, "%d is not from %d to %d", n, least, most)
		return fallback
	}
	return n
}

// decimal reads a number exactly, in units of 10^-places. It is nil when absent or wrong.
func (t *table) decimal(key string, places int) *big.Int {
	var text string
	switch value := t.get(key).(type) {
	case nil:
		return nil
	case int64:
		text = strconv.FormatInt(value, 10)
	case float64:
		text = strconv.FormatFloat(value, 'f', -1, 64)
	case string:
		text = value
	}
	units, err := base.ParseDecimal(text, places)
	if err != nil || !units.IsInt64() {
		t.fail(key, "must be a number such as 25 or 12.5: not negative, with no unit and at most %d decimals", places)
		return nil
	}
	return units
}

func (t *table) usdg(key string, fallback *big.Int) *big.Int {
	switch units := t.decimal(key, base.USDGDecimals); {
	case units == nil:
	case units.Sign() == 0:
		t.fail(key, "must be more than 0")
	default:
		return units
	}
	return fallback
}

// percent reads a percentage of at most mostPct, as basis points.
func (t *table) percent(key string, fallback, mostPct int64) int64 {
	switch bps := t.decimal(key, 2); {
	case bps == nil:
	case bps.Int64() > mostPct*100:
		t.fail(key, "%s%% is more than %d%%", base.FormatDecimal(bps, 2), mostPct)
	default:
		return bps.Int64()
	}
	return fallback
}

func (t *table) address(key string, fallback base.Address) base.Address {
	text := t.text(key, "")
	if text == "" {
		return fallback
	}
	address, err := ParseAddress(text)
	if err != nil {
		t.fail(key, "%v", err)
	} else if address.IsZero() {
		t.fail(key, "must not be all zero")
	}
	return address
}

// ParseAddress reads an address that a person typed, and holds mixed case to its
// checksum. The text stays out of the error: it may be a private key, pasted by mistake.
func ParseAddress(text string) (base.Address, error) {
	address, err := base.ParseAddress(text)
	switch digits := strings.TrimPrefix(text, "0x"); {
	case err != nil:
		return address, errors.New("must be an address: 0x and 40 hex digits")
	case digits != strings.ToLower(digits) && digits != strings.ToUpper(digits) && text != common.Address(address).Hex():
		return address, errors.New("the address's capitals do not match its checksum, so a digit is probably mistyped")
	}
	return address, nil
}

func (t *table) url(key, fallback string) string {
	text := t.text(key, fallback)
	if text != "" && !IsURL(text) {
		t.fail(key, "must be a URL that starts with https:// or http://")
	}
	return text
}

// IsURL reports whether text is an http or https URL.
func IsURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

func (t *table) table(key string) *table {
	values := typed[map[string]any](t, key, nil, "a table, written ["+t.label+key+"]")
	return t.doc.newTable(t.place+separator+key, t.label+key+".", values)
}

func (t *table) list(key string) []*table {
	want := "a list of tables, each written [[" + t.label + key + "]]"
	var tables []*table
	for i, item := range typed[[]any](t, key, nil, want) {
		values, ok := item.(map[string]any)
		if !ok {
			t.fail(key, "must be %s", want)
			return nil
		}
		tables = append(tables, t.doc.newTable(t.place+separator+key+separator+strconv.Itoa(i), t.label+key+".", values))
	}
	return tables
}

func (t *table) texts(key string) []string {
	const want = `a list of texts, such as ["SPY", "QQQ"]`
	var texts []string
	for _, item := range typed[[]any](t, key, nil, want) {
		text, ok := item.(string)
		if !ok {
			t.fail(key, "must be %s", want)
			return nil
		}
		texts = append(texts, text)
	}
	return texts
}

// maxSafe is the largest integer that a record may hold.
const maxSafe = math.MaxInt64 >> 10
