package machine

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/golang/mock/gomock"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	clocktesting "k8s.io/utils/clock/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/poller"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/mocks"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/remediation"
)

var (
	epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	anyOf = gomock.Any()
)

func intentRecord() *infrav1.InstanceRecord {
	return &infrav1.InstanceRecord{
		ClusterID: "cluster", Name: "worker", DisplayName: "owner", ZoneID: "zone", NetworkID: "network", IntentAt: epoch, Namesakes: []string{"namesake"},
	}
}

func recordedVM(id string) cloud.Instance {
	return cloud.Instance{ID: id, Name: "worker", DisplayName: "owner", ZoneID: "zone", State: cloud.StateRunning, NICs: []cloud.NIC{{NetworkID: "network"}}}
}

// mocked is one machine with an intent to deploy, and a CloudStack that fails the test on any call it does not expect.
type mocked struct {
	*WithT
	ctx    context.Context
	r      *Reconciler
	s      *scope
	cloud  *mocks.MockClient
	clock  *clocktesting.FakeClock
	events chan string
}

func (m *mocked) Connect(context.Context, string, infrav1.Access) (cloud.Client, error) {
	return m.cloud, nil
}
func (*mocked) Protect(context.Context, string, infrav1.Access) error { return nil }

func newMocked(t *testing.T, instanceID string) *mocked {
	t.Helper()
	recorder := events.NewFakeRecorder(10)
	m := &mocked{WithT: NewWithT(t), ctx: t.Context(), cloud: mocks.NewMockClient(gomock.NewController(t)), clock: clocktesting.NewFakeClock(epoch), events: recorder.Events}
	m.cloud.EXPECT().Identity().AnyTimes()
	csm := &infrav1.CloudStackMachine{ObjectMeta: metav1.ObjectMeta{Name: "worker"}, Spec: infrav1.CloudStackMachineSpec{InstanceID: instanceID}}
	m.Expect(csm.SetInstanceRecord(intentRecord())).To(Succeed())
	c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(csm).WithStatusSubresource(csm).Build()
	m.r = &Reconciler{Options: Options{DeployGrace: time.Minute}, Client: c, APIReader: c, Credentials: m, Recorder: recorder, Clock: m.clock}
	m.r.start(m.ctx, func(types.NamespacedName, int) {})
	m.after(0)
	return m
}

func (m *mocked) stored() *infrav1.CloudStackMachine {
	csm := &infrav1.CloudStackMachine{}
	m.Expect(m.r.Client.Get(m.ctx, client.ObjectKey{Name: "worker"}, csm)).To(Succeed())
	return csm
}

// after begins another reconcile when some time has passed.
func (m *mocked) after(d time.Duration) *scope {
	m.clock.Step(d)
	csm := m.stored()
	var err error
	m.s, err = m.r.load(m.ctx, csm, m.r.memories.of(csm))
	m.Expect(err).NotTo(HaveOccurred())
	return m.s
}

func (m *mocked) plan() *plan {
	return &plan{client: m.cloud, deployment: cloud.Deployment{Name: "worker"}}
}

func TestAnUnansweredDeployIsGivenUpOnlyAfterTwoEmptyListingsPastItsGrace(t *testing.T) {
	t.Parallel()
	m := newMocked(t, "")
	for _, step := range []struct {
		after  time.Duration
		err    error
		absent bool
	}{{0, nil, false}, {59 * time.Second, nil, false}, {time.Second, nil, false}, {time.Hour, cloud.ErrUnreachable, false}, {time.Second, nil, true}} {
		m.cloud.EXPECT().InstancesByName(anyOf, "worker").Return(nil, step.err)
		absent, err := m.r.recoverInstance(m.ctx, m.after(step.after))
		m.Expect(errors.Is(err, step.err)).To(BeTrue())
		m.Expect(absent).To(Equal(step.absent))
		m.Expect(m.s.wakeAt.IsZero()).To(Equal(absent || err != nil))
	}
}

func TestMissesOfAnEarlierCallDoNotCutALaterOnesGrace(t *testing.T) {
	t.Parallel()
	m := newMocked(t, "")
	m.cloud.EXPECT().InstancesByName(anyOf, "worker").Times(3)
	m.Expect(m.r.recoverInstance(m.ctx, m.after(time.Hour))).To(BeFalse())
	m.Expect(m.r.recoverInstance(m.ctx, m.after(time.Second))).To(BeTrue())

	m.after(time.Second).record.IntentAt = m.clock.Now().Add(-time.Second)
	m.Expect(m.r.recoverInstance(m.ctx, m.s)).To(BeFalse())
}

func TestADataDiskIsFoundAgainIfItsIDWasNotStored(t *testing.T) {
	t.Parallel()
	m := newMocked(t, "vm")
	m.cloud.EXPECT().Volumes(anyOf, "vm").Times(2).
		Return([]cloud.Volume{{ID: "root", Name: "ROOT-7", Root: true}, {ID: "disk", Name: "DATA-7", DiskOfferingID: "offering"}}, nil)
	for range 2 {
		s := m.after(time.Second)
		s.record.DiskOfferingID, s.record.RunningAt = "offering", epoch
		s.seekDataDisk(m.ctx, m.cloud)
		m.Expect(s.record.DataDiskID).To(Equal("disk"))
	}
}

func TestTwoVMsThatCouldBeOursAreBothLeftAlone(t *testing.T) {
	t.Parallel()
	m := newMocked(t, "")
	m.cloud.EXPECT().InstancesByName(anyOf, "worker").Return([]cloud.Instance{recordedVM("two"), recordedVM("namesake"), recordedVM("one")}, nil)
	m.Expect(m.r.reconcileDelete(m.ctx, m.s)).To(And(MatchError(cloud.ErrAmbiguous), MatchError(ContainSubstring("one and two"))))
	m.Expect(m.s.instanceID()).To(BeEmpty())
}

func TestAStaleReadDeploysNothing(t *testing.T) {
	t.Parallel()
	m := newMocked(t, "")
	stale := m.after(time.Second)
	m.Expect(m.r.Client.Update(m.ctx, m.stored())).To(Succeed())
	m.Expect(m.r.deploy(m.ctx, stale, m.plan())).To(Satisfy(apierrors.IsConflict))
}

func TestTheVMsIDIsStoredWhateverChangedDuringTheCall(t *testing.T) {
	t.Parallel()
	m := newMocked(t, "")
	m.cloud.EXPECT().Deploy(anyOf, anyOf).DoAndReturn(func(context.Context, cloud.Deployment) (string, cloud.JobID, error) {
		csm := m.stored()
		m.Expect(csm.InstanceRecord()).To(HaveField("IntentAt", epoch.Add(time.Second)))
		csm.Annotations["theirs"] = "kept"
		return "vm", "job", m.r.Client.Update(m.ctx, csm)
	})
	m.Expect(m.r.deploy(m.ctx, m.after(time.Second), m.plan())).To(Succeed())
	m.Expect(m.stored()).To(And(HaveField("Spec.ProviderID", "cloudstack:///vm"), HaveField("Annotations", HaveKey("theirs"))))
}

func TestANameNewlyTakenKeepsTheIntentOfAnEarlierCall(t *testing.T) {
	t.Parallel()
	m := newMocked(t, "")
	m.s.record.Namesakes = nil
	m.cloud.EXPECT().Deploy(anyOf, anyOf).Return("", cloud.JobID(""), cloud.ErrConflict)
	m.Expect(m.r.deploy(m.ctx, m.s, m.plan())).To(MatchError(cloud.ErrConflict))

	m.cloud.EXPECT().InstancesByName(anyOf, "worker").Return([]cloud.Instance{recordedVM("late")}, nil)
	m.Expect(m.r.provision(m.ctx, m.after(time.Second))).To(Succeed())
	m.Expect(m.stored().Spec.InstanceID).To(Equal("late"))
}

func TestWhatADestroyJobProves(t *testing.T) {
	t.Parallel()
	running := poller.Sighting{ReadAt: epoch, State: cloud.StateRunning}
	absent, gone := poller.Sighting{ReadAt: epoch}, poller.Sighting{ReadAt: epoch, GoneAt: epoch}
	destroyed := poller.Sighting{ReadAt: epoch, State: cloud.StateDestroyed}
	failed := func(err error) cloud.Job { return cloud.Job{Done: true, Err: err} }
	for name, test := range map[string]struct {
		job       cloud.Job
		err       error
		seen      poller.Sighting
		earlier   int
		destroyed bool
	}{
		"it succeeded":                      {job: cloud.Job{Done: true}, seen: running, destroyed: true},
		"it is pending":                     {seen: gone},
		"it is forgotten":                   {err: cloud.ErrNotFound, seen: absent},
		"it cannot be read":                 {err: cloud.ErrUnreachable, seen: gone},
		"no such VM, and none is listed":    {job: failed(cloud.ErrNotFound), seen: absent, destroyed: true},
		"no such VM, but one is listed":     {job: failed(cloud.ErrNotFound), seen: running},
		"it failed, after one empty list":   {job: failed(cloud.ErrServer), seen: absent},
		"it failed, after a long absence":   {job: failed(cloud.ErrServer), seen: gone},
		"it failed, the VM is Destroyed":    {job: failed(cloud.ErrServer), seen: destroyed},
		"all failed, after one empty list":  {job: failed(cloud.ErrServer), earlier: expungeAttempts - 1, seen: absent},
		"all failed, after a long absence":  {job: failed(cloud.ErrServer), earlier: expungeAttempts - 1, seen: gone, destroyed: true},
		"all failed, the VM is Destroyed":   {job: failed(cloud.ErrServer), earlier: expungeAttempts - 1, seen: destroyed, destroyed: true},
		"the unlisted VM is someone else's": {job: failed(cloud.ErrForbidden), seen: gone},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMocked(t, "vm")
			m.s.memory.destroyJob, m.s.memory.failedExpunges = "job", test.earlier
			m.cloud.EXPECT().Job(anyOf, cloud.JobID("job")).Return(test.job, test.err)
			err := m.r.checkDestroyJob(m.ctx, m.s, m.cloud, test.seen)
			m.Expect(m.s.memory.destroyed).To(Equal(test.destroyed))
			m.Expect(err != nil || !m.s.wakeAt.IsZero()).To(Equal(!test.destroyed), "it is looked at again")
		})
	}
}

func TestADataDiskThatSomeoneTookIsKept(t *testing.T) {
	t.Parallel()
	m := newMocked(t, "vm")
	m.s.csm.Spec.DiskOffering.Name, m.s.record.DataDiskID = "offering", "disk"
	m.cloud.EXPECT().Volume(anyOf, "disk").Return(cloud.Volume{ID: "disk", InstanceID: "other"}, nil)
	m.Expect(m.r.deleteDataDisk(m.ctx, m.s, m.cloud)).To(Succeed())
	m.Expect(m.events).To(Receive(ContainSubstring("attached to VM other")))

	m.cloud.EXPECT().Volumes(anyOf, "vm").Return([]cloud.Volume{{ID: "root", Root: true}}, nil)
	m.cloud.EXPECT().InstancesByID(anyOf, []string{"vm"}).Return([]cloud.Instance{recordedVM("vm")}, nil)
	// The poller's last listing was empty, which must not pass for a VM destroyed by hand.
	m.Expect(m.r.disksToDestroy(m.ctx, m.s, m.cloud, false)).To(BeEmpty())
	m.Expect(m.events).To(Receive(ContainSubstring("someone detached it")))
	m.Expect(m.r.deleteDataDisk(m.ctx, m.after(time.Second), m.cloud)).To(Succeed())
}

func TestAnUnrecordedDiskThatWasDetachedIsKept(t *testing.T) {
	t.Parallel()
	root, disk := cloud.Volume{ID: "root", Name: "ROOT-7", Root: true}, cloud.Volume{ID: "disk", Name: "DATA-7", DiskOfferingID: "offering"}
	for _, takenOver := range []bool{false, true} {
		m := newMocked(t, "vm")
		m.s.csm.Spec.DiskOffering.Name, m.s.record.DiskOfferingID, m.s.record.TakenOver = "offering", "offering", takenOver
		m.cloud.EXPECT().Volumes(anyOf, "vm").Return([]cloud.Volume{root}, nil)
		if !takenOver {
			m.cloud.EXPECT().VolumesByName(anyOf, disk.Name).Return([]cloud.Volume{disk}, nil)
			m.cloud.EXPECT().InstancesByID(anyOf, []string{"vm"}).Return([]cloud.Instance{recordedVM("vm")}, nil)
		}
		m.Expect(m.r.disksToDestroy(m.ctx, m.s, m.cloud, !takenOver)).To(BeEmpty())
		m.Expect(m.events).To(Receive(ContainSubstring("detached")))
		m.Expect(m.s.record.DataDiskID).To(BeEmpty())
	}
}

func TestAFailedVMWaitsOnlyBrieflyForItsJobToSayWhy(t *testing.T) {
	t.Parallel()
	m := newMocked(t, "vm")
	m.s.record.JobID = "job"
	m.s.see(poller.Sighting{ReadAt: epoch, State: cloud.StateError})
	m.cloud.EXPECT().Job(anyOf, cloud.JobID("job")).Return(cloud.Job{}, cloud.ErrUnreachable).Times(2)
	m.Expect(m.s.askDeployJob(m.ctx, m.cloud)).To(BeFalse())
	m.Expect(m.s.wakeAt).NotTo(BeZero())
	m.s.now = epoch.Add(jobErrorWait)
	m.Expect(m.s.askDeployJob(m.ctx, m.cloud)).To(BeTrue())
}

func TestAShortOutageIsNotReported(t *testing.T) {
	t.Parallel()
	m := newMocked(t, "vm")
	m.s.unanswered(cloud.ErrUnreachable, epoch)
	m.Expect(m.s.csm.Status.Conditions).To(BeEmpty())
	m.Expect(m.s.wakeAt).To(Equal(epoch.Add(outageGrace)))
	m.after(outageGrace).unanswered(cloud.ErrUnreachable, epoch)
	m.Expect(m.s.csm.Status.Conditions).To(ConsistOf(And(HaveField("Type", infrav1.InstanceObservedCondition), HaveField("Reason", infrav1.CloudStackUnreachableReason))))
}

func TestAFreshReadOfTheMachineOverridesTheVerdict(t *testing.T) {
	t.Parallel()
	annotate := func(key string) func(*clusterv1.Machine) {
		return func(m *clusterv1.Machine) { m.Annotations = map[string]string{key: "1h"} }
	}
	for name, change := range map[string]func(*clusterv1.Machine){
		"joined":      func(m *clusterv1.Machine) { m.Status.NodeRef.Name = "node" },
		"recreated":   func(m *clusterv1.Machine) { m.UID = "other" },
		"paused":      annotate(clusterv1.PausedAnnotation),
		"skipped":     annotate(clusterv1.MachineSkipRemediationAnnotation),
		"new timeout": annotate(infrav1.JoinTimeoutAnnotation),
	} {
		t.Run(name, func(t *testing.T) {
			m := newMocked(t, "vm")
			m.s.machine = &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: "owner"}}
			fresh := m.s.machine.DeepCopy()
			fresh.Status.Conditions = []metav1.Condition{
				{Type: healthy, Status: metav1.ConditionFalse}, {Type: remediated, Status: metav1.ConditionFalse, LastTransitionTime: metav1.NewTime(epoch)},
			}
			change(fresh)
			m.r.APIReader = fake.NewClientBuilder().WithScheme(scheme).WithObjects(fresh).Build()
			m.Expect(m.r.request(m.ctx, m.s, remediation.Verdict{})).To(MatchError(errSuperseded))
			m.Expect(m.r.deleteMachine(m.ctx, m.s)).To(MatchError(errSuperseded))
		})
	}
}

func TestSavingTheStatusDoesNotLetAStaleReadPassTheLock(t *testing.T) {
	t.Parallel()
	m := newMocked(t, "vm")
	m.Expect(m.r.Client.Update(m.ctx, m.stored())).To(Succeed())
	m.s.report(infrav1.DeletingReason, "")
	m.Expect(m.r.save(m.ctx, m.s)).To(Succeed())
	m.s.record.Destroying = true
	m.Expect(m.r.persist(m.ctx, m.s)).To(Satisfy(apierrors.IsConflict))
}
