package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/failure"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
)

// plan is a machine's spec, resolved in one failure domain. Making it changes nothing.
type plan struct {
	domain     infrav1.FailureDomain
	client     cloud.Client
	deployment cloud.Deployment
	// strictGroups are the IDs of the affinity groups that must be deployed into one VM at a time.
	strictGroups []string
}

// firstPlan resolves the machine in the first domain where it can be, or gives the first's error.
func (r *Reconciler) firstPlan(ctx context.Context, s *scope, domains []string) (*plan, error) {
	var first error
	for _, name := range domains {
		domain, _ := s.infra.Spec.FailureDomain(name)
		p, err := r.plan(ctx, s, domain)
		if err == nil {
			r.roster.Seat(s.member(), name)
			return p, nil
		}
		if first == nil {
			first = fmt.Errorf("failure domain %s: %w", name, err)
		}
		if errors.Is(err, cloud.ErrThrottled) {
			break
		}
	}
	return nil, first
}

func (r *Reconciler) plan(ctx context.Context, s *scope, domain infrav1.FailureDomain) (*plan, error) {
	client, err := r.Credentials.Connect(ctx, s.key.Namespace, domain.Access)
	if err != nil {
		return nil, err
	}
	spec := s.csm.Spec
	p := &plan{domain: domain, client: client, deployment: cloud.Deployment{
		Name:        instanceName(s.csm.Name),
		DisplayName: s.machine.Name,
		KeyPair:     spec.SSHKey,
		Details:     spec.Details,
	}}
	zoneID, networkID, err := s.locate(ctx, client, domain)
	if err != nil {
		return nil, err
	}
	p.deployment.ZoneID = zoneID
	if err := p.resolveImage(ctx, spec); err != nil {
		return nil, err
	}
	if err := p.resolveDisk(ctx, spec.DiskOffering); err != nil {
		return nil, err
	}
	if err := p.resolveNICs(ctx, spec.Networks, networkID); err != nil {
		return nil, err
	}
	for _, id := range spec.AffinityGroupIDs {
		group, err := client.AffinityGroup(ctx, cloud.Ref{ID: id})
		if err != nil {
			return nil, fmt.Errorf("spec.affinityGroupIDs: %w", err)
		}
		p.join(group)
	}
	return p, nil
}

func (s *scope) locate(ctx context.Context, client cloud.Client, domain infrav1.FailureDomain) (zoneID, networkID string, err error) {
	if !s.externallyManaged() {
		status, _ := s.infra.Status.Domain(domain.Name)
		return status.ZoneID, status.NetworkID, nil
	}
	zone, err := client.Zone(ctx, cloud.Ref{ID: domain.Zone.ID, Name: domain.Zone.Name})
	if err != nil {
		return "", "", err
	}
	network, err := client.Network(ctx, zone.ID, cloud.Ref{ID: domain.Zone.Network.ID, Name: domain.Zone.Network.Name})
	return zone.ID, network.ID, err
}

func (p *plan) resolveImage(ctx context.Context, spec infrav1.CloudStackMachineSpec) error {
	offering, err := p.client.ServiceOffering(ctx, p.deployment.ZoneID, cloud.Ref(spec.Offering))
	if err != nil {
		return fmt.Errorf("spec.offering: %w", err)
	}
	template, err := p.client.Template(ctx, p.deployment.ZoneID, cloud.Ref(spec.Template))
	if err != nil {
		return fmt.Errorf("spec.template: %w", err)
	}
	p.deployment.ServiceOfferingID, p.deployment.TemplateID = offering.ID, template.ID
	return nil
}

func (p *plan) resolveDisk(ctx context.Context, disk infrav1.DiskOffering) error {
	if !disk.IsSet() {
		if disk.CustomSizeInGB > 0 {
			return failure.Invalid("spec.diskOffering has a customSizeInGB but no id or name")
		}
		return nil
	}
	offering, err := p.client.DiskOffering(ctx, p.deployment.ZoneID, cloud.Ref(disk.ResourceReference))
	switch {
	case err != nil:
		return fmt.Errorf("spec.diskOffering: %w", err)
	case offering.Custom && disk.CustomSizeInGB == 0:
		return failure.Invalid(fmt.Sprintf("disk offering %q is custom, so spec.diskOffering.customSizeInGB is needed", offering.Name))
	case !offering.Custom && disk.CustomSizeInGB != 0:
		// CloudStack would ignore the size in silence.
		return failure.Invalid(fmt.Sprintf("disk offering %q is fixed at %d GiB, so spec.diskOffering.customSizeInGB must be 0", offering.Name, offering.SizeGiB))
	}
	p.deployment.DiskOfferingID, p.deployment.DiskSizeGiB = offering.ID, disk.CustomSizeInGB
	return nil
}

func (p *plan) resolveNICs(ctx context.Context, nics []infrav1.NIC, defaultID string) error {
	if len(nics) == 0 {
		nics = []infrav1.NIC{{}}
	}
	for i, nic := range nics {
		id := defaultID
		if i > 0 || nic.ID != "" || nic.Name != "" {
			network, err := p.client.Network(ctx, p.deployment.ZoneID, cloud.Ref{ID: nic.ID, Name: nic.Name})
			if err != nil {
				return fmt.Errorf("spec.networks[%d]: %w", i, err)
			}
			id = network.ID
		}
		if i == 0 && id != defaultID {
			want := p.domain.Zone.Network
			return failure.Invalid(fmt.Sprintf("spec.networks[0] is %q, but must be the failure domain's network %q", cmp.Or(nic.Name, nic.ID), cmp.Or(want.Name, want.ID)))
		}
		p.deployment.NICs = append(p.deployment.NICs, cloud.NIC{NetworkID: id, IP: nic.IP})
	}
	return nil
}

// explain names a missing key pair, which CloudStack's refusal does not. It is not looked up
// beforehand, since a role may deploy without the right to list key pairs.
func (p *plan) explain(ctx context.Context, refusal error) error {
	if p.deployment.KeyPair == "" || !errors.Is(refusal, cloud.ErrInvalid) {
		return refusal
	}
	if _, err := p.client.KeyPair(ctx, p.deployment.KeyPair); errors.Is(err, cloud.ErrNotFound) {
		return fmt.Errorf("spec.sshKey: %w", err)
	}
	return refusal
}

func (p *plan) join(group cloud.AffinityGroup) {
	p.deployment.AffinityGroupIDs = append(p.deployment.AffinityGroupIDs, group.ID)
	if group.Type == cloud.HostAffinity || group.Type == cloud.HostAntiAffinity {
		p.strictGroups = append(p.strictGroups, group.ID)
	}
}
