kind: CloudStackCluster
spec:
  failureDomains:
    zone:
      network:
        vpc:
          name: "${CLOUDSTACK_VPC_NAME}"
