package api_test

import (
	"cmp"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
)

// One stored value that Go cannot decode would fail every list of its kind, and so stop the manager.
func TestAdmittedTimeoutsDecode(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	for value, want := range map[string]time.Duration{
		`"0"`: 0, "0s": 0, "90s": 90 * time.Second, "1.5h": 90 * time.Minute, "1h30m0s": 90 * time.Minute,
		"250ms": 250 * time.Millisecond, "999999h": 999999 * time.Hour,
	} {
		object := machine.object(t, machineSpec("remediation: {joinTimeout: "+value+"}"))
		g.Expect(kube.Create(ctx, object)).To(Succeed())
		typed := &infrav1.CloudStackMachine{}
		g.Expect(kube.Get(ctx, client.ObjectKeyFromObject(object), typed)).To(Succeed())
		g.Expect(typed.Spec.Remediation.JoinTimeout.Duration).To(Equal(want))
		g.Expect(kube.Update(ctx, typed)).To(Succeed(), "Go's spelling of %s", value)
	}

	for _, value := range []string{
		`""`, "300", `"300"`, "-1s", "-0s", "+5m", "5 m", `" 5m"`, `"5m\n"`, "5M", "1d", "m", "1e3s", "true", "{}", "[5m]",
		"9999999999h", "999999h999999h999999h",
	} {
		for h, spec := range map[holder]string{
			machine: machineSpec("remediation: {joinTimeout: " + value + "}"),
			cluster: clusterSpec("", "remediation: {joinTimeout: "+value+"}"),
		} {
			g.Expect(kube.Create(ctx, h.object(t, spec))).To(MatchError(ContainSubstring("spec.remediation.joinTimeout")), value)
		}
	}
}

func TestTemplateMetadataMayBeEmpty(t *testing.T) {
	for h, spec := range map[holder]string{machineTemplate: machineSpec(""), clusterTemplate: "{}"} {
		NewWithT(t).Expect(kube.Create(t.Context(), h.object(t, spec+", metadata: {}"))).To(Succeed())
	}
}

// These are in the shapes that EKS Anywhere sends and that CAPC stores.
func TestOthersObjectsReadBackUnchanged(t *testing.T) {
	const emptyDisk = `diskOffering: {customSizeInGB: 0, device: "", filesystem: "", label: "", mountPath: ""}`
	for name, tc := range map[string]struct {
		holder               holder
		spec, stored, status string
	}{
		"nulls beside names, and two accounts": {
			holder: cluster,
			spec: `{controlPlaneEndpoint: {host: 192.0.2.1, port: 6443}, failureDomains: [
  {name: east, account: red, domain: ROOT/teams, acsEndpoint: {name: keys, namespace: shared}, zone: {id: null, name: one, network: {id: null, name: guests}}},
  {name: west, account: blue, domain: teams, acsEndpoint: {name: keys, namespace: shared}, zone: {id: z2, name: null, network: {id: n2, name: null}}}]}`,
			stored: `{controlPlaneEndpoint: {host: 192.0.2.1, port: 6443}, failureDomains: [
  {name: east, account: red, domain: ROOT/teams, acsEndpoint: {name: keys, namespace: shared}, zone: {name: one, network: {name: guests}}},
  {name: west, account: blue, domain: teams, acsEndpoint: {name: keys, namespace: shared}, zone: {id: z2, network: {id: n2}}}]}`,
			status: `{ready: true, cloudStackClusterId: cks, failureDomains: {east: {controlPlane: true, attributes: {MetaHashName: abc}}}}`,
		},
		"an endpoint to allocate, in a VPC": {
			holder: cluster,
			spec: clusterSpec(`id: "", type: "", gateway: "", netmask: "", offering: "", routingMode: "", vpc: {name: main, cidr: ""}`,
				`syncWithACS: false, controlPlaneEndpoint: {host: "", port: 0}`),
		},
		"a template with empty values": {holder: machineTemplate, spec: machineSpec(`sshKey: "", affinity: "", ` + emptyDisk)},
		"a template with a disk and groups": {
			holder: machineTemplate,
			spec:   machineSpec(`affinity: "No", affinityGroupIDs: [spread], details: {a: b}, diskOffering: {name: ssd, customSizeInGB: 0, device: /dev/vdb, filesystem: xfs, label: data, mountPath: /data}`),
		},
		"a running machine": {
			holder: machine,
			spec: machineSpec(`sshKey: "", affinity: ANTI, cloudstackAffinityRef: {kind: CloudStackAffinityGroup, name: group, uid: u}, uncompressedUserData: false,
  failureDomainName: east, instanceID: vm, providerID: "cloudstack:///vm", networks: [{name: guests, ip: ""}, {name: storage, ip: 10.0.0.5}], ` + emptyDisk),
			status: `{ready: true, instanceState: Running, instanceStateLastUpdated: "2025-01-02T03:04:05Z", addresses: [{type: InternalIP, address: 10.0.0.4}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, ctx := NewWithT(t), t.Context()
			object := tc.holder.object(t, tc.spec)
			g.Expect(kube.Create(ctx, object)).To(Succeed())
			if tc.status != "" {
				g.Expect(kube.Status().Patch(ctx, object, mergePatch(t, "status: "+tc.status))).To(Succeed())
				g.Expect(object.Object["status"]).To(Equal(tc.holder.object(t, tc.status).Object["spec"]))
			}
			g.Expect(object.Object["spec"]).To(Equal(tc.holder.object(t, cmp.Or(tc.stored, tc.spec)).Object["spec"]))

			typed, err := kube.Scheme().New(object.GroupVersionKind())
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(kube.Get(ctx, client.ObjectKeyFromObject(object), typed.(client.Object))).To(Succeed())
			g.Expect(kube.Update(ctx, typed.(client.Object))).To(Succeed(), "a Go client can write it back")
		})
	}
}
