package loadbalancer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/holdings"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/network"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/provision"
)

// Inherit completes the record of a cluster taken over from CAPC, whose own record of the address and
// the rule lay in a status and may be lost. It takes the endpoint's host, and the rules that bear
// CAPC's name on the cluster's ports. It reads CloudStack only until it has succeeded once.
func Inherit(ctx context.Context, session *provision.Session, host string, forwards []Forward) error {
	capc, endpoint := session.Record.CAPC, session.Record.Endpoint
	if capc == nil || capc.RulesKnown {
		return nil
	}
	addresses, err := session.Cloud.PublicIPs(ctx, network.Addresses(endpoint.NetworkID, endpoint.VPCID))
	if err != nil {
		return fmt.Errorf("listing the public addresses of network %s: %w", endpoint.NetworkID, err)
	}
	found := false
	for _, address := range addresses {
		if address.Address != host {
			continue
		}
		rules, err := session.Cloud.LoadBalancerRules(ctx, address.ID)
		if err != nil {
			return fmt.Errorf("listing the load balancer rules of address %s: %w", host, err)
		}
		endpoint.Address, found = holdings.Claim{ID: address.ID}, len(rules) > 0
		for _, rule := range rules {
			onOurPort := slices.ContainsFunc(forwards, func(f Forward) bool { return f.Public == rule.PublicPort })
			if onOurPort && strings.HasPrefix(rule.Name, ruleName) && !slices.Contains(capc.LoadBalancerRuleIDs, rule.ID) {
				capc.LoadBalancerRuleIDs = append(capc.LoadBalancerRuleIDs, rule.ID)
			}
		}
	}
	if err := session.Observe("CAPC's load balancer rules", found); err != nil {
		return err
	}
	capc.RulesKnown = true
	return nil
}
