package machine

import (
	"context"
	"errors"
	"fmt"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
)

var errWrongAccount = errors.New("wrong account")

func isWrongAccount(err error) bool { return errors.Is(err, errWrongAccount) }

// connectOwner returns a client that acts as the recorded owner of the VM. To anyone else the VM
// lists as absent. It follows the failure domain to a new Secret if that leads to the same owner.
func (r *Reconciler) connectOwner(ctx context.Context, s *scope) (cloud.Client, error) {
	if s.infra != nil {
		if domain, ok := s.infra.Spec.FailureDomain(s.csm.Spec.FailureDomainName); ok && s.accessOf(domain) != s.record.Access {
			access := s.accessOf(domain)
			if client, err := r.connectAs(ctx, s, access); err == nil && r.Credentials.Protect(ctx, s.key.Namespace, access) == nil {
				s.record.Access = access
				return client, nil
			}
		}
	}
	return r.connectAs(ctx, s, s.record.Access)
}

func (r *Reconciler) connectAs(ctx context.Context, s *scope, access infrav1.Access) (cloud.Client, error) {
	client, err := r.Credentials.Connect(ctx, s.key.Namespace, access)
	if err != nil {
		return nil, err
	}
	id := client.Identity()
	if s.ownerUnproven() {
		s.record.AccountID, s.record.ProjectID = id.AccountID, id.ProjectID
	}
	if id.AccountID != s.record.AccountID || id.ProjectID != s.record.ProjectID {
		return nil, fmt.Errorf("%w: Secret %s/%s leads to %s, but the VM belongs to %s", errWrongAccount,
			access.ACSEndpoint.Namespace, access.ACSEndpoint.Name, describeOwner(id.AccountID, id.ProjectID), describeOwner(s.record.AccountID, s.record.ProjectID))
	}
	return client, nil
}

// ownerUnproven reports whether a VM that was taken over has never been seen, so that the Secret
// may have led elsewhere all along.
func (s *scope) ownerUnproven() bool { return s.record.TakenOver && s.record.NetworkID == "" }

func describeOwner(accountID, projectID string) string {
	if projectID == "" {
		return "account " + accountID
	}
	return "account " + accountID + " in project " + projectID
}
