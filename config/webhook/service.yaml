apiVersion: v1
kind: Service
metadata:
  name: capc-webhook-service
spec:
  selector:
    control-plane: capc-controller-manager
  ports:
    - port: 443
      targetPort: webhook-server
