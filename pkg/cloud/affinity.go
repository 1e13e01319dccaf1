package cloud

import "context"

// AffinityType is how a group places its VMs.
type AffinityType string

// The types of affinity group.
const (
	HostAffinity         AffinityType = "host affinity"
	HostAntiAffinity     AffinityType = "host anti-affinity"
	SoftHostAffinity     AffinityType = "non-strict host affinity"
	SoftHostAntiAffinity AffinityType = "non-strict host anti-affinity"
)

// AffinityGroup is a placement rule and its members.
type AffinityGroup struct {
	ID          string
	Name        string
	Type        AffinityType
	InstanceIDs []string
}

// AffinityGroups manages affinity groups. Nothing here is cached.
type AffinityGroups interface {
	AffinityGroup(ctx context.Context, ref Ref) (AffinityGroup, error)
	AffinityGroups(ctx context.Context) ([]AffinityGroup, error)
	CreateAffinityGroup(ctx context.Context, name string, kind AffinityType) (id string, job JobID, err error)
	// DeleteAffinityGroup succeeds even while the group has members.
	DeleteAffinityGroup(ctx context.Context, id string) (JobID, error)
}

type affinityGroupRow struct {
	named
	Type        AffinityType `json:"type"`
	InstanceIDs []string     `json:"virtualmachineIds"`
}

func (r affinityGroupRow) value() AffinityGroup {
	return AffinityGroup{ID: r.ID, Name: r.Name, Type: r.Type, InstanceIDs: r.InstanceIDs}
}

func (c *client) affinityGroupRequest(ref Ref) request {
	p := sdk.AffinityGroup.NewListAffinityGroupsParams()
	p.SetProjectid(c.identity.ProjectID)
	p.SetId(ref.ID)
	p.SetName(ref.filterName())
	return encode(sdk.AffinityGroup.ListAffinityGroups, p)
}

func (c *client) AffinityGroup(ctx context.Context, ref Ref) (AffinityGroup, error) {
	found, err := find[affinityGroupRow](ctx, c.session, lookup{kind: KindAffinityGroup, ref: ref}, c.affinityGroupRequest(ref), "affinitygroup")
	return found.value(), err
}

func (c *client) AffinityGroups(ctx context.Context) ([]AffinityGroup, error) {
	rows, err := list[affinityGroupRow](ctx, c.session, c.affinityGroupRequest(Ref{}), "affinitygroup")
	return convert(rows, affinityGroupRow.value), err
}

func (c *client) CreateAffinityGroup(ctx context.Context, name string, kind AffinityType) (string, JobID, error) {
	p := sdk.AffinityGroup.NewCreateAffinityGroupParams(name, string(kind))
	p.SetProjectid(c.identity.ProjectID)
	return c.create(ctx, encode(sdk.AffinityGroup.CreateAffinityGroup, p))
}

func (c *client) DeleteAffinityGroup(ctx context.Context, id string) (JobID, error) {
	p := sdk.AffinityGroup.NewDeleteAffinityGroupParams()
	p.SetId(id)
	return c.start(ctx, encode(sdk.AffinityGroup.DeleteAffinityGroup, p).about("id"))
}
