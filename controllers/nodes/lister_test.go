package nodes_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/nodes"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/remediation"
)

var (
	up   = types.NamespacedName{Name: "up"}
	down = types.NamespacedName{Name: "down"}
	a, b = types.NamespacedName{Name: "a"}, types.NamespacedName{Name: "b"}
)

// rig is a Lister on the clock of a synctest bubble. A list takes a second; the cluster that is down fails after a minute.
type rig struct {
	*WithT
	*nodes.Lister
	lists atomic.Int32
	woken chan types.NamespacedName
}

func (r *rig) Nodes(_ context.Context, cluster types.NamespacedName) ([]remediation.Node, error) {
	r.lists.Add(1)
	if cluster == down {
		time.Sleep(time.Minute)
		return nil, errors.New("timeout")
	}
	time.Sleep(time.Second)
	return []remediation.Node{{Name: "node"}}, nil
}

func (r *rig) has(machine types.NamespacedName, notBefore time.Time) bool {
	_, ok := r.List(up, machine, notBefore)
	return ok
}

func run(t *testing.T, test func(*rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{WithT: NewWithT(t), woken: make(chan types.NamespacedName, 10)}
		r.Lister = nodes.NewLister(ctrl.LoggerInto(t.Context(), logr.Discard()), r, clock.RealClock{}, func(machine types.NamespacedName) { r.woken <- machine })
		test(r)
	})
}

func TestMachinesShareAListWhileItIsFresh(t *testing.T) {
	run(t, func(r *rig) {
		due := time.Now()
		r.Expect(r.has(a, due) || r.has(b, due)).To(BeFalse())
		r.Expect([]types.NamespacedName{<-r.woken, <-r.woken}).To(ConsistOf(a, b))
		list, _ := r.List(up, a, due)
		r.Expect(list).To(Equal(remediation.Nodes{BegunAt: due, Items: []remediation.Node{{Name: "node"}}}))
		r.Expect(r.has(b, due)).To(BeTrue())

		for lists, idle := range []time.Duration{3 * time.Second, time.Hour} {
			time.Sleep(idle)
			r.Expect(r.lists.Load()).To(BeEquivalentTo(lists+1), "nothing is listed unasked")
			r.Expect(r.has(a, due)).To(BeFalse(), "the list is stale")
			<-r.woken
			r.Expect(r.has(a, due)).To(BeTrue())
		}
	})
}

func TestAListBegunBeforeAMachineFellDueIsNotItsAnswer(t *testing.T) {
	run(t, func(r *rig) {
		r.has(a, time.Now())
		time.Sleep(time.Second / 2)
		due := time.Now()
		r.has(b, due)
		r.Expect([]types.NamespacedName{<-r.woken, <-r.woken}).To(ConsistOf(a, b))
		r.Expect(r.has(b, due)).To(BeFalse())
		r.Expect(<-r.woken).To(Equal(b))
		r.Expect(r.has(b, due)).To(BeTrue())
	})
}

func TestAnUnreachableClusterDelaysNoOther(t *testing.T) {
	run(t, func(r *rig) {
		due := time.Now()
		r.List(down, a, due)
		r.List(up, b, due)
		r.Expect([]types.NamespacedName{<-r.woken, <-r.woken}).To(Equal([]types.NamespacedName{b, a}))
		list, _ := r.List(down, a, due)
		r.Expect(list).To(Equal(remediation.Nodes{BegunAt: due, Failed: true}))
	})
}
