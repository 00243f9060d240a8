// Package shapetest holds a shape against its published JSON Schema, in tests.
package shapetest

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/shared/internal/shape"
)

var update = flag.Bool("write-schema", false, "write the files of schema/ that are missing")

// An Object is a JSON object, as encoding/json reads and writes it.
type Object = map[string]any

func path(t *testing.T, name string) string {
	return filepath.Join(doctest.Root(t), "schema", name+".json")
}

// Current fails unless schema/<name>.json is this schema.
func Current(t *testing.T, name string, schema Object) {
	t.Helper()
	var want bytes.Buffer
	encoder := json.NewEncoder(&want)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(schema); err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(path(t, name))
	if os.IsNotExist(err) && *update {
		got, err = want.Bytes(), os.WriteFile(path(t, name), want.Bytes(), 0o644)
	}
	if err != nil {
		t.Fatalf("%v; 'make generate-schema' writes a new version's file", err)
	}
	if !bytes.Equal(got, want.Bytes()) {
		t.Fatalf("the shape no longer gives schema/%s.json. A released version is never edited: add the next one. "+
			"If this one is not released, delete the file and run 'make generate-schema'", name)
	}
}

// Schema is the JSON Schema of a shape.
func Schema(title, description string, s *shape.Shape) Object {
	defs := definitions{}
	schema := defs.of(s)
	schema["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	schema["title"], schema["description"], schema["$defs"] = title, description, defs
	return schema
}

// A real date, with leap years, since validators need not check "format".
const timePattern = `^(?:[0-9]{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)` +
	`|(?:[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)-02-29)` +
	`T(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?Z$`

var patterns = map[shape.Kind]struct{ name, pattern string }{
	shape.KindHash:    {"hash", `^0x[0-9a-fA-F]{64}$`},
	shape.KindAddress: {"address", `^0x[0-9a-fA-F]{40}$`},
	shape.KindDigest:  {"sha256", `^[0-9a-f]{64}$`},
	shape.KindDec:     {"dec", `^[0-9]+(?:\.[0-9]+)?$`},
	shape.KindTime:    {"time", timePattern},
	shape.KindDate:    {"date", `^[0-9]{4}-[0-9]{2}-[0-9]{2}$`},
}

type definitions Object

func (d definitions) named(name string, schema Object) Object {
	d[name] = schema
	return ref(name)
}

func ref(name string) Object { return Object{"$ref": "#/$defs/" + name} }

func (d definitions) of(s *shape.Shape) Object {
	schema := d.present(s)
	if !s.Nullable {
		return schema
	}
	if kind, simple := schema["type"].(string); simple {
		schema["type"] = []string{kind, "null"}
		return schema
	}
	return Object{"anyOf": []Object{schema, {"type": "null"}}}
}

func (d definitions) present(s *shape.Shape) Object {
	switch s.Kind {
	case shape.KindAny:
		if s.Floats {
			return Object{}
		}
		return d.named("any", Object{
			"description": "Any value in which every number is an integer of at most 2^53-1 in size.",
			"type":        []string{"null", "boolean", "integer", "string", "array", "object"},
			"minimum":     -shape.MaxInt, "maximum": shape.MaxInt,
			"items": ref("any"), "additionalProperties": ref("any"),
		})
	case shape.KindBool:
		return Object{"type": "boolean"}
	case shape.KindNumber:
		return Object{"type": "number"}
	case shape.KindString:
		return Object{"type": "string"}
	case shape.KindOneOf:
		return Object{"enum": s.Words}
	case shape.KindInt:
		bounded := Object{"type": "integer", "minimum": s.Min, "maximum": s.Max}
		if s.Ints != nil {
			return Object{"enum": s.Ints}
		} else if s.Min == -shape.MaxInt && s.Max == shape.MaxInt {
			return d.named("int", bounded)
		}
		return bounded
	case shape.KindList:
		return Object{"type": "array", "items": d.of(s.Item)}
	case shape.KindMap, shape.KindObject:
		return d.object(s)
	case shape.KindUnion:
		var variants []Object
		for _, variant := range s.Variants {
			variants = append(variants, d.named(s.Tag+"-"+strings.Join(variant.Get(s.Tag).Words, "-"), d.of(variant)))
		}
		return Object{"oneOf": variants}
	default:
		return d.named(patterns[s.Kind].name, Object{"type": "string", "pattern": patterns[s.Kind].pattern})
	}
}

func (d definitions) object(s *shape.Shape) Object {
	schema, properties, required := Object{"type": "object"}, Object{}, []string(nil)
	for _, field := range s.Fields {
		properties[field.Key], schema["properties"] = d.of(field.Shape), properties
		if !field.Optional {
			required = append(required, field.Key)
			schema["required"] = required
		}
	}
	if s.Item == nil {
		schema["additionalProperties"] = false
	} else if !s.Item.Floats {
		schema["additionalProperties"] = d.of(s.Item)
	}
	return schema
}
