package standin

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// OwnedKinds returns the kinds that have owners in a management cluster: Secrets, ConfigMaps and the CRDs' stored versions.
func OwnedKinds(ctx context.Context, c client.Client) ([]schema.GroupVersionKind, error) {
	var crds apiextensionsv1.CustomResourceDefinitionList
	if err := c.List(ctx, &crds); err != nil {
		return nil, err
	}
	kinds := []schema.GroupVersionKind{corev1.SchemeGroupVersion.WithKind("Secret"), corev1.SchemeGroupVersion.WithKind("ConfigMap")}
	for _, crd := range crds.Items {
		for _, version := range crd.Spec.Versions {
			if version.Storage {
				kinds = append(kinds, schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind})
			}
		}
	}
	return kinds, nil
}

// CollectGarbage deletes the objects whose owners are all gone. It knows neither foreground nor orphaning deletion.
func CollectGarbage(ctx context.Context, c client.Client, kinds []schema.GroupVersionKind) error {
	var objects []metav1.PartialObjectMetadata
	listed := map[types.UID]bool{}
	for _, kind := range kinds {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind)
		if err := c.List(ctx, &list); err != nil {
			return err
		}
		for _, object := range list.Items {
			object.SetGroupVersionKind(kind)
			objects, listed[object.UID] = append(objects, object), true
		}
	}

	var errs []error
	for _, object := range objects {
		alive := func(owner metav1.OwnerReference) bool {
			return listed[owner.UID] || !confirmedGone(ctx, c, object.Namespace, owner)
		}
		if len(object.OwnerReferences) > 0 && object.DeletionTimestamp.IsZero() && !slices.ContainsFunc(object.OwnerReferences, alive) {
			errs = append(errs, client.IgnoreNotFound(c.Delete(ctx, &object, client.Preconditions{ResourceVersion: &object.ResourceVersion})))
		}
	}
	return errors.Join(errs...)
}

// confirmedGone asks again, since an owner may be newer than the list of its kind.
func confirmedGone(ctx context.Context, c client.Client, namespace string, owner metav1.OwnerReference) bool {
	found := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: owner.APIVersion, Kind: owner.Kind}}
	err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: owner.Name}, found)
	return apierrors.IsNotFound(err) || err == nil && found.UID != owner.UID
}
