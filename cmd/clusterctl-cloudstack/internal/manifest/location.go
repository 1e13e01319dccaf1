package manifest

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Location is a place in the input. Its line is zero if unknown.
type Location struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (l Location) String() string {
	if l.Line == 0 {
		return l.File
	}
	return fmt.Sprintf("%s:%d", l.File, l.Line)
}

// Errorf returns an *Error at the location.
func (l Location) Errorf(format string, args ...any) error {
	return &Error{Location: l, Message: fmt.Sprintf(format, args...)}
}

// Error is a fault in the input.
type Error struct {
	Location Location
	Message  string
}

func (e *Error) Error() string { return e.Location.String() + ": " + e.Message }

// Locate finds a field such as spec.failureDomains[0].zone, or else the nearest one around it.
func (o *Object) Locate(path string) Location {
	found := o.field(path)
	switch {
	case o.template != nil:
		for variable := range o.cluster.fields() {
			if strings.HasPrefix(variable.path, "spec.topology.") && strings.Contains(variable.path, "].value") &&
				found.value.Value != "" && variable.value.Value == found.value.Value {
				return o.cluster.Locate(variable.path)
			}
		}
		return o.template.Locate(path)
	case o.stored:
		return Location{File: o.file}
	}
	return Location{o.file, found.line}
}

type field struct {
	path  string
	line  int
	value *yaml.Node
}

func (o *Object) field(path string) field {
	var nearest field
	for f := range o.fields() {
		if rest, ok := strings.CutPrefix(path, f.path); ok && (f.path == "" || rest == "" || rest[0] == '.' || rest[0] == '[') {
			nearest = f
		}
	}
	return nearest
}

// fields visits the object and all within it, in the order of the text. It does not follow aliases.
func (o *Object) fields() iter.Seq[field] {
	return func(yield func(field) bool) { walk(field{line: o.node.Line, value: o.node}, yield) }
}

func walk(f field, yield func(field) bool) bool {
	if !yield(f) {
		return false
	}
	if f.value.Kind == yaml.SequenceNode {
		for i, item := range f.value.Content {
			if !walk(field{fmt.Sprintf("%s[%d]", f.path, i), item.Line, item}, yield) {
				return false
			}
		}
		return true
	}
	for pair := range slices.Chunk(f.value.Content, 2) {
		if !walk(field{strings.TrimPrefix(f.path+"."+pair[0].Value, "."), pair[0].Line, pair[1]}, yield) {
			return false
		}
	}
	return true
}
