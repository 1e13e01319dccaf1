package v1beta3_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
)

func TestEveryReasonIsDocumented(t *testing.T) {
	g := NewWithT(t)
	read := func(paths ...string) (text string) {
		for _, path := range paths {
			content, err := os.ReadFile(path)
			g.Expect(err).NotTo(HaveOccurred())
			text += string(content)
		}
		return text
	}
	sources, err := filepath.Glob("*.go")
	g.Expect(err).NotTo(HaveOccurred())
	reasons := regexp.MustCompile(`(?m)Reason = "(\w+)"$`).FindAllStringSubmatch(read(sources...), -1)
	g.Expect(reasons).NotTo(BeEmpty())

	manual := read("../../docs/troubleshooting.md", "../../docs/remediation.md")
	for _, reason := range reasons {
		if !regexp.MustCompile("`" + reason[1] + "`").MatchString(manual) {
			t.Errorf("the manual does not explain the reason %s", reason[1])
		}
	}
}
