package cloud

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestPermissionsPageListsEveryCommand(t *testing.T) {
	g := NewWithT(t)
	matches := func(pattern, file string) (names []string) {
		text, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
			names = append(names, strings.ToLower(match[1][:1])+match[1][1:])
		}
		return names
	}

	// The SDK names each method after its command.
	used := []string{queryJob}
	files, err := filepath.Glob("*.go")
	g.Expect(err).NotTo(HaveOccurred())
	for _, file := range files {
		if !strings.HasSuffix(file, "_test.go") {
			used = append(used, matches(`encode\(sdk\.\w+\.(\w+),`, file)...)
		}
	}
	slices.Sort(used)
	g.Expect(matches("`([a-z]+[A-Z]\\w+)`[^|\\n`]*?(?:, | \\|)", "../../docs/permissions.md")).To(ConsistOf(slices.Compact(used)))
}
