package remediation

import (
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/utils/ptr"
)

func TestTimeoutPrecedence(t *testing.T) {
	minutes := func(n int) *time.Duration { return ptr.To(time.Duration(n) * time.Minute) }
	year := 365 * 24 * time.Hour
	for name, tc := range map[string]struct {
		settings Settings
		want     time.Duration
	}{
		"worker default":               {Settings{}, 5 * time.Minute},
		"control plane default":        {Settings{ControlPlane: true}, 10 * time.Minute},
		"longest health check":         {Settings{HealthChecks: []time.Duration{time.Minute, year, 0}}, year},
		"health checks that are off":   {Settings{HealthChecks: []time.Duration{0}}, 5 * time.Minute},
		"manager over health check":    {Settings{Manager: minutes(4), HealthChecks: []time.Duration{year}}, 4 * time.Minute},
		"cluster over manager":         {Settings{Cluster: minutes(3), Manager: minutes(4)}, 3 * time.Minute},
		"machine over cluster":         {Settings{Machine: minutes(2), Cluster: minutes(3)}, 2 * time.Minute},
		"annotation over machine":      {Settings{Annotation: minutes(1), Machine: minutes(2)}, time.Minute},
		"zero wins too":                {Settings{Cluster: minutes(0), Manager: minutes(4)}, 0},
		"a narrower scope undoes zero": {Settings{Annotation: minutes(1), Manager: minutes(0)}, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(tc.settings.Timeout().Duration).To(Equal(tc.want))
		})
	}
}

func TestHugeTimeoutStaysInTheFuture(t *testing.T) {
	o := stuckWorker()
	o.Timeout = Settings{Annotation: ptr.To(time.Duration(math.MaxInt64))}.Timeout()
	o.Clock.RunningAt = time.Time{}
	NewWithT(t).Expect(Decide(o, now).Action).To(Equal(Wait))
}

func TestParseTimeout(t *testing.T) {
	g := NewWithT(t)
	g.Expect(ParseTimeout(" 1h30m\n")).To(Equal(90 * time.Minute))
	g.Expect(ParseTimeout("0")).To(BeZero())
	for text, cause := range map[string]string{"": "not a duration", "300": "not a duration", "5 min": "not a duration", "1d": "not a duration", "-1s": "negative"} {
		_, err := ParseTimeout(text)
		g.Expect(err).To(MatchError(And(ContainSubstring(cause), ContainSubstring(text))))
	}
}
