package manifest

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

const (
	first  = "apiVersion: v1\nkind: A\nmetadata:\n  name: é\n"
	second = "apiVersion: v1\nkind: B\nmetadata:\n  name: b\n"
	both   = first + "---\n" + second
)

func TestReadsFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(both)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for name, tc := range map[string]struct{ text, want string }{
		"plain":                        {both, "é f:4 b f:9"},
		"CRLF":                         {strings.ReplaceAll(both, "\n", "\r\n"), "é f:4 b f:9"},
		"no last newline":              {strings.TrimSpace(both), "é f:4 b f:9"},
		"a byte order mark":            {"\uFEFF" + both, "é f:4 b f:9"},
		"two such files joined":        {"\uFEFF" + first + "\uFEFF---\n" + second, "é f:4 b f:9"},
		"UTF-16":                       {utf16, "é f:4 b f:9"},
		"comments and empty documents": {"# top\n---\n---\n" + first + "--- # next\n# nothing\n---\n" + second + "...\n---\n", "é f:7 b f:14"},
		"a separator inside a string":  {first + "data: |\n  ---\n  kind: C\n", "é f:4"},
		"JSON":                         {"{\n\t\"apiVersion\": \"v1\", \"kind\": \"A\",\n\t\"metadata\": {\"name\": \"a\"}\n}", "a f:3"},
		"a List with a merge key":      {"apiVersion: v1\nkind: List\nitems:\n- &a {apiVersion: v1, kind: A, metadata: {name: a}}\n- <<: *a\n  metadata: {name: b}\n", "a f:4 b f:6"},
		"nothing":                      {"", ""},
	} {
		g := NewWithT(t)
		objects, err := Read("f", strings.NewReader(tc.text))
		g.Expect(err).NotTo(HaveOccurred(), name)
		var got []string
		for _, object := range objects {
			got = append(got, fmt.Sprint(object.Name, " ", object.Locate("metadata.name")))
		}
		g.Expect(strings.Join(got, " ")).To(Equal(tc.want), name)
	}
}

func TestErrorsNameFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		both + "\tspec: {}\n":                       "f:10: is not valid YAML",
		both + " spec: {}\n# end\n":                 "f:10: is not valid YAML",
		both + "spec: *absent\n# end\n":             "f:10: is not valid YAML",
		"```yaml\n" + both:                          "f:1: is not valid YAML: found character that cannot start any token; remove the Markdown fence",
		both + "spec:\n\ta: b\n":                    "f:11: is not valid YAML: found character that cannot start any token; indent with spaces",
		"apiVersion:\u00a0v1\nkind: A\n":            "f:2: is not valid YAML: mapping values are not allowed in this context; replace the non-breaking space",
		both + "spec: a: b\n":                       "f:10: is not valid YAML",
		both + "# caf\xe9\n":                        "f:10: has a control character or is not UTF-8",
		both + "---\njust words\n":                  "f:11: is not a Kubernetes object",
		both + "---\nmetadata: {name: c}\n":         "f:11: is not a Kubernetes object: it needs an apiVersion and a kind",
		first + second:                              "f:5: has a second apiVersion; is a --- missing",
		both + "  labels: {é: é, tier: 1}\n":        "f:10: metadata.labels.tier must be a string",
		both + "  namespace: ${NAMESPACE:=default}": "f:10: metadata.namespace still has the variable ${NAMESPACE}",
		"apiVersion: v1\nkind: List\nitems: {a: b}": "f:3: items must be a list",
	} {
		_, err := Read("f", strings.NewReader(text))
		NewWithT(t).Expect(err).To(MatchError(HavePrefix(want)))
	}
}

func TestSizeLimit(t *testing.T) {
	g, largest := NewWithT(t), first+strings.Repeat(" ", maxBytes-len(first))
	g.Expect(Read("f", strings.NewReader(largest))).To(HaveLen(1))
	_, err := Read("f", strings.NewReader(largest+" "))
	g.Expect(err).To(MatchError("f: is larger than 32 MiB"))
}

func FuzzRead(f *testing.F) {
	f.Add(both)
	f.Add("apiVersion: v1\nkind: List\nx: &x [{apiVersion: v1, kind: A}]\nitems: *x\n")
	f.Add("apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: A}]\nitems: [{}, {}]\n")
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := Read("f", strings.NewReader(text))
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error does not name the file: %v", err)
		}
		for _, object := range objects {
			if object.Kind == "" || object.Locate("metadata.name").Line < 1 {
				t.Errorf("an object has no kind or no line: %s", object.JSON())
			}
		}
	})
}
