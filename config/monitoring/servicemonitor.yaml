# The Service's name becomes the job label, which the alerts and the dashboard select.
apiVersion: v1
kind: Service
metadata:
  name: capc-metrics
  labels:
    app.kubernetes.io/name: capc-metrics
spec:
  selector:
    control-plane: capc-controller-manager
  ports:
    - name: metrics
      port: 8443
      targetPort: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: capc
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: capc-metrics
  endpoints:
    - port: metrics
      scheme: https
      # Keeps the namespace label as the workload cluster's, not the manager's.
      honorLabels: true
      authorization:
        credentials:
          name: capc-metrics-reader
          key: token
      tlsConfig:
        # The manager signs its own certificate at each start.
        insecureSkipVerify: true
