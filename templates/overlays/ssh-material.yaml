kind: KubeadmControlPlane
spec:
  kubeadmConfigSpec:
    users:
      - name: "${OS_USERID}"
        sudo: ALL=(ALL) NOPASSWD:ALL
        sshAuthorizedKeys:
          - "${SSH_KEY_MATERIAL}"
---
kind: KubeadmConfigTemplate
spec:
  template:
    spec:
      users:
        - name: "${OS_USERID}"
          sudo: ALL=(ALL) NOPASSWD:ALL
          sshAuthorizedKeys:
            - "${SSH_KEY_MATERIAL}"
