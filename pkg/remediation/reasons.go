package remediation

import infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"

// ActionOf tells which action a reason of the NodeJoined condition stands for.
func ActionOf(reason string) Action {
	switch reason {
	case infrav1.JoinedReason:
		return Keep
	case "", infrav1.WaitingForInstanceReason, infrav1.WaitingForControlPlaneReason, infrav1.WaitingForNodeReason:
		return Wait
	case infrav1.JoinTimeoutReason, infrav1.StartTimeoutReason, infrav1.InstanceErrorReason,
		infrav1.InstanceGoneReason, infrav1.ZoneFullReason, infrav1.RequestedElsewhereReason:
		return Replace
	}
	return Hold
}

// excused reports whether a machine is held for a reason of its own, so that its pool must not wait for it.
func excused(reason string) bool {
	switch reason {
	case infrav1.InstanceUnknownReason, infrav1.WorkloadAPIUnreachableReason,
		infrav1.WaitingForCanaryReason, infrav1.WaitingForSteeringReason:
		return false
	}
	return ActionOf(reason) == Hold
}
