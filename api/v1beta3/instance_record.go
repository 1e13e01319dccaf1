package v1beta3

import (
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// InstanceRecord is what the provider must remember about a machine's VM. It lives in an
// annotation, and is enough to find and destroy the VM after its failure domain has left the spec.
// +kubebuilder:object:generate=false
type InstanceRecord struct {
	// Access has the Secret's namespace filled in.
	Access Access `json:"access"`
	// AccountID and ProjectID own the VM. Only a read made as them can show that it is gone.
	AccountID string `json:"accountID"`
	ProjectID string `json:"projectID,omitempty"`
	ClusterID string `json:"clusterID"`

	Name        string `json:"name"`
	DisplayName string `json:"displayName,omitempty"`
	ZoneID      string `json:"zoneID"`
	NetworkID   string `json:"networkID"`

	// AffinityGroup names the managed group, from before it is created.
	AffinityGroup string `json:"affinityGroup,omitempty"`
	// DiskOfferingID is the offering of the data disk that came with the VM.
	DiskOfferingID string `json:"diskOfferingID,omitempty"`
	// DataDiskID is that disk, once it is known.
	DataDiskID string `json:"dataDiskID,omitempty"`

	// IntentAt is set before a deploy call, and cleared if CloudStack refuses it.
	IntentAt time.Time `json:"intentAt,omitzero"`
	// Namesakes are the VMs that had the name before the intent, and so are not ours.
	Namesakes []string `json:"namesakes,omitempty"`
	// RefusedAt is when CloudStack first refused to deploy for lack of capacity.
	RefusedAt time.Time `json:"refusedAt,omitzero"`

	// DeployedAt is when the VM was deployed, or taken over.
	DeployedAt time.Time `json:"deployedAt,omitzero"`
	// TakenOver is true for a VM that the provider did not deploy.
	TakenOver bool   `json:"takenOver,omitempty"`
	JobID     string `json:"jobID,omitempty"`
	// JobError is why the deploy job failed.
	JobError string `json:"jobError,omitempty"`
	// RunningAt is when the VM was first seen Running.
	RunningAt time.Time `json:"runningAt,omitzero"`
	// ResumedAt is when a pause or an outage of the workload API last ended.
	ResumedAt time.Time `json:"resumedAt,omitzero"`
	// Interrupted is true during such a pause or outage.
	Interrupted bool `json:"interrupted,omitempty"`
	// FailedCanaries is the pool's count when the VM was deployed; each doubles its timeout.
	FailedCanaries int `json:"failedCanaries,omitempty"`
}

// InstanceRecord decodes the machine's record. It is nil if there is none.
func (m *CloudStackMachine) InstanceRecord() (*InstanceRecord, error) {
	raw, ok := m.Annotations[InstanceAnnotation]
	if !ok {
		return nil, nil
	}
	record := &InstanceRecord{}
	if err := json.Unmarshal([]byte(raw), record); err != nil {
		return nil, fmt.Errorf("annotation %s is damaged: %w", InstanceAnnotation, err)
	}
	return record, nil
}

// SetInstanceRecord stores the record, or removes it if nil.
func (m *CloudStackMachine) SetInstanceRecord(record *InstanceRecord) error {
	if record == nil {
		delete(m.Annotations, InstanceAnnotation)
		return nil
	}
	raw, err := json.Marshal(record)
	if err != nil {
		return fmt.Errorf("encoding annotation %s: %w", InstanceAnnotation, err)
	}
	metav1.SetMetaDataAnnotation(&m.ObjectMeta, InstanceAnnotation, string(raw))
	return nil
}
