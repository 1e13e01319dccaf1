// Package standin does the little that the sandbox needs of kube-controller-manager, where that program is missing.
package standin

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// AggregateRoles fills in the aggregated ClusterRoles that exist now, from the plain roles that they select.
func AggregateRoles(ctx context.Context, c client.Client) error {
	var roles rbacv1.ClusterRoleList
	if err := c.List(ctx, &roles); err != nil {
		return err
	}
	for _, role := range roles.Items {
		if role.AggregationRule == nil {
			continue
		}
		for _, labelSelector := range role.AggregationRule.ClusterRoleSelectors {
			selector, err := metav1.LabelSelectorAsSelector(&labelSelector)
			if err != nil {
				return err
			}
			for _, part := range roles.Items {
				if selector.Matches(labels.Set(part.Labels)) {
					role.Rules = append(role.Rules, part.Rules...)
				}
			}
		}
		if err := c.Update(ctx, &role); err != nil {
			return err
		}
	}
	return nil
}
