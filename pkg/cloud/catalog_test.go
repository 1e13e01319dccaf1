package cloud_test

import (
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

func TestTemplateOfOneName(t *testing.T) {
	user, other := simulator.Owner{Account: simulator.UserAccount}, simulator.Owner{Account: simulator.OtherAccount}
	own, public := simulator.Template{Owner: user}, simulator.Template{Owner: other, Public: true}
	shared := simulator.Template{Owner: other, SharedWith: []simulator.Owner{user}}
	downloading := simulator.Template{Owner: user, NotReady: true}

	for name, c := range map[string]struct {
		// The last is the one to find.
		templates []simulator.Template
		failure   error
	}{
		"public in every zone":       {templates: []simulator.Template{public}},
		"shared with the caller":     {templates: []simulator.Template{shared}},
		"own and public":             {templates: []simulator.Template{public, own}},
		"two own, one ready":         {templates: []simulator.Template{downloading, own}},
		"own only in another zone":   {templates: []simulator.Template{{Owner: user, Zones: []string{simulator.ZoneB}}, public}},
		"two public":                 {templates: []simulator.Template{public, public}, failure: cloud.ErrAmbiguous},
		"public and shared":          {templates: []simulator.Template{public, shared}, failure: cloud.ErrAmbiguous},
		"own not ready, and public":  {templates: []simulator.Template{public, downloading}, failure: cloud.ErrInvalid},
		"private to another account": {templates: []simulator.Template{{Owner: other}}, failure: cloud.ErrNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			f := defaultFixture(t)
			var ids []string
			for _, template := range c.templates {
				template.Name = "image"
				ids = append(ids, f.sim.AddTemplate(template))
			}
			found, err := f.client.Template(f.ctx, f.zoneID(), cloud.Ref{Name: "image"})
			if c.failure == nil {
				f.Expect(found, err).To(And(HaveField("ID", ids[len(ids)-1]), HaveField("Arch", "x86_64")))
				return
			}
			f.Expect(err).To(Or(failWith(cloud.ErrAmbiguous, ids...), Not(MatchError(cloud.ErrAmbiguous))))
			f.Expect(err).To(failWith(c.failure, `template "image"`))
		})
	}
}

func TestNetworkIsLookedUpInItsZone(t *testing.T) {
	f := defaultFixture(t)
	elsewhere := f.sim.AddNetwork(simulator.Network{Name: "twin", Zone: simulator.ZoneB, Offering: simulator.SharedNetworkOffering})
	here := f.sim.AddNetwork(simulator.Network{Name: "twin", Zone: simulator.ZoneA, Offering: simulator.SharedNetworkOffering})

	f.Expect(f.client.Network(f.ctx, f.zoneID(), cloud.Ref{Name: "twin"})).To(And(HaveField("ID", here), HaveField("Type", cloud.NetworkShared)))
	f.Expect(errOf(f.client.Network(f.ctx, f.zoneID(), cloud.Ref{ID: elsewhere}))).To(failWith(cloud.ErrNotFound, elsewhere, f.zoneID()))
}

func TestOfferingFigures(t *testing.T) {
	f := defaultFixture(t)
	f.Expect(f.client.ServiceOffering(f.ctx, f.zoneID(), cloud.Ref{Name: simulator.LargeOffering})).
		To(And(HaveField("Custom", false), HaveField("CPUs", 4), HaveField("MemoryMiB", int64(8192))))
	f.Expect(f.client.ServiceOffering(f.ctx, f.zoneID(), cloud.Ref{Name: simulator.CustomOffering})).To(HaveField("Custom", true))
	f.Expect(f.client.DiskOffering(f.ctx, f.zoneID(), cloud.Ref{Name: simulator.FixedDisk})).To(HaveField("SizeGiB", int64(20)))
	f.Expect(f.client.NetworkOffering(f.ctx, f.zoneID(), cloud.Ref{Name: simulator.OpenNetworkOffering})).To(HaveField("EgressAllowed", true))
	f.Expect(f.client.NetworkOffering(f.ctx, f.zoneID(), cloud.Ref{Name: simulator.TierNetworkOffering})).To(HaveField("ForVPC", true))
}

func TestRoutingModeMustBeTheOfferings(t *testing.T) {
	f := defaultFixture(t)
	_, err := f.client.CreateNetwork(f.ctx, cloud.NewNetwork{
		Name: "routed", ZoneID: f.zoneID(), RoutingMode: "Static",
		OfferingID: f.sim.ID(simulator.KindNetworkOffering, simulator.IsolatedNetworkOffering),
	})
	f.Expect(err).To(failWith(cloud.ErrInvalid, simulator.IsolatedNetworkOffering, "Static"))
	f.Expect(f.sim.Count("createNetwork")).To(BeZero())
}

func TestHitsAreSharedAndMissesAreNot(t *testing.T) {
	f := newFixture(t, simulator.Settings{Latency: 10 * time.Millisecond}, cloud.Options{})
	find := func() error { return errOf(f.client.Zone(f.ctx, cloud.Ref{Name: "new"})) }
	f.Expect(find()).To(MatchError(cloud.ErrNotFound))
	f.sim.AddZone("new")

	errs := make([]error, 50)
	var callers sync.WaitGroup
	for i := range errs {
		callers.Go(func() { errs[i] = find() })
	}
	callers.Wait()
	f.Expect(errs).To(HaveEach(Succeed()))
	f.Expect(f.sim.Count()).To(Equal(2))
}

func TestAWarmDeployIsOneCallAndARefusalCoolsTheCatalog(t *testing.T) {
	f := defaultFixture(t)
	deploy := func(name string) error {
		client := must(f.connect(simulator.UserAccount, cloud.Owner{}))(f)
		d := f.deployment(name)
		d.TemplateID = must(client.Template(f.ctx, d.ZoneID, cloud.Ref{Name: simulator.DefaultTemplate}))(f).ID
		d.ServiceOfferingID = must(client.ServiceOffering(f.ctx, d.ZoneID, cloud.Ref{Name: simulator.SmallOffering}))(f).ID
		must(client.MayExpunge(f.ctx))(f)
		return errOfCreate(client.Deploy(f.ctx, d))
	}
	f.Expect(deploy("first")).To(Succeed())
	f.sim.ResetCalls()
	f.Expect(deploy("second")).To(Succeed())
	f.Expect(f.sim.Count()).To(Equal(1))

	f.sim.Inject(simulator.Fault{Command: "deployVirtualMachine", Times: 1, Effect: simulator.Fail(431, "Unable to use template")})
	f.Expect(deploy("third")).To(MatchError(cloud.ErrInvalid))
	f.Expect(deploy("third")).To(Succeed())
	f.Expect(f.sim.Count("listTemplates")).NotTo(BeZero())
}

func TestLimitsAreThoseOfTheProjectOrTheAccount(t *testing.T) {
	f := defaultFixture(t)
	f.sim.AddVM(simulator.VM{Name: "one"})
	f.sim.SetLimit(simulator.KindAccount, simulator.UserAccount, simulator.LimitVMs, 0)
	f.sim.SetLimit(simulator.KindProject, simulator.TenantProject, simulator.LimitCPUs, 8)

	f.Expect(f.client.Limits(f.ctx)).To(Equal(map[cloud.Resource]cloud.Limit{cloud.LimitInstances: {Max: 0, Available: -1}}))
	project := must(f.connect(simulator.UserAccount, cloud.Owner{Project: simulator.TenantProject}))(f)
	f.Expect(project.Limits(f.ctx)).To(Equal(map[cloud.Resource]cloud.Limit{cloud.LimitCPUs: {Max: 8, Available: 8}}))

	f.Expect(errOfCreate(f.client.Deploy(f.ctx, f.deployment("two")))).To(MatchError(cloud.ErrQuota))
	f.Expect(errOfCreate(project.Deploy(f.ctx, f.deployment("two")))).To(Succeed())
}
