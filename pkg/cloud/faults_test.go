package cloud_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

func TestAMutationIsSentOnceAndSaysIfItMayHaveActed(t *testing.T) {
	for name, c := range map[string]struct {
		effect  simulator.Effect
		kind    error
		unknown bool
	}{
		"a lost reply":      {simulator.LoseReply(), cloud.ErrUnreachable, true},
		"a dropped request": {simulator.Outage(), cloud.ErrUnreachable, true},
		"a gateway timeout": {simulator.GatewayTimeout(), cloud.ErrNotCloudStack, true},
		"the catch-all":     {simulator.Fail(530, "Internal error"), cloud.ErrServer, true},
		"a proxy's refusal": {simulator.ProxyPage(http.StatusForbidden), cloud.ErrNotCloudStack, false},
		"no capacity":       {simulator.NoCapacity(), cloud.ErrCapacity, false},
		"a bad parameter":   {simulator.Fail(431, "Invalid name"), cloud.ErrInvalid, false},
		"no permission":     {simulator.Fail(531, "Denied"), cloud.ErrForbidden, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := defaultFixture(t)
			fault := f.sim.Inject(simulator.Fault{Effect: c.effect})
			err := errOfCreate(f.client.Deploy(f.ctx, f.deployment("vm")))
			f.Expect(err).To(MatchError(c.kind))
			f.Expect(errors.Is(err, cloud.ErrOutcomeUnknown)).To(Equal(c.unknown))
			f.Expect(fault.Hits()).To(Equal(1))
		})
	}
}

func TestAMutationThatNeverLeftDidNotAct(t *testing.T) {
	f := defaultFixture(t)
	d := f.deployment("vm")
	cancelled, cancel := context.WithCancel(f.ctx)
	cancel()
	f.Expect(errOfCreate(f.client.Deploy(cancelled, d))).To(And(MatchError(context.Canceled), Not(MatchError(cloud.ErrOutcomeUnknown))))
	f.Expect(f.sim.Count()).To(BeZero())

	// Losing a reply closes the one connection, so that the next call must dial.
	f.sim.Inject(simulator.Fault{Effect: simulator.Outage()})
	f.Expect(errOfCreate(f.client.Deploy(f.ctx, d))).To(MatchError(cloud.ErrOutcomeUnknown))
	f.sim.Close()
	f.Expect(errOfCreate(f.client.Deploy(f.ctx, d))).
		To(And(failWith(cloud.ErrUnreachable, f.sim.URL(), "connection refused"), Not(MatchError(cloud.ErrOutcomeUnknown))))
}

func TestAMutationAbandonedInFlightMayHaveActed(t *testing.T) {
	f := defaultFixture(t)
	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	f.sim.Inject(simulator.Fault{Effect: simulator.SlowReply(time.Hour), When: func(simulator.Call) bool { cancel(); return true }})
	f.Expect(errOfCreate(f.client.Deploy(ctx, f.deployment("vm")))).To(And(MatchError(context.Canceled), MatchError(cloud.ErrOutcomeUnknown)))
}

func TestAnAcceptedMutationWithoutIDsMayHaveActed(t *testing.T) {
	for _, body := range []string{`{"deployvirtualmachineresponse":{}}`, `{"deployvirtualmachineresponse":{"id":"a"}}`, ""} {
		client := scripted(t, reply(http.StatusOK, body))
		NewWithT(t).Expect(errOfCreate(client.Deploy(t.Context(), cloud.Deployment{}))).To(MatchError(cloud.ErrOutcomeUnknown))
	}
}

func TestAReadIsRepeatedThroughPassingFaults(t *testing.T) {
	for name, c := range map[string]struct {
		effect simulator.Effect
		kind   error
		cause  string
	}{
		"a lost reply":   {simulator.LoseReply(), cloud.ErrUnreachable, "connection broke"},
		"the catch-all":  {simulator.Fail(530, "Internal error"), cloud.ErrServer, "Internal error"},
		"a proxy's page": {simulator.ProxyPage(http.StatusBadGateway), cloud.ErrNotCloudStack, "HTTP 502 with an HTML page"},
		"a throttle":     {simulator.Fail(429, "api limit, please retry after 3 ms."), cloud.ErrThrottled, "429"},
	} {
		t.Run(name, func(t *testing.T) {
			f := defaultFixture(t)
			f.sim.Inject(simulator.Fault{Times: 2, Effect: c.effect})
			f.Expect(f.client.Instances(f.ctx)).To(BeEmpty())

			lasting := f.sim.Inject(simulator.Fault{Effect: c.effect})
			f.Expect(errOf(f.client.Zone(f.ctx, cloud.Ref{Name: simulator.ZoneA}))).To(And(
				failWith(c.kind, simulator.ZoneA, c.cause), Not(MatchError(cloud.ErrNotFound)), Not(MatchError(cloud.ErrOutcomeUnknown))))
			f.Expect(lasting.Hits()).To(Equal(3))
		})
	}
}

func TestAMaskedCapacityErrorNamesItsCause(t *testing.T) {
	f := defaultFixture(t)
	f.sim.Inject(simulator.Fault{Effect: simulator.NoCapacity()})
	f.Expect(errOfCreate(f.client.Deploy(f.ctx, f.deployment("vm")))).To(failWith(cloud.ErrCapacity, "not enough capacity"))
}

func TestAFailedRemovalOfAKubernetesMemberIsReported(t *testing.T) {
	f := defaultFixture(t)
	members := f.addVMs(1)
	id, job, err := f.client.CreateKubernetesCluster(f.ctx, cloud.KubernetesCluster{Name: "cluster", ZoneID: f.zoneID()})
	f.Expect(f.finish(job, err)).To(Succeed())
	f.Expect(f.client.AddKubernetesMembers(f.ctx, id, members, false)).To(Succeed())

	f.sim.Inject(simulator.Fault{Command: "removeVirtualMachinesFromKubernetesCluster", Effect: simulator.Fail(530, "Internal error")})
	f.Expect(f.client.RemoveKubernetesMembers(f.ctx, id, members)).To(MatchError(cloud.ErrServer))
}

func TestAThrottledMutationWaitsAsAsked(t *testing.T) {
	f := defaultFixture(t)
	f.sim.Inject(simulator.Fault{Times: 1, Effect: simulator.Fail(429, "api limit, please retry after 400 ms.")})
	f.Expect(errOfCreate(f.client.Deploy(f.ctx, f.deployment("vm")))).To(Succeed())
	calls := f.sim.Calls()
	f.Expect(calls[1].Time.Sub(calls[0].Time)).To(BeNumerically(">=", 400*time.Millisecond))
	f.Expect(f.sim.VMs()).To(HaveLen(1))

	long := f.sim.Inject(simulator.Fault{Effect: simulator.Fail(429, "api limit, please retry after 59321 ms.")})
	err := errOfCreate(f.client.Deploy(f.ctx, f.deployment("other")))
	f.Expect(err).To(And(MatchError(cloud.ErrThrottled), Not(MatchError(cloud.ErrOutcomeUnknown)), Not(MatchError(ContainSubstring("59321 ms")))))
	f.Expect(long.Hits()).To(Equal(1))
	failure, _ := errors.AsType[*cloud.Error](err)
	f.Expect(failure).To(HaveField("Code", 429))
}

func TestAProxysRetryAfterIsObeyed(t *testing.T) {
	var calls atomic.Int32
	client := scripted(t, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		w.Header().Set("Retry-After", "120")
		reply(http.StatusTooManyRequests, "<html>Slow down</html>")(w, r)
	})
	g := NewWithT(t)
	g.Expect(errOf(client.Instances(t.Context()))).To(failWith(cloud.ErrThrottled, "429"))
	g.Expect(errOf(client.Destroy(t.Context(), "vm", nil, false))).To(And(failWith(cloud.ErrThrottled, "429"), Not(MatchError(cloud.ErrOutcomeUnknown))))
	g.Expect(calls.Load()).To(BeEquivalentTo(1))
}

func TestClockSkewIsNamed(t *testing.T) {
	for skew, cause := range map[time.Duration]string{time.Hour: "behind", -time.Hour: "ahead", 4 * time.Minute: "", -4 * time.Minute: ""} {
		t.Run(skew.String(), func(t *testing.T) {
			f := defaultFixture(t)
			f.sim.Configure(func(s *simulator.Settings) { s.ClockSkew, s.EnforcePOST = skew, true })
			if cause == "" {
				f.Expect(f.client.Instances(f.ctx)).To(BeEmpty())
				return
			}
			f.Expect(errOf(f.client.Instances(f.ctx))).To(failWith(cloud.ErrUnauthorized, "clock skew", cause))
		})
	}
}

func TestCertificates(t *testing.T) {
	t.Parallel()
	g, connector := NewWithT(t), cloud.NewConnector(cloud.Options{})
	connect := func(keys cloud.Credentials) error { return errOf(connector.Connect(t.Context(), keys, cloud.Owner{})) }
	trusting := credentials(simulator.Start(t, simulator.Options{TLS: true}), simulator.UserAccount)
	wary, careless := trusting, trusting
	wary.CABundle = ""
	careless.CABundle, careless.SkipVerify = "", true

	g.Expect(connect(careless)).To(Succeed())
	for range 10 {
		g.Expect(connect(wary)).To(failWith(cloud.ErrUnreachable, wary.URL, "certificate", "ca-bundle"))
	}
	g.Expect(connect(trusting)).To(Succeed(), "one Secret's mistake must not shut out another")

	plain := credentials(simulator.Start(t, simulator.Options{}), simulator.UserAccount)
	plain.URL = strings.Replace(plain.URL, "http:", "https:", 1)
	g.Expect(connect(plain)).To(failWith(cloud.ErrNotCloudStack, "does not speak TLS"))
}

func TestAURLThatIsNotTheAPI(t *testing.T) {
	f := defaultFixture(t)
	console := credentials(f.sim, simulator.UserAccount)
	console.URL = strings.TrimSuffix(console.URL, "/api")
	f.Expect(errOf(f.connector.Connect(f.ctx, console, cloud.Owner{}))).To(failWith(cloud.ErrNotCloudStack, console.URL, "/client/api"))

	moved := serve(t, http.RedirectHandler(f.sim.URL()+"?session=abc", http.StatusTemporaryRedirect).ServeHTTP)
	f.sim.ResetCalls()
	f.Expect(errOf(f.connector.Connect(f.ctx, moved, cloud.Owner{}))).
		To(And(failWith(cloud.ErrNotCloudStack, "redirects", f.sim.URL()), Not(MatchError(ContainSubstring("abc")))))
	f.Expect(f.sim.Count()).To(BeZero())
}

func TestAnEchoedRequestLeaksNothing(t *testing.T) {
	for _, format := range []string{`{"errorresponse":{"errorcode":431,"errortext":%q}}`, `<html>%q</html>`} {
		var signature atomic.Value
		client := scripted(t, func(w http.ResponseWriter, r *http.Request) {
			signature.Store(r.FormValue("signature"))
			echo := fmt.Sprint(r.URL, " ", r.Form.Encode(), " ", r.FormValue("apiKey"), " ", r.FormValue("signature"), " ", r.FormValue("userdata"))
			reply(431, fmt.Sprintf(format, echo))(w, r)
		})
		deploy := func() error {
			return errOfCreate(client.Deploy(t.Context(), cloud.Deployment{UserData: []byte("join-token")}))
		}
		g, text := NewWithT(t), fmt.Sprintf("%v %#v", deploy(), deploy())
		for _, secret := range []string{"the-api-key", signature.Load().(string), "am9pbi10b2tlbg"} {
			g.Expect(text).NotTo(ContainSubstring(secret))
		}
	}
}

func TestAReplyOver64MiBIsRefused(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"announced": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", strconv.Itoa(64<<20+1)) },
		"endless": func(w http.ResponseWriter, _ *http.Request) {
			chunk := []byte(strings.Repeat("{", 1<<20))
			for err := error(nil); err == nil; {
				_, err = w.Write(chunk)
			}
		},
	} {
		NewWithT(t).Expect(errOf(scripted(t, handler).Instances(t.Context()))).To(failWith(cloud.ErrServer, "64 MiB"), name)
	}
}

func TestOwnersShareAnEndpointsBound(t *testing.T) {
	f := newFixture(t, simulator.Settings{Latency: 10 * time.Millisecond}, cloud.Options{MaxInFlight: 3, Timeout: 10 * time.Minute})
	clients := []cloud.Client{f.client, must(f.connect(simulator.OtherAccount, cloud.Owner{}))(f)}
	errs := make([]error, 30)
	var callers sync.WaitGroup
	for i := range errs {
		callers.Go(func() { errs[i] = errOf(clients[i%2].Instances(f.ctx)) })
	}
	callers.Wait()
	f.Expect(errs).To(HaveEach(Succeed()))
	f.Expect(f.sim.PeakInFlight()).To(BeNumerically("<=", 3))
}

func TestADeadEndpointIsSparedAndSparesOthers(t *testing.T) {
	f := defaultFixture(t)
	healthy := simulator.Start(t, simulator.Options{})
	outage := f.sim.Inject(simulator.Fault{Effect: simulator.Outage()})

	const calls = 50
	first := errOf(f.client.Instances(f.ctx))
	for range calls {
		f.Expect(errOf(f.client.Instances(f.ctx))).To(And(MatchError(cloud.ErrUnreachable), MatchError(first.Error())))
	}
	f.Expect(outage.Hits()).To(BeNumerically("<", calls/2))
	f.Expect(errOf(f.connector.Connect(f.ctx, credentials(healthy, simulator.UserAccount), cloud.Owner{}))).To(Succeed())

	outage.Clear()
	f.Eventually(f.client.Instances, time.Minute, 50*time.Millisecond).WithArguments(f.ctx).Should(BeEmpty())
}

func TestAHungServerTimesOut(t *testing.T) {
	t.Parallel()
	sim := simulator.Start(t, simulator.Options{})
	sim.Inject(simulator.Fault{Effect: simulator.SlowReply(time.Hour)})
	_, err := cloud.NewConnector(cloud.Options{Timeout: 100 * time.Millisecond}).Connect(t.Context(), credentials(sim, simulator.UserAccount), cloud.Owner{})
	NewWithT(t).Expect(err).To(failWith(cloud.ErrUnreachable, sim.URL(), "does not answer in time"))
}
