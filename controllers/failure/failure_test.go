package failure_test

import (
	"errors"
	"fmt"
	"io"
	"testing"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/failure"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
)

func TestReason(t *testing.T) {
	for want, err := range map[string]error{
		infrav1.InvalidCredentialsReason:    fmt.Errorf("%w: %w", failure.ErrCredentials, cloud.ErrInvalid),
		infrav1.NotFoundReason:              fmt.Errorf("spec.offering: %w", &cloud.Error{Kind: cloud.ErrNotFound}),
		infrav1.CloudStackUnreachableReason: errors.Join(cloud.ErrOutcomeUnknown, cloud.ErrUnreachable),
		infrav1.InvalidConfigurationReason:  failure.Invalid("too big"),
		infrav1.InternalErrorReason:         io.EOF,
	} {
		if got := failure.Reason(err); got != want {
			t.Errorf("%q has reason %s, want %s", err, got, want)
		}
	}
}
