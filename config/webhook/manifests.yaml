---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: capc-validating-webhook-configuration
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: capc-webhook-service
      namespace: capc-system
      path: /validate-infrastructure-cluster-x-k8s-io-v1beta3-cloudstackmachinetemplate
  failurePolicy: Fail
  name: validation.cloudstackmachinetemplate.infrastructure.cluster.x-k8s.io
  rules:
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - v1beta3
    operations:
    - UPDATE
    resources:
    - cloudstackmachinetemplates
  sideEffects: None
