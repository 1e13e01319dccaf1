package cloud_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

func TestMetrics(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	cloud.NewConnector(cloud.Options{Registerer: registry})
	f := newFixture(t, simulator.Settings{}, cloud.Options{Registerer: registry})

	f.Expect(errOf(f.client.Volume(f.ctx, unknownID))).To(MatchError(cloud.ErrNotFound))
	f.Expect(errOfCreate(f.client.Deploy(f.ctx, f.deployment("1-bad-name")))).To(MatchError(cloud.ErrInvalid))
	f.sim.Inject(simulator.Fault{Effect: simulator.Outage()})
	f.Expect(errOfCreate(f.client.Deploy(f.ctx, f.deployment("lost")))).To(MatchError(cloud.ErrUnreachable))

	f.Expect(testutil.GatherAndCompare(registry, strings.NewReader(`
# HELP acs_reconciliation_errors Failed CloudStack calls and jobs, by CloudStack's exception code.
# TYPE acs_reconciliation_errors counter
acs_reconciliation_errors{acs_error_code="4350"} 1
acs_reconciliation_errors{acs_error_code="No error code"} 1
# HELP capc_cloudstack_requests_total Requests sent to CloudStack, by command and HTTP status; the code is none if no reply came.
# TYPE capc_cloudstack_requests_total counter
capc_cloudstack_requests_total{code="200",command="listAccounts"} 1
capc_cloudstack_requests_total{code="431",command="listVolumes"} 1
capc_cloudstack_requests_total{code="431",command="deployVirtualMachine"} 1
capc_cloudstack_requests_total{code="none",command="deployVirtualMachine"} 1
`), "acs_reconciliation_errors", "capc_cloudstack_requests_total")).To(Succeed())
	f.Expect(testutil.GatherAndCount(registry, "capc_cloudstack_request_duration_seconds")).To(Equal(3))
}
