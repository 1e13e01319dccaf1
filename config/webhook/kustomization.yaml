apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - manifests.yaml
  - service.yaml
  - certificate.yaml
patches:
  - patch: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata:
        name: capc-validating-webhook-configuration
        annotations:
          cert-manager.io/inject-ca-from: capc-system/capc-serving-cert
