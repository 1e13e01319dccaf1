package e2e_test

import (
	"io"
	"net/http"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox"
)

// fetch reads a page of a manager's, such as its metrics.
func fetch(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

var _ = Describe("A standby manager", SpecPriority(1), func() {
	It("takes over when the leader is killed", func() {
		const leading = `leader_election_master_status{name="capc-leader-election-controller"} 1`
		// The lease outlasts a stall of the machine, so that only the kill ends the leader.
		electing := []string{"--leader-elect", "--leader-elect-lease-duration=40s", "--leader-elect-renew-deadline=35s"}
		plane := newPlane(sandbox.Options{Manager: sandbox.ManagerOptions{Args: electing}})
		Eventually(fetch).WithArguments(plane.Manager.MetricsURL).Should(ContainSubstring(leading))
		standby := must(plane.NewManager(sandbox.ManagerOptions{Args: slices.Concat(managerArgs, electing)}))
		Expect(standby.Start(ctx)).To(Succeed())
		Expect(fetch(standby.PprofURL)).To(ContainSubstring("goroutine"))

		s := newScenarioOn(plane.Access)
		c := s.CreateCluster(workers(1))
		c.VM(c.FirstMachine())
		Expect(fetch(standby.MetricsURL)).NotTo(ContainSubstring(leading))
		plane.Manager.Kill()

		c.WaitJoined(2)
		Expect(fetch(standby.MetricsURL)).To(ContainSubstring(leading))
		Expect(s.Cloud.History()).To(HaveLen(2))
		Expect(s.Lost()).To(BeEmpty())
	})
})
