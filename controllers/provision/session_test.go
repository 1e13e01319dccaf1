package provision_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/golang/mock/gomock"
	. "github.com/onsi/gomega"
	clocktesting "k8s.io/utils/clock/testing"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/holdings"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/provision"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/mocks"
)

type fixture struct {
	*WithT
	*provision.Session
	client  *mocks.MockClient
	clock   *clocktesting.FakeClock
	saveErr error
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{WithT: NewWithT(t), client: mocks.NewMockClient(gomock.NewController(t)), clock: clocktesting.NewFakeClock(time.Now())}
	session := &provision.Session{
		Cloud: f.client, Jobs: &provision.Jobs{}, Clock: f.clock,
		Record: &holdings.Record{ClusterID: "us", CAPC: &holdings.Inheritance{UID: "old"}},
		Save:   func(context.Context) error { return f.saveErr },
	}
	var err error
	f.Session, err = session.Begin(t.Context(), "step")
	f.Expect(err).NotTo(HaveOccurred())
	return f
}

func TestCreateWaitsOutACallInDoubt(t *testing.T) {
	f, claim, calls := newFixture(t), &holdings.Claim{}, 0
	create := func(result error) error {
		return f.Create(t.Context(), claim, "a thing", func() (string, cloud.JobID, error) {
			calls++
			return "id", "", result
		})
	}

	f.saveErr = errors.New("the API server is down")
	f.Expect(create(nil)).To(MatchError(f.saveErr))
	f.Expect(calls).To(BeZero(), "no call may go out without a saved intent")
	f.saveErr = nil

	f.Expect(create(cloud.ErrQuota)).To(MatchError(cloud.ErrQuota))
	f.Expect(claim.Held()).To(BeFalse())

	lost := create(errors.Join(cloud.ErrUnreachable, cloud.ErrOutcomeUnknown))
	f.clock.Step(50 * time.Second)
	f.Expect(create(nil)).To(And(MatchError(provision.ErrPending), MatchError(lost.Error())))
	f.Expect(calls).To(Equal(2))

	f.clock.Step(11 * time.Second)
	f.Expect(create(nil)).To(MatchError(provision.ErrPending))
	f.Expect(*claim).To(Equal(holdings.Claim{ID: "id", Unmarked: true}))
}

func TestBeginFollowsJobs(t *testing.T) {
	f := newFixture(t)
	begin := func(step string) error {
		_, err := f.Begin(t.Context(), step)
		return err
	}
	answer := func(job cloud.Job, err error) error {
		f.client.EXPECT().Job(gomock.Any(), cloud.JobID("job")).Return(job, err)
		return begin("step")
	}

	f.Expect(f.Track("job", nil, provision.Doing("working"))).To(Equal(provision.ErrPending))
	f.Expect(begin("another step")).To(Succeed())
	f.Expect(answer(cloud.Job{}, nil)).To(Equal(provision.ErrPending))
	f.Expect(answer(cloud.Job{}, cloud.ErrUnreachable)).To(MatchError(cloud.ErrUnreachable))
	f.Expect(answer(cloud.Job{Done: true, Err: cloud.ErrCapacity}, nil)).To(MatchError("working: no capacity"))
	f.Expect(begin("step")).To(Succeed(), "a failure is given once, so that the step is retried")

	retry := f.Track("job", nil, provision.Removing("a thing"))
	f.Expect(retry).To(MatchError(provision.ErrPending))
	f.Expect(provision.Reason(retry)).To(Equal(infrav1.InsufficientCapacityReason))
	f.Expect(answer(cloud.Job{Done: true, Err: cloud.ErrNotFound}, nil)).To(Succeed())

	f.Expect(f.Track("job", nil, provision.Doing("working"))).To(Equal(provision.ErrPending))
	f.Expect(answer(cloud.Job{}, cloud.ErrNotFound)).To(Succeed(), "the server has forgotten the job")
}

func TestLeave(t *testing.T) {
	const created, ours, old, theirs = "created_by_CAPC", "CAPC_cluster_us", "CAPC_cluster_old", "CAPC_cluster_them"
	for name, test := range map[string]struct {
		tags            []string
		unmarked, last  bool
		untags          []string
		leavesCreatedBy bool
	}{
		"a user's":                    {},
		"a user's that CAPC tagged":   {tags: []string{old}, untags: []string{old}},
		"ours alone":                  {tags: []string{created, ours, old}, last: true},
		"ours, not yet tagged":        {unmarked: true, last: true},
		"left by all":                 {tags: []string{created}, last: true},
		"shared":                      {tags: []string{created, ours, old, theirs}, untags: []string{old, ours}},
		"theirs alone":                {tags: []string{created, theirs}},
		"shared before we had tagged": {tags: []string{theirs}, unmarked: true, leavesCreatedBy: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			resource := provision.Tagged{Type: cloud.ResourceNetwork, ID: "id", Tags: map[string]string{"team": "web"}}
			for _, key := range test.tags {
				resource.Tags[key] = "1"
			}
			if test.untags != nil {
				f.client.EXPECT().Untag(gomock.Any(), cloud.ResourceNetwork, "id", test.untags)
			}
			if test.leavesCreatedBy {
				f.client.EXPECT().Tag(gomock.Any(), cloud.ResourceNetwork, []string{"id"}, map[string]string{created: "1"})
			}
			last, err := f.Leave(t.Context(), resource, &holdings.Claim{ID: "id", Unmarked: test.unmarked})
			f.Expect(last).To(Equal(test.last))
			f.Expect(errors.Is(err, provision.ErrPending)).To(Equal(test.untags != nil || test.leavesCreatedBy))
			f.Expect(provision.Failed(err)).To(BeFalse())
		})
	}
}
