package simulator

import (
	"maps"
	"slices"
	"strconv"
)

// Limit is a type of resource with a quota, numbered as resourcetype.
type Limit int

// The quotas. Memory is in MiB and storage in GiB.
const (
	LimitVMs       Limit = 0
	LimitAddresses Limit = 1
	LimitVolumes   Limit = 2
	LimitNetworks  Limit = 6
	LimitVPCs      Limit = 7
	LimitCPUs      Limit = 8
	LimitMemory    Limit = 9
	LimitStorage   Limit = 10
)

// Unlimited is the quota that everything starts with.
const Unlimited = -1

// limitNames has each limit's prefix in replies and its name in errors.
var limitNames = map[Limit]struct{ field, name string }{
	LimitVMs: {"vm", "user_vm"}, LimitAddresses: {"ip", "public_ip"}, LimitVolumes: {"volume", "volume"},
	LimitNetworks: {"network", "network"}, LimitVPCs: {"vpc", "vpc"}, LimitCPUs: {"cpu", "cpu"},
	LimitMemory: {"memory", "memory"}, LimitStorage: {"primarystorage", "primary_storage"},
}

type limits map[Limit]int

// SetLimit sets a quota of a domain, an account or a project.
func (s *Simulator) SetLimit(kind Kind, ref string, limit Limit, most int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var quotas limits
	switch kind {
	case KindDomain:
		quotas = s.domains.mustFind(ref).limits
	case KindAccount:
		quotas = s.accounts.mustFind(ref).limits
	case KindProject:
		quotas = s.projects.mustFind(ref).account.limits
	default:
		panic("simulator: a " + string(kind) + " has no limits")
	}
	quotas[limit] = most
	if most == Unlimited {
		delete(quotas, limit)
	}
}

func (a *account) is(owner *account) bool   { return owner == a }
func (d *domain) holds(owner *account) bool { return owner != nil && d.contains(owner.domain) }

func (s *Simulator) usage(counts func(*account) bool) limits {
	used := limits{}
	for _, v := range s.vms.live {
		if counts(v.owner) && v.state != Error && !v.destroyed() {
			used[LimitVMs]++
			used[LimitCPUs] += v.cpus
			used[LimitMemory] += v.memoryMiB
		}
	}
	for _, v := range s.volumes.live {
		if counts(v.owner) {
			used[LimitVolumes]++
			used[LimitStorage] += v.sizeGiB
		}
	}
	used[LimitAddresses] = len(s.addresses.where(func(a *address) bool { return counts(a.owner) }))
	used[LimitNetworks] = len(s.networks.where(func(n *network) bool { return counts(n.owner) }))
	used[LimitVPCs] = len(s.vpcs.where(func(v *vpc) bool { return counts(v.owner) }))
	return used
}

// checkQuota charges a project's resources to the project and its domains, never to the caller.
func (s *Simulator) checkQuota(owner *account, wanted limits) error {
	if owner.role == RootAdmin {
		return nil
	}
	holder := "account name=" + owner.name
	if owner.project != nil {
		holder = "project name=" + owner.project.name
	}
	err := s.checkLimits(owner.limits, owner.is, wanted, holder)
	for d := owner.domain; err == nil && d != nil; d = d.parent {
		err = s.checkLimits(d.limits, d.holds, wanted, "domain "+d.name)
	}
	return err
}

func (s *Simulator) checkLimits(quotas limits, counts func(*account) bool, wanted limits, holder string) error {
	if len(quotas) == 0 {
		return nil
	}
	used := s.usage(counts)
	for _, limit := range slices.Sorted(maps.Keys(wanted)) {
		if most, limited := quotas[limit]; limited && used[limit]+wanted[limit] > most {
			failure := raise(codeQuota, "Maximum amount of resources of Type = '%s' for %s is exceeded: "+
				"Resource Limit = %d, Current Resource Amount = %d, Requested Resource Amount = %d.",
				limitNames[limit].name, holder, most, used[limit], wanted[limit])
			failure.exception = 4370
			return failure
		}
	}
	return nil
}

func (s *Simulator) renderLimits(quotas limits, counts func(*account) bool) object {
	fields, used := object{}, s.usage(counts)
	for limit, names := range limitNames {
		most, available := "Unlimited", "Unlimited"
		if quota, limited := quotas[limit]; limited {
			most, available = strconv.Itoa(quota), strconv.Itoa(quota-used[limit])
		}
		fields.with(object{names.field + "limit": most, names.field + "total": used[limit], names.field + "available": available})
	}
	return fields
}

func (s *Simulator) listResourceLimits(r *request) (object, error) {
	within, err := s.requestedDomain(r)
	if err != nil {
		return nil, err
	}
	quotas, holder := r.caller.limits, r.caller.ownership()
	switch {
	case r.has("account") || r.has("projectid"):
		owner, err := s.namedOwner(r, within)
		if err != nil {
			return nil, err
		}
		quotas, holder = owner.limits, owner.ownership()
	case r.has("domainid") && r.caller.role != User:
		quotas, holder = within.limits, object{"domainid": within.id, "domain": within.leaf()}
	}
	found := slices.DeleteFunc(slices.Sorted(maps.Keys(limitNames)), func(limit Limit) bool {
		return !r.matches("resourcetype", strconv.Itoa(int(limit))) || !r.matches("resourcetypename", limitNames[limit].name)
	})
	return page(s, r, "resourcelimit", found, func(limit Limit) object {
		most, limited := quotas[limit]
		if !limited {
			most = Unlimited
		}
		return object{"resourcetype": strconv.Itoa(int(limit)), "resourcetypename": limitNames[limit].name, "max": most}.with(holder)
	})
}
