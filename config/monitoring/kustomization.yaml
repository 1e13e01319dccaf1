# Optional; needs the Prometheus Operator. See docs/monitoring.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: capc-system
resources:
  - reader.yaml
  - servicemonitor.yaml
  - alerts.yaml
configMapGenerator:
  - name: capc-dashboard
    files: [capc.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
