apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks:
        - 192.168.0.0/16
    serviceDomain: cluster.local
  topology:
    classRef:
      name: cloudstack
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    workers:
      machineDeployments:
        - class: worker
          name: md-0
          replicas: ${WORKER_MACHINE_COUNT}
    variables:
      - name: endpointHost
        value: ${CLUSTER_ENDPOINT_IP:=""}
      - name: endpointPort
        value: ${CLUSTER_ENDPOINT_PORT:=6443}
      - name: failureDomains
        value:
          - name: "${CLOUDSTACK_FD1_NAME:=failure-domain-1}"
            acsEndpoint:
              name: "${CLOUDSTACK_FD1_SECRET_NAME:=cloudstack-credentials}"
              namespace: "${CLOUDSTACK_FD1_SECRET_NAMESPACE:=default}"
            zone:
              name: "${CLOUDSTACK_ZONE_NAME}"
              network:
                name: "${CLOUDSTACK_NETWORK_NAME}"
      - name: syncWithACS
        value: ${CLOUDSTACK_SYNC_WITH_ACS:=false}
      - name: template
        value: "${CLOUDSTACK_TEMPLATE_NAME}"
      - name: controlPlaneOffering
        value: "${CLOUDSTACK_CONTROL_PLANE_MACHINE_OFFERING}"
      - name: workerOffering
        value: "${CLOUDSTACK_WORKER_MACHINE_OFFERING}"
