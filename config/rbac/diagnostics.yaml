# The diagnostics endpoint asks the API server who is calling, and whether they may.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capc-diagnostics-role
rules:
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capc-diagnostics-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capc-diagnostics-role
subjects:
  - kind: ServiceAccount
    name: capc-controller-manager
    namespace: capc-system
