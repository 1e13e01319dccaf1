package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

// asCommand makes the test binary act as the command, which saves building it.
const asCommand = "SIMULATOR_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func launch(t *testing.T, args ...string) (*WithT, *gexec.Session) {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	command := exec.Command(os.Args[0], args...)
	command.Env = append(os.Environ(), asCommand+"=1")
	session, err := gexec.Start(command, nil, nil)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { <-session.Kill().Exited })
	return g, session
}

func TestPrintsItsInventoryAndStopsOnInterrupt(t *testing.T) {
	g, session := launch(t)
	g.Eventually(session).Should(gbytes.Say(`(?s)Zone zone-a .*tenant-user +\S{86} \S{86}.*Serving http://127\.0\.0\.1:\d+/client/api`))
	g.Eventually(session.Interrupt()).Should(gexec.Exit(0))
	g.Expect(session).To(gbytes.Say("Served 0 calls"))
}

func TestRefusesBadArguments(t *testing.T) {
	for arg, want := range map[string]string{
		"-listen=localhost": "not an IP and a port",
		"-latency=-1s":      "cannot be negative",
		"serve":             `unexpected argument "serve"`,
	} {
		g, session := launch(t, arg)
		g.Eventually(session).Should(gexec.Exit(1))
		g.Expect(session.Err).To(gbytes.Say(want))
	}
}

// cs is a client that this project did not write.
func TestTheCSClientListsDeploysAndDestroys(t *testing.T) {
	// Debian installs it as cloudstack.
	client, err := exec.LookPath("cloudstack")
	if err != nil {
		client, err = exec.LookPath("cs")
	}
	if err != nil {
		t.Skip("the cs client (Debian package cs) is not on PATH")
	}
	g, session := launch(t, "-job-time=0", "-boot-time=0")
	g.Eventually(session).Should(gbytes.Say("Serving"))
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "CLOUDSTACK_POLL_INTERVAL=0.05"}
	for _, export := range regexp.MustCompile(`(?m)^export (.*)$`).FindAllStringSubmatch(string(session.Out.Contents()), -1) {
		env = append(env, export[1])
	}
	type item struct{ ID, Name, State string }
	cs := func(reply any, args ...string) {
		t.Helper()
		var stderr strings.Builder
		command := exec.CommandContext(t.Context(), client, args...)
		command.Env, command.Stderr = env, &stderr
		output, err := command.Output()
		g.Expect(err).NotTo(HaveOccurred(), "%s %s", output, stderr.String())
		if len(output) > 0 {
			g.Expect(json.Unmarshal(output, reply)).To(Succeed(), string(output))
		}
	}

	var catalog struct{ Zone, ServiceOffering, Template []item }
	cs(&catalog, "listZones", "name=zone-b")
	cs(&catalog, "listServiceOfferings", "name=Small Instance")
	cs(&catalog, "listTemplates", "templatefilter=executable")
	var job struct{ VirtualMachine item }
	cs(&job, "--post", "deployVirtualMachine", "name=web", "displayname=a b*c",
		"zoneid="+catalog.Zone[0].ID, "serviceofferingid="+catalog.ServiceOffering[0].ID, "templateid="+catalog.Template[0].ID)
	var before, after struct{ VirtualMachine []item }
	cs(&before, "listVirtualMachines")
	g.Expect(before.VirtualMachine).To(ConsistOf(item{job.VirtualMachine.ID, "web", "Running"}))
	cs(&job, "destroyVirtualMachine", "id="+job.VirtualMachine.ID, "expunge=true")
	cs(&after, "listVirtualMachines")
	g.Expect(after.VirtualMachine).To(BeEmpty())

	g.Eventually(session.Interrupt()).Should(gexec.Exit(0))
	g.Expect(session).To(gbytes.Say("Changes to the inventory:\nnone"))
}
