package toolchain

import (
	"context"
	"io"
	"os/exec"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestATetheredProgramEndsWithItsParent(t *testing.T) {
	g := NewWithT(t)
	useEmptyCache(t)
	script, err := tethered(t.Context(), func(context.Context) (string, error) { return exec.LookPath("sh") })
	g.Expect(err).NotTo(HaveOccurred())

	parent := exec.Command("sh", "-c", `"$0" -c 'echo; exec sleep 300' & wait`, script)
	output, err := parent.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(parent.Start()).To(Succeed())
	g.Expect(output.Read(make([]byte, 1))).To(Equal(1))

	// The pipe closes when the last process that holds it ends.
	ended := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, output)
		close(ended)
	}()
	g.Consistently(ended, 1500*time.Millisecond).ShouldNot(BeClosed())
	g.Expect(parent.Process.Kill()).To(Succeed())
	g.Expect(parent.Process.Wait()).NotTo(BeNil())
	g.Eventually(ended, time.Minute).Should(BeClosed())
}
