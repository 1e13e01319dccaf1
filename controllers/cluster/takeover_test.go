package cluster_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

const capcSuffix = ".infrastructure.cluster.x-k8s.io"

var installHelperCRDs = sync.OnceValue(func() error {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, kind := range []string{"CloudStackFailureDomain", "CloudStackIsolatedNetwork", "CloudStackAffinityGroup", "CloudStackMachineStateChecker"} {
		plural := strings.ToLower(kind) + "s"
		crds = append(crds, &apiextensionsv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{Name: plural + capcSuffix},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: infrav1.GroupVersion.Group, Scope: apiextensionsv1.NamespaceScoped,
				Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
					Name: "v1beta3", Served: true, Storage: true,
					Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
				}},
			},
		})
	}
	_, err := envtest.InstallCRDs(config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: patience})
	return err
})

// legacy is a running cluster as CAPC leaves it.
type legacy struct {
	*subject
	first                        node
	networkID, addressID, ruleID string
	helpers                      []*unstructured.Unstructured
	// made numbers the helpers, which are listed by name.
	made int
}

// newLegacy seeds the cloud as CAPC would have, on a network that it created unless "guests" exists.
func newLegacy(w *world, networkID string) *legacy {
	l := &legacy{networkID: networkID}
	l.subject = w.newCluster("demo", withHost(isolatedSpec(), w.freeAddress()), func(infra *infrav1.CloudStackCluster) {
		infra.Finalizers = []string{"cloudstackcluster" + capcSuffix, "ckscluster" + capcSuffix}
	})
	tags := map[string]string{"created_by_CAPC": "1", "CAPC_cluster_" + string(l.get().UID): "1"}
	if networkID == "" {
		l.networkID = w.sim.AddNetwork(simulator.Network{Name: "guests", Tags: tags})
		for _, protocol := range []string{"tcp", "udp", "icmp"} {
			w.sim.AddFirewallRule(simulator.FirewallRule{Purpose: simulator.EgressRule, Network: "guests", Traffic: simulator.Traffic{Protocol: protocol}})
		}
	}
	l.first = l.addMachine("first", "a", w.sim.AddVM(simulator.VM{Name: "first", Network: "guests"}), true)
	l.addressID = w.sim.AddAddress(simulator.Address{Network: "guests", IP: w.freeAddress(), Tags: tags})
	l.ruleID = w.sim.AddLoadBalancer(simulator.LoadBalancer{Name: "Kubernetes_API_Server", Address: w.freeAddress(),
		PublicPort: 6443, PrivatePort: 6443, OpenFirewall: true, VMIDs: []string{l.first.id}})
	l.setStatus(infrav1.CloudStackClusterStatus{
		ClusterObservation: infrav1.ClusterObservation{Ready: true, CloudStackClusterID: w.sim.AddKubernetesCluster(simulator.KubernetesCluster{Name: "demo - demo-infra - uid"})},
		FailureDomains:     map[string]infrav1.PublishedFailureDomain{"a": {ControlPlane: true}},
	})
	return l
}

type fields = map[string]any

func (l *legacy) addHelper(kind, cluster, finalizer string, spec, status fields) *unstructured.Unstructured {
	l.Expect(installHelperCRDs()).To(Succeed())
	helper := &unstructured.Unstructured{Object: fields{"spec": spec, "status": status}}
	helper.SetGroupVersionKind(infrav1.GroupVersion.WithKind(kind))
	helper.SetNamespace(l.namespace)
	helper.SetName(fmt.Sprintf("helper-%d", l.made))
	l.made++
	helper.SetLabels(map[string]string{clusterv1.ClusterNameLabel: cluster})
	helper.SetFinalizers([]string{finalizer + capcSuffix})
	l.create(helper)
	return helper
}

func (l *legacy) addGroup(cluster, id string) *unstructured.Unstructured {
	return l.addHelper("CloudStackAffinityGroup", cluster, "affinitygroup", fields{"id": id, "failureDomainName": "a"}, fields{})
}

func (l *legacy) withHelpers() *legacy {
	l.helpers = []*unstructured.Unstructured{
		l.addHelper("CloudStackFailureDomain", "demo", "cloudstackfailuredomain", fields{"name": "a", "acsEndpoint": fields{"name": secretName}, "zone": fields{
			"id": l.sim.ID(simulator.KindZone, simulator.ZoneA), "network": fields{"id": l.networkID, "name": "guests", "type": "Isolated"},
		}}, fields{}),
		l.addHelper("CloudStackIsolatedNetwork", "demo", "cloudstackisolatednetwork", fields{"id": l.networkID, "failureDomainName": "a"},
			fields{"publicIPID": l.addressID, "loadBalancerRuleID": l.ruleID}),
		l.addGroup("demo", l.sim.AddAffinityGroup(simulator.AffinityGroup{Name: "AntiAffinity-demo"})),
		l.addHelper("CloudStackMachineStateChecker", "demo", "cloudstackmachine", fields{"instanceID": l.first.id}, fields{}),
	}
	return l
}

// expectRetired finds the helpers still there, since no garbage collector runs to finish orphaning.
func (l *legacy) expectRetired() {
	l.t.Helper()
	for _, helper := range l.helpers {
		l.Expect(l.exists(helper)).To(BeTrue())
		l.Expect(helper.GetDeletionTimestamp()).NotTo(BeNil())
		l.Expect(helper.GetFinalizers()).To(ConsistOf(metav1.FinalizerOrphanDependents))
	}
}

// This test is not parallel, so that it runs before any other installs the helpers' CRDs.
func TestTakeoverWithoutHelperObjects(t *testing.T) {
	for _, deletedAtOnce := range []bool{false, true} {
		w := newWorld(t)
		before := w.sim.Inventory()
		l := newLegacy(w, "")
		if !deletedAtOnce {
			l.converge()
			w.Expect(w.sim.LoadBalancers()).To(ConsistOf(HaveField("ID", l.ruleID)))
		}
		l.removeNodes(l.first)
		l.tearDown()
		w.Expect(before.Diff(w.sim.Inventory())).To(BeEmpty())
	}
}

func TestTakeover(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.sim.AddAffinityGroup(simulator.AffinityGroup{Name: "users-own"})
	neighbours := w.sim.AddAffinityGroup(simulator.AffinityGroup{Name: "AntiAffinity-neighbour"})
	occupied := w.sim.AddAffinityGroup(simulator.AffinityGroup{Name: "AntiAffinity-occupied"})
	w.sim.AddVM(simulator.VM{Name: "stranger", AffinityGroups: []string{occupied}})
	w.sim.AddNetwork(simulator.Network{Name: "namesake"})
	before := w.sim.Inventory()
	l := newLegacy(w, "").withHelpers()
	l.helpers = append(l.helpers, l.addGroup("demo", occupied))
	neighbour := l.addGroup("neighbour", neighbours)
	l.change(func(infra *infrav1.CloudStackCluster) {
		infra.Spec.SyncWithACS = new(true)
		infra.Spec.FailureDomains[0].Zone.Network.Name = "namesake" // The recorded ID must win.
	})

	l.pause(true)
	l.step()
	w.Expect(l.get().Annotations).To(BeEmpty())
	w.Expect(l.exists(l.helpers[0]) && l.helpers[0].GetDeletionTimestamp() == nil).To(BeTrue())
	l.pause(false)

	outage := w.sim.Inject(simulator.Fault{Effect: simulator.ProxyPage(200)})
	l.step()
	w.Expect(l.get()).To(And(beReady(), HaveField("Status.FailureDomains", HaveKey("a")), HaveField("Finalizers", ConsistOf(infrav1.ClusterFinalizer))))
	l.expectRetired()
	w.Expect(l.exists(neighbour) && neighbour.GetDeletionTimestamp() == nil).To(BeTrue())
	outage.Clear()

	w.Expect(l.converge().Status.Domains[0].NetworkID).To(Equal(l.networkID))
	w.Expect(w.mutations()).To(HaveEach(BeElementOf("createTags", "addVirtualMachinesToKubernetesCluster")))
	second := l.addNode("second", "a", true)
	l.converge()
	w.Expect(l.backends(6443, outsider)).To(ConsistOf(l.first.id, second.id))

	l.setLoadBalancer(infrav1.APIServerLoadBalancer{AllowedCIDRs: []string{office.String()}})
	l.converge()
	w.Expect(l.backends(6443, outsider)).To(BeEmpty())
	w.Expect(l.backends(6443, office)).To(HaveLen(2))

	// The old tag names a UID that a move does not keep.
	source := l.get()
	l.change(func(infra *infrav1.CloudStackCluster) { infra.Finalizers = nil })
	w.delete(l.stub())
	w.delete(l.owner)
	l.removeNodes(l.first, second)
	w.newCluster("demo", source.Spec, copyOf(source)).tearDown()
	w.Expect(before.Diff(w.sim.Inventory())).To(BeEmpty())
}

func TestTakeoverOfAClusterBeingDeleted(t *testing.T) {
	t.Parallel()
	for name, interrupt := range interruptions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			network := w.sim.AddNetwork(simulator.Network{Name: "guests"})
			before := w.sim.Inventory()
			l := newLegacy(w, network).withHelpers()
			l.removeNodes(l.first)
			w.delete(l.helpers[0])
			interrupt(w, func() bool { return true })
			l.tearDown()
			l.expectRetired()
			w.Expect(before.Diff(w.sim.Inventory())).To(BeEmpty())
		})
	}
}

func TestTakeoverKeepsWhatUsersAndOtherClustersRelyOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	l := newLegacy(w, "").withHelpers()
	for _, rule := range w.sim.FirewallRules() {
		if rule.Purpose == simulator.IngressRule {
			w.Expect(w.sim.Delete(simulator.KindFirewallRule, rule.ID)).To(Succeed())
		}
	}
	w.sim.AddFirewallRule(simulator.FirewallRule{Purpose: simulator.IngressRule, Address: w.freeAddress(),
		Traffic: simulator.Traffic{StartPort: 6443, CIDRs: []string{"192.0.2.0/24"}}})
	w.sim.Tag(simulator.KindNetwork, "guests", map[string]string{"CAPC_cluster_neighbour": "1"})
	l.converge()
	w.Expect(l.backends(6443, outsider)).To(BeEmpty(), "a firewall narrowed by hand must not be opened")

	l.removeNodes(l.first)
	l.tearDown()
	kept := map[string]string{"created_by_CAPC": "1", "CAPC_cluster_neighbour": "1"}
	w.Expect(w.sim.Networks()).To(ContainElement(And(HaveField("ID", l.networkID), HaveField("Tags", kept))))
	w.Expect(w.sim.FirewallRules()).To(HaveLen(3))
}

func TestTakeoverWithKeysOfAnotherAccountCreatesNothing(t *testing.T) {
	t.Parallel()
	for _, withHelpers := range []bool{true, false} {
		w := newWorld(t)
		l := newLegacy(w, "")
		if withHelpers {
			l.withHelpers()
		}
		w.setSecret(w.keys(simulator.OtherAccount))
		w.Expect(l.reports(infrav1.FailureDomainsReadyCondition, infrav1.NotFoundReason)).To(ContainSubstring("which the cluster uses"))
		w.Expect(w.mutations()).To(BeEmpty())
	}
}

func TestTakeoverOfSeveralNetworks(t *testing.T) {
	t.Parallel()
	for name, deletedAtOnce := range map[string]bool{"running": false, "deleted at once": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			ids := []string{w.sim.AddNetwork(simulator.Network{Name: "more"}), w.sim.AddNetwork(simulator.Network{Name: "guests"})}
			before := w.sim.Inventory()
			l := newLegacy(w, ids[1])
			l.change(func(infra *infrav1.CloudStackCluster) {
				infra.Spec.FailureDomains = append([]infrav1.FailureDomain{domain("b", simulator.ZoneA, infrav1.Network{Name: "more"})}, infra.Spec.FailureDomains...)
			})
			for i, name := range []string{"b", "a"} {
				l.addHelper("CloudStackIsolatedNetwork", "demo", "cloudstackisolatednetwork", fields{"id": ids[i], "failureDomainName": name}, fields{"publicIPID": l.addressID})
			}
			second := l.addMachine("second", "b", w.sim.AddVM(simulator.VM{Name: "second", Network: "more"}), true)
			if !deletedAtOnce {
				w.Expect(l.converge().Status.FailureDomains).To(And(HaveLen(2), HaveEach(infrav1.PublishedFailureDomain{ControlPlane: true})))
				w.Expect(l.backends(6443, outsider)).To(ConsistOf(l.first.id))
				w.Expect(w.sim.Count("associateIpAddress", "removeFromLoadBalancerRule")).To(BeZero())
			}
			l.removeNodes(l.first, second)
			l.tearDown()
			w.Expect(before.Diff(w.sim.Inventory())).To(BeEmpty())
		})
	}
}

func TestAUsersRuleThatCAPCFilledKeepsItsOtherMembers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	l := newLegacy(w, "")
	w.Expect(w.sim.Delete(simulator.KindLoadBalancer, l.ruleID)).To(Succeed())
	theirs := w.sim.AddVM(simulator.VM{Name: "theirs", Network: "guests"})
	l.ruleID = w.sim.AddLoadBalancer(simulator.LoadBalancer{Name: "api", Address: w.freeAddress(), PublicPort: 6443, VMIDs: []string{theirs}})
	l.withHelpers().converge()
	w.Expect(l.backends(6443, outsider)).To(ConsistOf(l.first.id, theirs))
}
