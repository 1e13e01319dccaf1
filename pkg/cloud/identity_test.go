package cloud_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

func TestConnectResolvesTheOwner(t *testing.T) {
	const (
		admin, user, other = simulator.AdminAccount, simulator.UserAccount, simulator.OtherAccount
		tenant, project    = simulator.TenantDomain, simulator.TenantProject
	)
	for name, c := range map[string]struct {
		keys             string
		owner            cloud.Owner
		account, project string
		borrows          bool
	}{
		"a user":                           {keys: user, account: user},
		"an admin, who sees others":        {keys: admin, account: admin},
		"a user that names itself":         {keys: user, owner: cloud.Owner{Account: user, Domain: tenant}, account: user},
		"a path without ROOT":              {keys: user, owner: cloud.Owner{Account: user, Domain: "/Tenant/"}, account: user},
		"an admin that names itself":       {keys: admin, owner: cloud.Owner{Account: admin, Domain: "ROOT"}, account: admin},
		"a domain without an account":      {keys: admin, owner: cloud.Owner{Domain: tenant}, account: admin},
		"another account":                  {keys: admin, owner: cloud.Owner{Account: other, Domain: "tenant"}, account: other, borrows: true},
		"an account of the keys' domain":   {keys: simulator.DomainAdminAccount, owner: cloud.Owner{Account: other}, account: other, borrows: true},
		"a project":                        {keys: user, owner: cloud.Owner{Project: project}, account: user, project: project},
		"a project of another's account":   {keys: admin, owner: cloud.Owner{Account: user, Domain: tenant, Project: project}, account: user, project: project, borrows: true},
		"a project that an admin isn't in": {keys: admin, owner: cloud.Owner{Project: project}, account: admin, project: project},
	} {
		t.Run(name, func(t *testing.T) {
			f := defaultFixture(t)
			want := cloud.Identity{Endpoint: f.sim.URL(), AccountID: f.sim.ID(simulator.KindAccount, c.account)}
			if c.project != "" {
				want.ProjectID = f.sim.ID(simulator.KindProject, c.project)
			}
			client := must(f.connect(c.keys, c.owner))(f)
			f.Expect(client.Identity()).To(Equal(want))
			borrowed := f.sim.Count("getUserKeys") > 0
			f.Expect(borrowed).To(Equal(c.borrows))

			f.sim.ResetCalls()
			f.Expect(must(f.connect(c.keys, c.owner))(f).Instances(f.ctx)).To(BeEmpty())
			f.Expect(f.sim.Calls()).To(ConsistOf(And(HaveField("Account", c.account), HaveField("Project", c.project))))
		})
	}
}

func TestConnectNamesWhatIsWrongWithTheOwner(t *testing.T) {
	f := defaultFixture(t)
	f.sim.AddAccount(simulator.Account{Name: "keyless", NoKeys: true})
	f.sim.AddAccount(simulator.Account{Name: "limited", Role: simulator.DomainAdmin, Denied: []string{"getUserKeys"}})
	as := func(keys string, owner cloud.Owner) error { return errOf(f.connect(keys, owner)) }

	f.Expect(as(simulator.UserAccount, cloud.Owner{Account: simulator.OtherAccount})).
		To(failWith(cloud.ErrForbidden, simulator.OtherAccount, "not an admin"))
	f.Expect(as(simulator.UserAccount, cloud.Owner{Account: simulator.UserAccount, Domain: "elsewhere"})).
		To(failWith(cloud.ErrForbidden, "ROOT/elsewhere"))
	f.Expect(as(simulator.AdminAccount, cloud.Owner{Account: simulator.UserAccount, Domain: "elsewhere"})).
		To(failWith(cloud.ErrNotFound, simulator.UserAccount, "ROOT/elsewhere"))
	f.Expect(as(simulator.DomainAdminAccount, cloud.Owner{Account: "keyless"})).To(failWith(cloud.ErrForbidden, "keyless", "API keys"))
	f.Expect(as("limited", cloud.Owner{Account: simulator.UserAccount})).To(failWith(cloud.ErrForbidden, "getUserKeys"))
	f.Expect(as(simulator.OtherAccount, cloud.Owner{Project: simulator.TenantProject})).To(failWith(cloud.ErrNotFound, simulator.TenantProject))

	f.sim.AddUser("keyless", "second")
	f.Expect(as(simulator.DomainAdminAccount, cloud.Owner{Account: "keyless"})).To(Succeed())
}

func TestNamesakesAreToldApartByDomain(t *testing.T) {
	f := defaultFixture(t)
	first := f.sim.ID(simulator.KindProject, simulator.TenantProject)
	second := f.sim.AddProject(simulator.Project{Name: simulator.TenantProject, Domain: "ROOT/b"})
	account := f.sim.AddAccount(simulator.Account{Name: simulator.OtherAccount, Domain: "ROOT/b/tenant"})
	identity := func(owner cloud.Owner) cloud.Identity {
		return must(f.connect(simulator.AdminAccount, owner))(f).Identity()
	}

	f.Expect(errOf(f.connect(simulator.AdminAccount, cloud.Owner{Project: simulator.TenantProject}))).To(failWith(cloud.ErrAmbiguous, first, second))
	f.Expect(identity(cloud.Owner{Project: simulator.TenantProject, Domain: "b"}).ProjectID).To(Equal(second))
	f.Expect(identity(cloud.Owner{Project: first}).ProjectID).To(Equal(first))
	f.Expect(identity(cloud.Owner{Account: simulator.OtherAccount, Domain: "b/tenant"}).AccountID).To(Equal(account))
}

func TestOwnAccountAmongOthers(t *testing.T) {
	keys := serve(t, reply(http.StatusOK, `{"listaccountsresponse":{"count":2,"account":[
		{"id":"theirs","user":[{"apikey":"another"}]}, {"id":"ours","user":[{},{"apikey":"the-api-key"}]}]}}`))
	g, connector := NewWithT(t), cloud.NewConnector(cloud.Options{})
	g.Expect(must(connector.Connect(t.Context(), keys, cloud.Owner{}))(g).Identity().AccountID).To(Equal("ours"))

	keys.APIKey = "unlisted"
	g.Expect(errOf(connector.Connect(t.Context(), keys, cloud.Owner{}))).To(failWith(cloud.ErrServer, "which account"))
}

func TestAUserWhoseKeysAreRefusedIsPassedOver(t *testing.T) {
	f := defaultFixture(t)
	owner := cloud.Owner{Account: simulator.OtherAccount}
	refuseOnce := func() {
		f.sim.Inject(simulator.Fault{
			Times: 1, Effect: simulator.Fail(401, "unable to verify user credentials"),
			When: func(call simulator.Call) bool { return call.Account == simulator.OtherAccount },
		})
	}
	refuseOnce()
	f.Expect(errOf(f.connect(simulator.DomainAdminAccount, owner))).To(failWith(cloud.ErrForbidden, simulator.OtherAccount, "API key access"))

	f.sim.AddUser(simulator.OtherAccount, "second")
	refuseOnce()
	f.Expect(must(f.connect(simulator.DomainAdminAccount, owner))(f).Instances(f.ctx)).To(BeEmpty())
}

func TestOwnersOfOneCredentialNeverCross(t *testing.T) {
	f := defaultFixture(t)
	owners := map[cloud.Owner]simulator.Owner{
		{Account: simulator.UserAccount}:                                   {Account: simulator.UserAccount},
		{Account: simulator.OtherAccount}:                                  {Account: simulator.OtherAccount},
		{Account: simulator.UserAccount, Project: simulator.TenantProject}: {Project: simulator.TenantProject},
	}
	vms, templates := map[cloud.Owner]string{}, map[cloud.Owner]string{}
	for owner, actual := range owners {
		vms[owner] = f.sim.AddVM(simulator.VM{Name: uniqueName(), Owner: actual})
		templates[owner] = f.sim.AddTemplate(simulator.Template{Name: "private", Owner: actual})
	}
	for range 2 {
		for owner := range owners {
			client := must(f.connect(simulator.DomainAdminAccount, owner))(f)
			f.Expect(client.Instances(f.ctx)).To(ConsistOf(HaveField("ID", vms[owner])))
			f.Expect(client.Template(f.ctx, f.zoneID(), cloud.Ref{Name: "private"})).To(HaveField("ID", templates[owner]))
		}
	}
}

func TestRotatedKeysKeepTheIdentity(t *testing.T) {
	f := defaultFixture(t)
	f.sim.RotateKeys(simulator.UserAccount)
	f.Expect(errOf(f.client.Instances(f.ctx))).To(MatchError(cloud.ErrUnauthorized))

	client := must(f.connect(simulator.UserAccount, cloud.Owner{}))(f)
	f.Expect(client.Instances(f.ctx)).To(BeEmpty())
	f.Expect(client.Identity()).To(Equal(f.client.Identity()))
}

func TestBorrowedKeysAreDroppedOnceRefused(t *testing.T) {
	f := defaultFixture(t)
	connect := func() cloud.Client {
		return must(f.connect(simulator.DomainAdminAccount, cloud.Owner{Account: simulator.OtherAccount}))(f)
	}
	stale := connect()
	f.sim.RotateKeys(simulator.OtherAccount)
	f.Expect(errOf(stale.Instances(f.ctx))).To(MatchError(cloud.ErrUnauthorized))
	fresh := connect()
	f.Expect(fresh.Instances(f.ctx)).To(BeEmpty())

	f.Expect(errOf(stale.Instances(f.ctx))).To(MatchError(cloud.ErrUnauthorized))
	f.Expect(connect()).To(BeIdenticalTo(fresh), "a stale client must not evict its successor")
}

func TestIdentityTTLMayChange(t *testing.T) {
	var ttl atomic.Int64
	f := newFixture(t, simulator.Settings{}, cloud.Options{IdentityTTL: func() time.Duration { return time.Duration(ttl.Load()) }})
	must(f.connect(simulator.UserAccount, cloud.Owner{}))(f)
	f.Expect(f.sim.Count()).To(BeZero())

	ttl.Store(1)
	must(f.connect(simulator.UserAccount, cloud.Owner{}))(f)
	f.Expect(f.sim.Count("listAccounts")).To(Equal(1))
}
