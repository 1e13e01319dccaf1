// Package failure turns errors into condition reasons.
package failure

import (
	"errors"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
)

// ErrCredentials marks a Secret that is missing, malformed or not allowed.
var ErrCredentials = errors.New("unusable credentials")

var reasons = []struct {
	kind   error
	reason string
}{
	{ErrCredentials, infrav1.InvalidCredentialsReason},
	{cloud.ErrUnauthorized, infrav1.UnauthorizedReason},
	{cloud.ErrForbidden, infrav1.ForbiddenReason},
	{cloud.ErrNotFound, infrav1.NotFoundReason},
	{cloud.ErrAmbiguous, infrav1.AmbiguousReason},
	{cloud.ErrConflict, infrav1.ConflictReason},
	{cloud.ErrInvalid, infrav1.InvalidConfigurationReason},
	{cloud.ErrCapacity, infrav1.InsufficientCapacityReason},
	{cloud.ErrQuota, infrav1.QuotaExceededReason},
	{cloud.ErrThrottled, infrav1.ThrottledReason},
	{cloud.ErrUnreachable, infrav1.CloudStackUnreachableReason},
	{cloud.ErrNotCloudStack, infrav1.NotCloudStackReason},
	{cloud.ErrServer, infrav1.CloudStackErrorReason},
}

// Reason gives the condition reason for an error.
func Reason(err error) string {
	for _, r := range reasons {
		if errors.Is(err, r.kind) {
			return r.reason
		}
	}
	return infrav1.InternalErrorReason
}

// Invalid returns an error of kind cloud.ErrInvalid whose text is just the message.
func Invalid(message string) error { return invalidError(message) }

type invalidError string

func (e invalidError) Error() string { return string(e) }
func (invalidError) Unwrap() error   { return cloud.ErrInvalid }
