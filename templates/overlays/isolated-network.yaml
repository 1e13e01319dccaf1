kind: CloudStackCluster
spec:
  # The provider writes the address that it allocates. An empty host here would try to undo that on each apply.
  controlPlaneEndpoint:
    host: null
  failureDomains:
    zone:
      network:
        name: "${CLOUDSTACK_NETWORK_NAME:=${CLUSTER_NAME}}"
        type: Isolated
