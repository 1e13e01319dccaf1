package standin_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/standin"
)

func TestCollectGarbage(t *testing.T) {
	g := NewWithT(t)
	owner := func(name string, uid types.UID) metav1.OwnerReference {
		return metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: name, UID: uid}
	}
	secret := func(name string, owners ...metav1.OwnerReference) client.Object {
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: name, UID: types.UID(name), OwnerReferences: owners}}
	}
	c := fake.NewClientBuilder().WithObjects(
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "alive", UID: "1"}},
		secret("unowned"),
		secret("one-owner-left", owner("gone", "2"), owner("alive", "1")),
		secret("owner-gone", owner("gone", "2")),
		secret("owner-recreated", owner("alive", "0")),
	).Build()

	g.Expect(standin.CollectGarbage(t.Context(), c, []schema.GroupVersionKind{corev1.SchemeGroupVersion.WithKind("Secret")})).To(Succeed())
	var left corev1.SecretList
	g.Expect(c.List(t.Context(), &left)).To(Succeed())
	g.Expect(left.Items).To(ConsistOf(HaveField("Name", "unowned"), HaveField("Name", "one-owner-left")))
}

func TestAggregateRoles(t *testing.T) {
	g := NewWithT(t)
	labels := map[string]string{"aggregate": "true"}
	whole := &rbacv1.ClusterRole{
		ObjectMeta:      metav1.ObjectMeta{Name: "whole"},
		AggregationRule: &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: labels}}},
	}
	part := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "part", Labels: labels}, Rules: []rbacv1.PolicyRule{{Verbs: []string{"get"}}}}
	other := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "other"}, Rules: []rbacv1.PolicyRule{{Verbs: []string{"delete"}}}}
	c := fake.NewClientBuilder().WithObjects(whole, part, other).Build()

	g.Expect(standin.AggregateRoles(t.Context(), c)).To(Succeed())
	g.Expect(c.Get(t.Context(), client.ObjectKeyFromObject(whole), whole)).To(Succeed())
	g.Expect(whole.Rules).To(Equal(part.Rules))
}
