package cloud

import (
	"errors"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

type metrics struct {
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
	failures  *prometheus.CounterVec
}

func newMetrics(registerer prometheus.Registerer) metrics {
	return metrics{
		requests: register(registerer, prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "capc_cloudstack_requests_total",
			Help: "Requests sent to CloudStack, by command and HTTP status; the code is none if no reply came.",
		}, []string{"command", "code"})),
		durations: register(registerer, prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "capc_cloudstack_request_duration_seconds",
			Help:    "Time from sending a request to CloudStack to the end of its reply.",
			Buckets: []float64{0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30},
		}, []string{"command"})),
		failures: register(registerer, prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "acs_reconciliation_errors",
			Help: "Failed CloudStack calls and jobs, by CloudStack's exception code.",
		}, []string{"acs_error_code"})),
	}
}

// register lets several connectors share a registry. Like MustRegister, it panics on a clash of names.
func register[C prometheus.Collector](registerer prometheus.Registerer, collector C) C {
	if registerer == nil {
		return collector
	}
	err := registerer.Register(collector)
	if taken, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		return taken.ExistingCollector.(C)
	}
	if err != nil {
		panic(err)
	}
	return collector
}

func (m metrics) observe(command string, status int, took time.Duration) {
	code := "other"
	switch {
	case status == 0:
		code = "none"
	case status >= 200 && status < 600:
		code = strconv.Itoa(status)
	}
	m.requests.WithLabelValues(command, code).Inc()
	m.durations.WithLabelValues(command).Observe(took.Seconds())
}

// fail counts a failure under the label values of CAPC. Finding something absent is not one.
func (m metrics) fail(err *Error) {
	if err.Is(ErrNotFound) || err.cause != nil {
		return
	}
	label := "No error code"
	if code := err.exceptionCode; code == 9999 || (code >= 4250 && code < 4700) {
		label = strconv.Itoa(code)
	}
	m.failures.WithLabelValues(label).Inc()
}
