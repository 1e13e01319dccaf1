package machinetemplate

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

var _ = Describe("A machine template with no machines", func() {
	var (
		ctx            = context.Background()
		sim            *simulator.Simulator
		cluster        *clusterv1.Cluster
		infrastructure *infrav1.CloudStackCluster
		template       *infrav1.CloudStackMachineTemplate
		spec           *infrav1.CloudStackMachineSpec
	)

	BeforeEach(func() {
		sim = simulator.Start(GinkgoT(), simulator.Options{})
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
		Expect(kube.Create(ctx, namespace)).To(Succeed())
		named := func(name string) metav1.ObjectMeta {
			return metav1.ObjectMeta{Namespace: namespace.Name, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: "demo"}}
		}
		keys := sim.Keys(simulator.UserAccount)
		Expect(kube.Create(ctx, &corev1.Secret{
			ObjectMeta: named("keys"),
			StringData: map[string]string{"api-url": sim.URL(), "api-key": keys.APIKey, "secret-key": keys.SecretKey},
		})).To(Succeed())

		cluster = &clusterv1.Cluster{ObjectMeta: named("demo")}
		cluster.Labels[clusterv1.WatchLabel] = watchFilter
		cluster.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "CloudStackCluster", Name: "another-name"}
		infrastructure = &infrav1.CloudStackCluster{ObjectMeta: named("another-name")}
		for _, zone := range []string{simulator.ZoneA, simulator.ZoneB} {
			infrastructure.Spec.FailureDomains = append(infrastructure.Spec.FailureDomains, infrav1.FailureDomain{
				Name: zone, Zone: infrav1.Zone{Name: zone}, Access: infrav1.Access{ACSEndpoint: infrav1.SecretReference{Name: "keys"}},
			})
		}
		template = &infrav1.CloudStackMachineTemplate{ObjectMeta: named("workers")}
		spec = &template.Spec.Template.Spec
		spec.Offering.Name, spec.Template.Name = simulator.LargeOffering, simulator.DefaultTemplate
	})

	// create returns once the reconciler's cache has the objects.
	create := func(objects ...client.Object) {
		for _, object := range objects {
			Expect(kube.Create(ctx, object)).To(Succeed())
			Eventually(reconciler.Client.Get).WithArguments(ctx, client.ObjectKeyFromObject(object), object.DeepCopyObject()).Should(Succeed())
		}
	}
	status := func() (string, error) {
		err := reconciler.Client.Get(ctx, client.ObjectKeyFromObject(template), template)
		s := template.Status
		return fmt.Sprintf("%s %s %s/%s", s.Capacity.Cpu(), s.Capacity.Memory(), s.NodeInfo.OperatingSystem, s.NodeInfo.Architecture), err
	}
	expectNothingToDo := func() {
		GinkgoHelper()
		key, version, calls := client.ObjectKeyFromObject(template), template.ResourceVersion, sim.Count()
		Expect(reconciler.Reconcile(ctx, ctrl.Request{NamespacedName: key})).To(BeZero())
		Expect(kube.Get(ctx, key, template)).To(Succeed())
		Expect(template.ResourceVersion).To(Equal(version))
		Expect(sim.Count()).To(Equal(calls))
	}
	warnings := func() ([]corev1.Event, error) {
		events := &corev1.EventList{}
		err := kube.List(ctx, events, client.InNamespace(template.Namespace), client.MatchingFields{"type": corev1.EventTypeWarning})
		return events.Items, err
	}
	const large = "4 8Gi linux/amd64"

	It("gets its status, and then costs no write and no call", func() {
		create(cluster, infrastructure, template)
		Eventually(status).Should(Equal(large))
		expectNothingToDo()
	})

	It("is left alone without a cluster, and follows an owner reference", func() {
		template.Labels = nil
		create(cluster, infrastructure, template)
		expectNothingToDo()
		Expect(controllerutil.SetOwnerReference(cluster, template, kube.Scheme())).To(Succeed())
		Expect(kube.Update(ctx, template)).To(Succeed())
		Eventually(status).Should(Equal(large))
	})

	It("waits for a CloudStackCluster that comes later", func() {
		create(template, cluster)
		expectNothingToDo()
		create(infrastructure)
		Eventually(status).Should(Equal(large))
	})

	DescribeTable("waits while its cluster", func(set func(holding bool)) {
		set(true)
		create(cluster, infrastructure, template)
		expectNothingToDo()
		set(false)
		Expect(kube.Update(ctx, cluster)).To(Succeed())
		Eventually(status).Should(Equal(large))
	},
		Entry("is paused", func(holding bool) { cluster.Spec.Paused = &holding }),
		Entry("is another manager's", func(holding bool) {
			cluster.Labels[clusterv1.WatchLabel] = map[bool]string{true: "theirs", false: watchFilter}[holding]
		}),
	)

	It("takes a custom offering's size from its details, and keeps a resource that the user added", func() {
		spec.Offering.Name, spec.Details = simulator.CustomOffering, map[string]string{"cpuNumber": "3", "cpuSpeed": "1000", "memory": "1536"}
		create(template)
		template.Status.Capacity = corev1.ResourceList{"example.com/gpu": resource.MustParse("1")}
		Expect(kube.Status().Update(ctx, template)).To(Succeed())
		create(cluster, infrastructure)
		Eventually(status).Should(Equal("3 1536Mi linux/amd64"))
		Expect(template.Status.Capacity).To(HaveKey(BeEquivalentTo("example.com/gpu")))
	})

	DescribeTable("reads the image in the right failure domain", func(pinned, want string, zones map[string]string) {
		for zone, arch := range zones {
			sim.AddTemplate(simulator.Template{Name: "mine", Zones: []string{zone}, Arch: arch, Owner: simulator.Owner{Account: simulator.UserAccount}})
		}
		spec.Template.Name, spec.FailureDomainName = "mine", pinned
		create(cluster, infrastructure, template)
		Eventually(status).Should(Equal(want))
	},
		Entry("the first that has it", "", "4 8Gi linux/arm64", map[string]string{simulator.ZoneB: "aarch64"}),
		Entry("the one that it names", simulator.ZoneB, "4 8Gi linux/arm64", map[string]string{simulator.ZoneA: "x86_64", simulator.ZoneB: "aarch64"}),
	)

	It("gets its capacity and a warning while the image is missing, and the rest when it appears", func() {
		spec.Template.Name = "late"
		create(cluster, infrastructure, template)
		Eventually(status).Should(Equal("4 8Gi /"))
		Eventually(warnings).Should(ContainElement(HaveField("Message", ContainSubstring(`template "late" was not found`))))
		sim.AddTemplate(simulator.Template{Name: "late", Owner: simulator.Owner{Account: simulator.UserAccount}})
		Eventually(status).Should(Equal(large))
	})

	It("gets no guess at the size of a custom offering", func() {
		spec.Offering.Name = simulator.CustomOffering
		create(cluster, infrastructure, template)
		Eventually(warnings).Should(ContainElement(HaveField("Message", ContainSubstring("details.cpuNumber"))))
		Expect(status()).To(Equal("0 0 /"))
	})
})

var _ = DescribeTable("An image's platform", func(image cloud.Template, want infrav1.NodeInfo) {
	Expect(nodeInfo(image)).To(Equal(want))
},
	Entry("before CloudStack 4.20", cloud.Template{OSType: "Other (64-bit)"}, infrav1.NodeInfo{OperatingSystem: "linux"}),
	Entry("on Windows", cloud.Template{Arch: "x86_64", OSType: "Windows Server 2022 (64-bit)"}, infrav1.NodeInfo{Architecture: "amd64", OperatingSystem: "windows"}),
)
