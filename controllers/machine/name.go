package machine

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// instanceName is the CloudStackMachine's name if CloudStack accepts that: up to 63 letters, digits
// and inner hyphens, with no leading digit. Otherwise a hash keeps the mended name unique.
func instanceName(name string) string {
	if len(validation.IsDNS1035Label(name)) == 0 {
		return name
	}
	mended := strings.ReplaceAll(name, ".", "-")
	if mended[0] < 'a' {
		mended = "vm-" + mended
	}
	suffix := "-" + shortHash(name)
	return strings.TrimRight(mended[:min(len(mended), validation.DNS1035LabelMaxLength-len(suffix))], "-") + suffix
}

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:4])
}
