package main

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/guest"
)

// clusterAPI applies the default template, and leaves the rest to real Cluster API and the sandbox's guests.
type clusterAPI struct {
	plane *sandbox.Plane
	cloud *sandbox.Cloud
}

func render(name string, workers int) (sandbox.Manifest, error) {
	variables, err := sandbox.ClusterVariables(namespace, name, workers)
	if err != nil {
		return nil, err
	}
	return sandbox.RenderFlavor("", variables)
}

func (d clusterAPI) create(ctx context.Context, name string, workers int) error {
	manifest, err := render(name, workers)
	if err != nil {
		return err
	}
	return d.plane.Create(ctx, manifest...)
}

func (d clusterAPI) strand(ctx context.Context, cluster string, workers int) error {
	d.cloud.Guests.Inject(guest.Fault{Times: workers, Effect: guest.NeverJoin()})
	deployment := &clusterv1.MachineDeployment{}
	if err := d.plane.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: cluster + "-md-0"}, deployment); err != nil {
		return err
	}
	patch := client.MergeFrom(deployment.DeepCopy())
	*deployment.Spec.Replicas += int32(workers) + 1
	return d.plane.Client.Patch(ctx, deployment, patch)
}
