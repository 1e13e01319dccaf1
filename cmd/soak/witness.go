package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/guest"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

// request is one call for a Machine's replacement.
type request struct {
	machine string
	at      time.Time
}

// record is what would be lost by the end of the run. Its maps are by the name of the Machine.
type record struct {
	// requests says of each whether the Machine had a nodeRef when it was made.
	requests map[request]bool
	// joined is when the guest was first seen to have registered its Node.
	joined map[string]time.Time
	// destroyed is when the storm destroyed the VM.
	destroyed map[string]time.Time
	// messages has every condition message that any object ever had.
	messages sets.Set[string]
}

// witness watches, since polling would miss a request that was withdrawn or a message that came and went.
type witness struct {
	cache  cache.Cache
	guests *guest.Fleet

	mu   sync.Mutex
	seen record
}

func newWitness(guests *guest.Fleet) *witness {
	return &witness{guests: guests, seen: record{
		requests: map[request]bool{}, joined: map[string]time.Time{}, destroyed: map[string]time.Time{}, messages: sets.New[string](),
	}}
}

// start watches until the context ends.
func (w *witness) start(ctx context.Context, config *rest.Config) (err error) {
	if w.cache, err = cache.New(config, cache.Options{Scheme: sandbox.Scheme, DefaultNamespaces: map[string]cache.Config{namespace: {}}}); err != nil {
		return err
	}
	handler := toolscache.ResourceEventHandlerFuncs{AddFunc: w.noteObject, UpdateFunc: func(_, object any) { w.noteObject(object) }}
	for _, kind := range []client.Object{&clusterv1.Cluster{}, &clusterv1.Machine{}, &infrav1.CloudStackCluster{}, &infrav1.CloudStackMachine{}} {
		informer, err := w.cache.GetInformer(ctx, kind)
		if err != nil {
			return err
		}
		if _, err := informer.AddEventHandler(handler); err != nil {
			return err
		}
	}
	// Start fails only if it is called twice.
	go func() { _ = w.cache.Start(ctx) }()
	go wait.UntilWithContext(ctx, w.noteJoins, 200*time.Millisecond)
	if !w.cache.WaitForCacheSync(ctx) {
		return fmt.Errorf("watching the API server: %w", ctx.Err())
	}
	return nil
}

func (w *witness) noteObject(object any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, condition := range object.(conditions.Getter).GetConditions() {
		w.seen.messages.Insert(condition.Message)
	}
	machine, ok := object.(*clusterv1.Machine)
	if !ok || !conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition) {
		return
	}
	r := request{machine.Name, conditions.GetLastTransitionTime(machine, clusterv1.MachineOwnerRemediatedCondition).UTC()}
	if _, known := w.seen.requests[r]; !known {
		w.seen.requests[r] = machine.Status.NodeRef.IsDefined()
	}
}

func (w *witness) noteJoins(context.Context) {
	guests := w.guests.All()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, g := range guests {
		if g.Node != "" && w.seen.joined[g.VM.DisplayName].IsZero() {
			w.seen.joined[g.VM.DisplayName] = time.Now()
		}
	}
}

func (w *witness) noteDestroyed(vmID string) {
	g, _ := w.guests.Find(vmID)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen.destroyed[g.VM.DisplayName] = time.Now()
}

func (w *witness) record() record {
	w.mu.Lock()
	defer w.mu.Unlock()
	return record{maps.Clone(w.seen.requests), maps.Clone(w.seen.joined), maps.Clone(w.seen.destroyed), w.seen.messages.Clone()}
}

// callLog gives a line for each call. Code 0 is a dropped connection.
func callLog(calls []simulator.Call) (text []byte) {
	for _, call := range calls {
		params := maps.Clone(call.Params)
		delete(params, "userdata")
		text = fmt.Appendf(text, "%s %s code=%d accepted=%t created=%q error=%q %v\n",
			call.Time.Format("15:04:05.000"), call.Command, call.Code, call.Accepted, call.CreatedID, call.Error, params)
	}
	return text
}

// objects is what the API server holds now.
type objects struct {
	clusters      clusterv1.ClusterList
	machines      clusterv1.MachineList
	infraClusters infrav1.CloudStackClusterList
	infraMachines infrav1.CloudStackMachineList
	secrets       corev1.SecretList
}

func (w *witness) objects(ctx context.Context) (now objects, err error) {
	for _, list := range []client.ObjectList{&now.clusters, &now.machines, &now.infraClusters, &now.infraMachines, &now.secrets} {
		err = errors.Join(err, w.cache.List(ctx, list))
	}
	return now, err
}
