package cloud

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestAThrottleLastsAsAskedAndTwoMinutesAtMost(t *testing.T) {
	for asked, lasts := range map[time.Duration]time.Duration{time.Minute: time.Minute, 24 * time.Hour: 2 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			g := NewWithT(t)
			var all throttles
			all.impose("key", &Error{Kind: ErrThrottled, retryAfter: asked})
			time.Sleep(lasts - time.Second)
			g.Expect(all.refusal("key")).To(MatchError(ErrThrottled))
			g.Expect(all.refusal("another key")).To(Succeed())
			time.Sleep(time.Second)
			g.Expect(all.refusal("key")).To(Succeed())
		})
	}
}
