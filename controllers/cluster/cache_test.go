package cluster_test

import (
	"context"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
)

// readCache stands in for a manager's cache, and is never stale: it keeps the metadata of Secrets
// and the Clusters that it has read until they are written through it. One goroutine may use it.
type readCache struct {
	client.Client
	objects map[cacheKey]client.Object
}

type cacheKey struct {
	kind reflect.Type
	name client.ObjectKey
}

func (c *readCache) Get(ctx context.Context, name client.ObjectKey, object client.Object, options ...client.GetOption) error {
	switch object.(type) {
	case *metav1.PartialObjectMetadata, *clusterv1.Cluster:
	default:
		return c.Client.Get(ctx, name, object, options...)
	}
	key := cacheKey{reflect.TypeOf(object), name}
	if known := c.objects[key]; known != nil {
		reflect.ValueOf(object).Elem().Set(reflect.ValueOf(known.DeepCopyObject()).Elem())
		return nil
	}
	err := c.Client.Get(ctx, name, object, options...)
	if err == nil {
		c.objects[key] = object.DeepCopyObject().(client.Object)
	}
	return err
}

func (c *readCache) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	if _, uncached := object.(*infrav1.CloudStackCluster); !uncached {
		clear(c.objects)
	}
	return c.Client.Patch(ctx, object, patch, options...)
}

func (c *readCache) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	clear(c.objects)
	return c.Client.Delete(ctx, object, options...)
}
