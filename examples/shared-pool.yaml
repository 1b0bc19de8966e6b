# Two departments share a Pool, three parts to one. Either may use all of it while the other has no jobs.
# This is a patch for a Pool, which keeps its nodeGroups:
#   kubectl patch kpool default --type merge --patch-file examples/shared-pool.yaml
#   kubectl kondor userprio
spec:
  fairShare:
    # What a department used this long ago counts half as much against it.
    halfLife: 10m
    namespaces:
    - name: physics
      weight: 3
    - name: biology
      weight: 1
      # Whatever it has used, this much of the cores that are present is served first.
      floor: 10%
      owners:
      # For batches with `owner: students`.
      - {name: students, maxJobsRunning: 100}
