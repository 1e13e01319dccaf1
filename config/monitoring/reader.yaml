# An identity that may read /metrics and nothing else. The same port also serves profiles and sets the log level.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capc-metrics-reader
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: capc-metrics-reader
  annotations:
    kubernetes.io/service-account.name: capc-metrics-reader
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capc-metrics-reader
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capc-metrics-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capc-metrics-reader
subjects:
  - kind: ServiceAccount
    name: capc-metrics-reader
