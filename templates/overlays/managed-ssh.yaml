kind: CloudStackMachineTemplate
spec:
  template:
    spec:
      sshKey: "${CLOUDSTACK_SSH_KEY_NAME}"
