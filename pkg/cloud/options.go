package cloud

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Options tune a Connector. The zero value gives the defaults.
type Options struct {
	// IdentityTTL says how long a resolved owner and its keys are reused; one hour if it is nil or gives zero.
	// It is called on every Connect, so its answer may change.
	IdentityTTL func() time.Duration
	// CatalogTTL is how long a catalog hit is reused; five minutes by default.
	CatalogTTL time.Duration
	// Timeout bounds one request; 30 seconds by default.
	Timeout time.Duration
	// MaxInFlight bounds the requests in flight to one endpoint; 16 by default.
	MaxInFlight int
	// Registerer takes the metrics, if set.
	Registerer prometheus.Registerer
}
