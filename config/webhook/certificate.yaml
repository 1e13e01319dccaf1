apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: capc-selfsigned-issuer
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: capc-serving-cert
spec:
  secretName: capc-webhook-service-cert
  dnsNames:
    - capc-webhook-service.capc-system.svc
    - capc-webhook-service.capc-system.svc.cluster.local
  issuerRef:
    kind: Issuer
    name: capc-selfsigned-issuer
