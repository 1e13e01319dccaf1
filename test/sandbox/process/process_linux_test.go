package process_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/process"
)

func TestChildEndsWhenItsParentIsKilled(t *testing.T) {
	const childLog = "SANDBOX_TEST_CHILD_LOG"
	g := NewWithT(t)
	if log := os.Getenv(childLog); log != "" {
		child, err := process.Start(process.Command{Path: "sleep", Args: []string{"300"}, Log: log})
		g.Expect(err).NotTo(HaveOccurred())
		fmt.Println("child", child.PID())
		time.Sleep(5 * time.Minute)
	}

	log := filepath.Join(t.TempDir(), "parent.log")
	parent, err := process.Start(process.Command{
		Path: os.Args[0], Args: []string{"-test.run=" + t.Name()}, Env: []string{childLog + "=" + log}, Log: log,
	})
	g.Expect(err).NotTo(HaveOccurred())
	defer parent.Kill()
	announcement := func() string { return process.Tail(log, 1, "child ") }
	g.Eventually(announcement, time.Minute).Should(HaveSuffix("\n"))
	// The command line is empty for a process that is gone, or dead and not yet reaped.
	commandLine := func() []byte {
		line, _ := os.ReadFile("/proc/" + strings.Fields(announcement())[1] + "/cmdline")
		return line
	}
	g.Eventually(commandLine, time.Minute).Should(ContainSubstring("sleep"))

	parent.Kill()
	g.Eventually(commandLine, time.Minute).Should(BeEmpty())
}

func TestWaitReadyShowsWhyAProcessEnded(t *testing.T) {
	g := NewWithT(t)
	address, err := process.FreeAddress()
	g.Expect(err).NotTo(HaveOccurred())
	p, err := process.Start(process.Command{
		Path: "sh", Args: []string{"-c", "echo unknown flag; exit 2"}, Log: filepath.Join(t.TempDir(), "server.log"),
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(p.WaitReady(t.Context(), &http.Client{}, "http://"+address.String())).
		To(MatchError("server ended before it was ready (exit status 2):\nunknown flag\n"))
}
