package main

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestApply(t *testing.T) {
	const base = `kind: A
name: "${QUOTED}"
drop: 1
commands:
  - first
domains:
  - name: one
---
kind: B
`
	const overlay = `kind: A
drop: null
commands: [second]
domains:
  zone: z
port: ${BARE}
`
	g := NewWithT(t)
	g.Expect(apply([]byte(base), []byte(overlay))).To(BeEquivalentTo(`kind: A
name: "${QUOTED}"
commands:
  - first
  - second
domains:
  - name: one
    zone: z
port: ${BARE}
---
kind: B
`))

	_, err := apply([]byte(base), []byte("kind: C"))
	g.Expect(err).To(MatchError(ContainSubstring(`no object of kind "C"`)))
}
