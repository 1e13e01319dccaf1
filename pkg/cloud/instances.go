package cloud

import (
	"context"
	"time"
)

// InstanceState is a VM's state. Servers may report values not listed here.
type InstanceState string

// The states that the provider tells apart.
const (
	StateStarting  InstanceState = "Starting"
	StateRunning   InstanceState = "Running"
	StateMigrating InstanceState = "Migrating"
	StateStopping  InstanceState = "Stopping"
	StateStopped   InstanceState = "Stopped"
	StateError     InstanceState = "Error"
	StateDestroyed InstanceState = "Destroyed"
	StateExpunging InstanceState = "Expunging"
)

// Instance is a VM.
type Instance struct {
	ID          string
	Name        string
	DisplayName string
	State       InstanceState
	ZoneID      string
	Created     time.Time
	// NICs has the default NIC first.
	NICs []NIC
	Tags map[string]string
	// JobID is set while a job is attached to the VM.
	JobID JobID
}

// NIC is a VM's place on a network.
type NIC struct {
	NetworkID string
	// IP may be empty in a Deployment, for CloudStack to choose.
	IP string
}

// Deployment describes a VM to create and start.
type Deployment struct {
	Name              string
	DisplayName       string
	ZoneID            string
	ServiceOfferingID string
	TemplateID        string
	DiskOfferingID    string
	DiskSizeGiB       int64
	// NICs has the default NIC first.
	NICs             []NIC
	KeyPair          string
	Details          map[string]string
	AffinityGroupIDs []string
	// UserData is sent in base64.
	UserData []byte
}

// Instances manages VMs.
type Instances interface {
	// Instances lists every VM of the identity.
	Instances(ctx context.Context) ([]Instance, error)
	// InstancesByID reads the given VMs in few calls. One that is left out is absent,
	// even if its ID is unknown to the server.
	InstancesByID(ctx context.Context, ids []string) ([]Instance, error)
	// InstancesByName lists the VMs with exactly this name.
	InstancesByName(ctx context.Context, name string) ([]Instance, error)
	// Deploy is never retried: CloudStack has no idempotency token.
	Deploy(ctx context.Context, deployment Deployment) (id string, job JobID, err error)
	// Destroy deletes the VM with the given attached volumes; other data disks are detached and kept.
	// Asked to expunge without the right to, the job fails with ErrForbidden and the VM keeps running.
	Destroy(ctx context.Context, id string, volumeIDs []string, expunge bool) (JobID, error)
	// MayExpunge reports whether the account's settings allow it to expunge. Its role may still refuse.
	MayExpunge(ctx context.Context) (bool, error)
}

// Volume is a disk.
type Volume struct {
	ID             string
	Name           string
	Root           bool
	DiskOfferingID string
	// InstanceID is empty for a detached volume.
	InstanceID string
}

// Volumes manages disks.
type Volumes interface {
	// Volumes lists the disks attached to a VM.
	Volumes(ctx context.Context, instanceID string) ([]Volume, error)
	// Volume gives ErrNotFound for a volume that is absent or destroyed.
	Volume(ctx context.Context, id string) (Volume, error)
	DeleteVolume(ctx context.Context, id string) error
}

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
