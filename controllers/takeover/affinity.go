package takeover

import (
	"context"
	"errors"
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/provision"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
)

// ReleaseAffinityGroup deletes a group that CAPC managed, unless a VM is still in it.
// CloudStack would delete it even so.
func ReleaseAffinityGroup(ctx context.Context, session *provision.Session, id string) error {
	session, err := session.Begin(ctx, "affinity group "+id)
	if err != nil {
		return err
	}
	group, err := session.Cloud.AffinityGroup(ctx, cloud.Ref{ID: id})
	if errors.Is(err, cloud.ErrNotFound) {
		return session.Observe(id, false)
	}
	if err != nil {
		return fmt.Errorf("reading affinity group %s: %w", id, err)
	}
	if len(group.InstanceIDs) > 0 {
		members, err := session.Cloud.InstancesByID(ctx, group.InstanceIDs)
		if err != nil {
			return fmt.Errorf("reading the VMs of affinity group %q: %w", group.Name, err)
		}
		// Destroyed VMs may be hidden, but so are live ones in a listing that comes back empty.
		if err := session.Observe("members of "+id, len(members) > 0); err != nil {
			return err
		}
		for _, member := range members {
			if member.State != cloud.StateDestroyed && member.State != cloud.StateExpunging {
				ctrl.LoggerFrom(ctx).Info("Keeping an affinity group that has a VM in it", "group", group.Name, "vm", member.Name)
				return nil
			}
		}
	}
	session.ExpectGone(id)
	job, err := session.Cloud.DeleteAffinityGroup(ctx, id)
	return session.Track(job, err, provision.Removing(fmt.Sprintf("affinity group %q", group.Name)))
}
