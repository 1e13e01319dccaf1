package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/cks"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/holdings"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/provision"
)

// kubernetesPatience is how long teardown tries to delete the entry, which is only for display.
const kubernetesPatience = 5 * time.Minute

// reconcileKubernetesService has a schedule of its own, since it follows workers too and its
// failures concern nothing else. It reports whether that schedule is in use.
func (r *Reconciler) reconcileKubernetesService(ctx context.Context, s *scope) bool {
	wanted := ptr.Deref(s.cluster.Spec.SyncWithACS, false)
	switch {
	case wanted && !r.SyncKubernetesService:
		report(s.cluster, infrav1.KubernetesServiceSyncedCondition, provision.Block(infrav1.ClusterSyncDisabledReason,
			"syncWithACS is set, but the manager runs without --enable-cloudstack-cks-sync"))
		return false
	case !wanted && s.record.Kubernetes == nil:
		conditions.Delete(s.cluster, infrav1.KubernetesServiceSyncedCondition)
		return false
	}

	everyVM := members(s.machines, func(machine) bool { return true })
	inputs := fmt.Sprint(r.accessInputs(ctx, s), s.record.Published, everyVM)
	s.memory.kubernetes.run(ctx, r.Clock, inputs, func(jobs *provision.Jobs) (time.Duration, error) {
		var err error
		if p := (pass{r, s, jobs}); wanted {
			err = p.syncKubernetesService(ctx)
			report(s.cluster, infrav1.KubernetesServiceSyncedCondition, err)
		} else {
			err = p.releaseKubernetesService(ctx)
			reportProblem(s.cluster, infrav1.KubernetesServiceSyncedCondition, err)
		}
		s.cluster.Status.CloudStackClusterID = ptr.Deref(s.record.Kubernetes, holdings.Kubernetes{}).ID
		return sharedPeriod, err
	})
	return true
}

func (p pass) syncKubernetesService(ctx context.Context) error {
	var sites []*holdings.Site
	for _, site := range p.record.Sites {
		if p.record.Kubernetes == nil || site.Access == p.record.Kubernetes.Access {
			sites = append(sites, site)
		}
	}
	if len(sites) == 0 && p.record.Kubernetes != nil {
		// The entry's account has left the cluster, so the entry moves to another.
		return provision.Combine(p.releaseKubernetesService(ctx), provision.ErrPending)
	}
	i := slices.IndexFunc(sites, func(site *holdings.Site) bool { return site.Ready })
	if i < 0 {
		return provision.Block(infrav1.ClusterWaitingForNetworkReason, "no failure domain is ready")
	}
	home := sites[i]
	session, err := p.connectSite(ctx, home)
	if err != nil {
		return err
	}
	if p.record.Kubernetes == nil {
		p.record.Kubernetes = &holdings.Kubernetes{Access: home.Access}
	}
	p.record.Kubernetes.Name = fmt.Sprintf("%.100s - %.100s - %s", p.clusterName, p.cluster.Name, p.record.ClusterID)
	// An entry can list only the VMs of its own account.
	return cks.Sync(ctx, session, home.ZoneID, members(p.machines, func(m machine) bool {
		return slices.ContainsFunc(p.record.Sites, func(site *holdings.Site) bool {
			sameOwner := site.AccountID == home.AccountID && site.ProjectID == home.ProjectID
			return sameOwner && m.on(site) && slices.Contains(site.Domains, m.domain)
		})
	}))
}

func (p pass) releaseKubernetesService(ctx context.Context) error {
	if entry := p.record.Kubernetes; entry != nil && entry.Held() {
		session, err := p.connect(ctx, entry.Access)
		if err != nil {
			return err
		}
		if err := cks.Release(ctx, session); err != nil {
			return err
		}
	}
	p.record.Kubernetes = nil
	return nil
}

// dropKubernetesService gives up on an entry that cannot be deleted, rather than hold the cluster.
func (p pass) dropKubernetesService(ctx context.Context) error {
	err := p.releaseKubernetesService(ctx)
	if !provision.Failed(err) {
		return err
	}
	if p.memory.kubernetesFailingSince.IsZero() {
		p.memory.kubernetesFailingSince = p.Clock.Now()
	}
	if p.Clock.Since(p.memory.kubernetesFailingSince) < kubernetesPatience {
		return err
	}
	ctrl.LoggerFrom(ctx).Error(err, "Leaving the cluster's entry in CloudStack's Kubernetes service", "id", p.record.Kubernetes.ID)
	return nil
}
