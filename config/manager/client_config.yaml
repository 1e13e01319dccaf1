apiVersion: v1
kind: ConfigMap
metadata:
  name: capc-client-config
data:
  # How long the keys of an account named in a failure domain are reused.
  client-cache-ttl: 1h
