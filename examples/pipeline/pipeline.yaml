# Three stages over one volume: make four parts, sum each, and add up the sums. Each waits for the one before.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pipeline
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: kondor.dev/v1alpha1
kind: JobBatch
metadata:
  name: split
spec:
  job:
    image: busybox:1.36
    command: [sh, -ec, 'for part in 0 1 2 3; do seq $part 4 1000 >/data/part-$part; done']
    podSecurityContext: {fsGroup: 65532}
    volumes: [{name: data, persistentVolumeClaim: {claimName: pipeline}}]
    volumeMounts: [{name: data, mountPath: /data}]
---
apiVersion: kondor.dev/v1alpha1
kind: JobBatch
metadata:
  name: sum
spec:
  after: [{name: split}]
  count: 4
  job:
    image: busybox:1.36
    command: [sh, -ec, "awk '{ sum += $1 } END { print sum }' /data/part-$(Process) >/data/sum-$(Process)"]
    podSecurityContext: {fsGroup: 65532}
    volumes: [{name: data, persistentVolumeClaim: {claimName: pipeline}}]
    volumeMounts: [{name: data, mountPath: /data}]
---
apiVersion: kondor.dev/v1alpha1
kind: JobBatch
metadata:
  name: total
spec:
  after: [{name: sum}]
  job:
    image: busybox:1.36
    command: [sh, -ec, "awk '{ sum += $1 } END { print sum }' /data/sum-*"]
    podSecurityContext: {fsGroup: 65532}
    volumes: [{name: data, persistentVolumeClaim: {claimName: pipeline}}]
    volumeMounts: [{name: data, mountPath: /data}]
