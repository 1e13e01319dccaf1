apiVersion: v1
kind: ServiceAccount
metadata:
  name: capc-controller-manager
---
# role.yaml is generated from the kubebuilder:rbac markers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capc-manager-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capc-manager-role
subjects:
  - kind: ServiceAccount
    name: capc-controller-manager
    namespace: capc-system
