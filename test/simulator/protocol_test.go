package simulator_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

func TestAuthentication(t *testing.T) {
	c := newCloud(t, simulator.Settings{})
	expiring := func(in time.Duration) string {
		return "signatureVersion=3&expires=" + time.Now().Add(in).Format("2006-01-02T15:04:05-0700")
	}
	enforced := simulator.Settings{EnforcePOST: true}
	for _, test := range []struct {
		name, method, line string
		settings           simulator.Settings
		want               int
	}{
		{name: "GET", method: "GET", line: "listZones", want: 200},
		{name: "awkward characters", method: "POST", line: "listZones keyword=a b*~+/é", want: 200},
		{name: "future expiry", method: "GET", line: "listZones " + expiring(time.Hour), want: 200},
		{name: "past expiry", method: "GET", line: "listZones " + expiring(-time.Minute), want: 401},
		{name: "version 3 without expiry", method: "GET", line: "listZones signatureversion=3", want: 401},
		{name: "expiry without version 3", method: "GET", line: "listZones expires=2001-01-01T00:00:00Z", want: 200},
		{"server clock ahead", "GET", "listZones " + expiring(15*time.Minute), simulator.Settings{ClockSkew: time.Hour}, 401},
		{"enforced read by GET", "GET", "listZones " + expiring(10*time.Minute), enforced, 200},
		{"enforced change by GET", "GET", deploy + "&" + expiring(10*time.Minute), enforced, 400},
		{"enforced change by POST", "POST", deploy + "&" + expiring(10*time.Minute), enforced, 200},
		{"enforced without expiry", "GET", "listZones", enforced, 401},
		{"enforced distant expiry", "GET", "listZones " + expiring(time.Hour), enforced, 401},
	} {
		t.Run(test.name, func(t *testing.T) {
			c.Configure(func(s *simulator.Settings) { *s = test.settings })
			got := c.send(test.method, sign(c.form(test.line), c.Keys(user)))
			NewWithT(t).Expect(got.status).To(Equal(test.want), got.raw)
		})
	}
}

func TestRefusedKeysAllLookAlike(t *testing.T) {
	c := newCloud(t, simulator.Settings{})
	keys, rotated := c.Keys(user), c.Keys(domainAdmin)
	c.RotateKeys(domainAdmin)
	c.DisableKeys(other, true)
	tampered := sign(c.form("listZones name=a"), keys)
	tampered.Set("name", "b")
	bareTilde := url.Values{"apikey": {keys.APIKey}, "command": {"listZones"}, "name": {"~"}, "response": {"json"}}
	bareTilde.Set("signature", digest(bareTilde.Encode(), keys))

	for name, form := range map[string]url.Values{
		"unsigned":        c.form("listZones"),
		"wrong secret":    sign(c.form("listZones"), simulator.Keys{APIKey: keys.APIKey, SecretKey: "wrong"}),
		"tampered":        tampered,
		"unescaped tilde": bareTilde,
		"rotated":         sign(c.form("listZones"), rotated),
		"disabled":        sign(c.form("listZones"), c.Keys(other)),
		"unknown command": sign(c.form("listPonies"), keys),
	} {
		got := c.send(http.MethodGet, form)
		c.Expect(c.verdict(got)).To(HavePrefix("401 unable to verify user credentials"), name)
		c.Expect(got.body).NotTo(HaveKey("cserrorcode"), name)
	}
	c.expect(domainAdmin, "listZones", "ok")
}

func TestEnvelopes(t *testing.T) {
	c := newCloud(t, simulator.Settings{})
	c.Expect(c.call(user, "listVirtualMachines").raw).To(MatchJSON(`{"listvirtualmachinesresponse":{}}`))
	c.Expect(c.call(user, "listZones page=9&pagesize=2").raw).To(MatchJSON(`{"listzonesresponse":{"count":3}}`))
	c.Expect(c.call(user, "listZones page=1&pagesize=501").raw).To(MatchJSON(`{"listzonesresponse":{"uuidList":[],"errorcode":431,
		"cserrorcode":4350,"errortext":"Page size can't exceed max allowed page size value: 500"}}`))
	c.Expect(c.call(user, "listPonies").key).To(Equal("errorresponse"))
	c.Expect(c.call(user, "listDomains").key).To(Equal("errorresponse"))
	c.Expect(c.accept(user, "listCapabilities")).To(And(HaveLen(1), HaveKey("capability")))
	c.Expect(c.accept(user, "listAccounts").column("created")).To(ConsistOf(MatchRegexp(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+0530$`)))

	form := c.form("listZones name=zone-b")
	form.Del("response")
	c.Expect(c.send(http.MethodGet, sign(form, c.Keys(user))).raw).To(MatchRegexp(`<listzonesresponse><count>1</count><zone>.*<name>zone-b</name>`))

	response, err := c.client.Get(strings.TrimSuffix(c.URL(), "/api"))
	c.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	c.Expect(response).To(And(HaveHTTPStatus(404), HaveHTTPBody(HavePrefix("<html>"))))
}

func TestParameters(t *testing.T) {
	c := newCloud(t, simulator.Settings{PageSize: 2})
	c.AddVM(simulator.VM{Name: "first"})
	expunged := c.AddVM(simulator.VM{Name: "second"})
	c.Expect(c.Delete(simulator.KindVM, expunged)).To(Succeed())
	c.steps([]step{
		{"unknown id", user, "listVirtualMachines id=" + unknownID, "431 *Invalid parameter id value=*entity does not exist"},
		{"malformed id", user, "listVirtualMachines id=first", "431 *Invalid parameter id value=first"},
		{"one unknown among ids", user, "listVirtualMachines ids={UserVm:first}," + unknownID, "431 *Invalid parameter ids value"},
		{"stale project", user, "listVirtualMachines projectid=" + unknownID, "431 *Invalid parameter projectid value"},
		{"id with ids", user, "listVirtualMachines id=1&ids=1", "431 *either id or ids"},
		{"missing", user, "listTemplates", "431 *missing parameter templatefilter"},
		{"control character", user, "listZones name=zone-a\n", "431 *non-printable"},
		{"overlong", user, "listZones name=" + strings.Repeat("a", 256), "431 *greater than max allowed length"},
		{"not a number", user, "listZones page=one&pagesize=1", "431 *invalid value one"},
		{"page alone", user, "listZones page=1", "431 *parameter is required when"},
		{"page size alone", user, "listZones pagesize=1", "431 *parameter is required when"},
		{"page too large", user, "listZones page=1&pagesize=3", "431 Page size can't exceed"},
		{"page with unlimited", user, "listZones page=1&pagesize=-1", "431 Can't specify page parameter"},
		{"page zero", user, "listZones page=0&pagesize=1", "431"},
		{"unknown details", user, "listVirtualMachines details=nic", "431 *details"},
	})
	c.listings([]listing{
		{"expunged id", user, "listVirtualMachines id=" + expunged, nil},
		{"row number", user, "listVirtualMachines id=1", []string{"first"}},
		{"malformed among ids", user, "listVirtualMachines ids={UserVm:first},junk," + expunged, []string{"first"}},
		{"ids are not trimmed", user, "listVirtualMachines ids=junk, {UserVm:first}", nil},
		{"unpaged truncates", user, "listZones", []string{"zone-a", "zone-b"}},
		{"second page", user, "listZones page=2&pagesize=2", []string{"zone-c"}},
		{"unlimited", user, "listZones pagesize=-1", []string{"zone-a", "zone-b", "zone-c"}},
	})
}

func TestThrottlingIsPerAccountAndSparesTheRootAdmin(t *testing.T) {
	c := newCloud(t, simulator.Settings{ThrottleMax: 2, ThrottleInterval: time.Hour})
	for range 2 {
		c.expect(user, "listZones", "ok")
		c.expect(admin, "listZones", "ok")
	}
	c.expect(user, "listZones", "429 *api limit, please retry after * ms")
	c.expect(admin, "listZones", "ok")
	c.Expect(c.accept(other, "listCapabilities").object("capability").text("apilimitmax")).To(Equal("2"))
}

func TestTLSIsTrustedOnlyThroughItsCA(t *testing.T) {
	c := newCloud(t, simulator.Settings{})
	c.Simulator = simulator.Start(t, simulator.Options{TLS: true})
	c.Expect(c.call(user, "listZones").err).To(MatchError(ContainSubstring("certificate")))

	roots := x509.NewCertPool()
	c.Expect(roots.AppendCertsFromPEM([]byte(c.CAPEM()))).To(BeTrue())
	c.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	c.expect(user, "listZones", "ok")
}

func TestListensOnLoopbackOnly(t *testing.T) {
	for addr, want := range map[string]string{"0.0.0.0:0": "not on loopback", ":8080": "not an IP and a port"} {
		_, err := simulator.New(simulator.Options{Addr: addr})
		NewWithT(t).Expect(fmt.Sprint(err)).To(ContainSubstring(want))
	}
}
