kind: CloudStackMachineTemplate
spec:
  template:
    spec:
      diskOffering:
        name: "${CLOUDSTACK_DISK_OFFERING_NAME}"
        customSizeInGB: ${CLOUDSTACK_DISK_OFFERING_SIZE_GB:=0}
        device: "${CLOUDSTACK_DISK_OFFERING_DEVICE}"
        filesystem: "${CLOUDSTACK_DISK_OFFERING_FILESYSTEM}"
        label: "${CLOUDSTACK_DISK_OFFERING_LABEL}"
        mountPath: "${CLOUDSTACK_DISK_OFFERING_MOUNT_PATH}"
---
kind: KubeadmControlPlane
spec:
  kubeadmConfigSpec:
    diskSetup:
      partitions:
        - device: "${CLOUDSTACK_DISK_OFFERING_DEVICE}"
          tableType: gpt
          layout: true
          overwrite: false
      filesystems:
        - device: "${CLOUDSTACK_DISK_OFFERING_DEVICE}1"
          filesystem: "${CLOUDSTACK_DISK_OFFERING_FILESYSTEM}"
          label: "${CLOUDSTACK_DISK_OFFERING_LABEL}"
          overwrite: false
    mounts:
      - - "LABEL=${CLOUDSTACK_DISK_OFFERING_LABEL}"
        - "${CLOUDSTACK_DISK_OFFERING_MOUNT_PATH}"
---
kind: KubeadmConfigTemplate
spec:
  template:
    spec:
      diskSetup:
        partitions:
          - device: "${CLOUDSTACK_DISK_OFFERING_DEVICE}"
            tableType: gpt
            layout: true
            overwrite: false
        filesystems:
          - device: "${CLOUDSTACK_DISK_OFFERING_DEVICE}1"
            filesystem: "${CLOUDSTACK_DISK_OFFERING_FILESYSTEM}"
            label: "${CLOUDSTACK_DISK_OFFERING_LABEL}"
            overwrite: false
      mounts:
        - - "LABEL=${CLOUDSTACK_DISK_OFFERING_LABEL}"
          - "${CLOUDSTACK_DISK_OFFERING_MOUNT_PATH}"
