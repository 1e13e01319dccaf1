package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
)

func parse(joinTimeout string, args ...string) (*options, error) {
	return parseOptions(args, func(name string) string { return map[string]string{joinTimeoutVariable: joinTimeout}[name] })
}

func TestJoinTimeout(t *testing.T) {
	g := NewWithT(t)
	timeout := func(variable string, args ...string) *time.Duration {
		o, err := parse(variable, args...)
		g.Expect(err).NotTo(HaveOccurred())
		return o.machine.JoinTimeout
	}
	g.Expect(timeout("")).To(BeNil())
	g.Expect(timeout("  ")).To(BeNil(), "as the Deployment leaves it")
	g.Expect(timeout("0 ")).To(HaveValue(BeZero()))
	g.Expect(timeout("7m")).To(HaveValue(Equal(7 * time.Minute)))
	g.Expect(timeout("7m", "--join-timeout=0")).To(HaveValue(BeZero()))
}

func TestBadOptionsAreRefused(t *testing.T) {
	for name, tc := range map[string]struct {
		variable, arg, want string
	}{
		"malformed flag":     {"", "--join-timeout=300", `"300" is not a duration`},
		"negative flag":      {"", "--join-timeout=-5m", `"-5m" is negative`},
		"malformed variable": {"soon", "-v=1", `CAPC_JOIN_TIMEOUT: "soon" is not a duration`},
		"negative variable":  {"-1s", "-v=1", `CAPC_JOIN_TIMEOUT: "-1s" is negative`},
		"no interval":        {"", "--instance-poll-interval=0", "--instance-poll-interval must be above zero"},
		"a short lease":      {"", "--leader-elect-lease-duration=10s", "must exceed --leader-elect-renew-deadline"},
		"a stray word":       {"", "true", `unexpected argument "true"`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := parse(tc.variable, tc.arg)
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(tc.want)))
		})
	}
}

func TestCAPCFlagsAreAccepted(t *testing.T) {
	g := NewWithT(t)
	o, err := parse("",
		"--leader-elect", "--namespace=one", "--watch-filter=blue", "--sync-period=1m", "--health-probe-bind-address=:1",
		"--profiler-addr=:2", "--webhook-cert-dir=/c", "--webhook-cert-name=a", "--webhook-key-name=b",
		"--enable-cloudstack-cks-sync=true", "--cloudstackcluster-concurrency=3", "--cloudstackmachine-concurrency=4",
		"--cloudstackaffinitygroup-concurrency=5", "--cloudstackfailuredomain-concurrency=6", "--cloud-config-file=/f",
		"--diagnostics-address=:3", "--insecure-diagnostics", "--tls-min-version=VersionTLS13", "--logging-format=json", "--v=2")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(o.machine.WatchFilterValue).To(Equal("blue"))
	g.Expect(o.machineConcurrency).To(Equal(4))
}

func TestCredentialNamespaces(t *testing.T) {
	g := NewWithT(t)
	for arg, want := range map[string][]string{"": nil, " ": nil, "a, b,": {"a", "b"}} {
		o, err := parse("", "--credential-namespaces="+arg)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(o.credentialNamespaces).To(ConsistOf(want))
	}
}

func TestEveryFlagIsDocumented(t *testing.T) {
	g := NewWithT(t)
	page, err := os.ReadFile("docs/flags.md")
	g.Expect(err).NotTo(HaveOccurred())
	new(options).flagSet().VisitAll(func(f *pflag.Flag) {
		g.Expect(string(page)).To(ContainSubstring("`--" + f.Name + "`"))
	})
}

func Example_version() {
	version = "v0.7.0"
	words := strings.Fields(build())
	fmt.Println(words[0], words[1])
	// Output: cluster-api-provider-cloudstack v0.7.0
}

func TestVersionNeedsNoCluster(t *testing.T) {
	NewWithT(t).Expect(run(t.Context(), []string{"--version", "--kubeconfig=/absent"})).To(Succeed())
}
