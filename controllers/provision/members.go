package provision

import "slices"

// Member is a VM that belongs in a list, such as that of a load balancer rule.
type Member struct {
	InstanceID string
	// Running VMs are added. Others stay if listed: a status lost in a move must not empty the list.
	Running      bool
	ControlPlane bool
}

// Diff gives the members to add to a list of VMs, and the VMs to remove from it.
func Diff(listed []string, members []Member) (add []Member, remove []string) {
	for _, member := range members {
		if member.Running && !slices.Contains(listed, member.InstanceID) {
			add = append(add, member)
		}
	}
	for _, id := range listed {
		if !slices.ContainsFunc(members, func(m Member) bool { return m.InstanceID == id }) {
			remove = append(remove, id)
		}
	}
	return add, remove
}
