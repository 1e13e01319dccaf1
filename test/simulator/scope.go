package simulator

import "slices"

// allProjects is the projectid that stands for every project of the caller.
const allProjects = "-1"

// reaches reports whether the caller may act on what the owner has.
func (a *account) reaches(owner *account) bool {
	switch {
	case a == owner || a.role == RootAdmin:
		return true
	case owner == nil:
		return false
	case owner.project != nil && slices.Contains(owner.project.members, a):
		return true
	}
	return a.role == DomainAdmin && owner.role != RootAdmin && a.domain.contains(owner.domain)
}

func (a *account) reachesDomain(d *domain) bool {
	return a.role == RootAdmin || a.domain == d || a.role == DomainAdmin && a.domain.contains(d)
}

func (r *request) checkAccess(owner *account) error {
	if r.caller.reaches(owner) {
		return nil
	}
	return denied("Account %s does not have permission to operate with resource", r.caller.name)
}

// owned fetches the row that an ID names, if the caller may act on it.
func owned[T record](r *request, rows *table[T], id string) (none T, _ error) {
	rec, ok := rows.byID[id]
	if !ok || rec.base().removed {
		return none, invalid("Unable to find the resource with id %s: it doesn't exist", id)
	}
	if err := r.checkAccess(rec.base().owner); err != nil {
		return none, err
	}
	return rec, nil
}

// scope says whose resources a list shows.
func (s *Simulator) scope(r *request) (func(owner *account) bool, error) {
	caller, listAll := r.caller, r.flag("listall", false)
	within, err := s.requestedDomain(r)
	if err != nil {
		return nil, err
	}
	switch {
	case r.has("account") && r.has("projectid"):
		return nil, invalid("Account and projectId can't be specified together")
	case r.get("projectid") == allProjects:
		return func(owner *account) bool {
			if owner.project == nil {
				return listAll && caller.reaches(owner)
			}
			return caller.role == RootAdmin || slices.Contains(owner.project.members, caller)
		}, nil
	case r.has("projectid") || r.has("account"):
		named, err := s.namedOwner(r, within)
		return func(owner *account) bool { return owner == named }, err
	case caller.role == User:
		return func(owner *account) bool { return owner == caller }, nil
	case r.has("id"):
		return caller.reaches, nil
	case r.has("domainid"):
		recursive := r.flag("isrecursive", false)
		return func(owner *account) bool {
			return owner.project == nil && (owner.domain == within || recursive && within.contains(owner.domain))
		}, nil
	case listAll:
		return func(owner *account) bool { return owner.project == nil && caller.reachesDomain(owner.domain) }, nil
	}
	return func(owner *account) bool { return owner == caller }, nil
}

// newOwner says who will own what the request creates.
func (s *Simulator) newOwner(r *request) (*account, error) {
	within, err := s.requestedDomain(r)
	switch {
	case err != nil:
		return nil, err
	case r.has("account") && r.has("projectid"):
		return nil, invalid("Account and projectId can't be specified together")
	case r.has("account") && !r.has("domainid"):
		return nil, invalid("Account must be specified with domainId parameter")
	case !r.has("account") && !r.has("projectid"):
		return r.caller, nil
	}
	owner, err := s.namedOwner(r, within)
	if err == nil && owner.project != nil && owner.project.suspended {
		return nil, denied("Can't add resources to the project with specified projectId in state=Suspended as it's no longer active")
	}
	return owner, err
}

func (s *Simulator) requestedDomain(r *request) (*domain, error) {
	if !r.has("domainid") {
		return r.caller.domain, nil
	}
	d := s.domains.get(r.get("domainid"))
	if d == nil {
		return nil, invalid("Unable to find domain by id %s", r.get("domainid"))
	}
	if !r.caller.reachesDomain(d) {
		return nil, denied("Account %s does not have permission to operate within domain id=%s", r.caller.name, d.id)
	}
	return d, nil
}

func (s *Simulator) namedOwner(r *request, within *domain) (*account, error) {
	if r.has("projectid") {
		p := s.projects.get(r.get("projectid"))
		if p == nil {
			return nil, invalid("Unable to find project by id %s", r.get("projectid"))
		}
		if !r.caller.reaches(p.account) {
			return nil, denied("Account %s can't access project id=%s", r.caller.name, p.id)
		}
		return p.account, nil
	}
	named := s.accountNamed(r.get("account"), within)
	if named == nil {
		return nil, invalid("could not find account %s in domain %s", r.get("account"), within.id)
	}
	return named, r.checkAccess(named)
}
