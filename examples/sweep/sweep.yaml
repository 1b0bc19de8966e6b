# One job for each row of params.csv. `run` in this folder submits it, and fetches the results.
apiVersion: kondor.dev/v1alpha1
kind: JobBatch
metadata:
  name: sweep
spec:
  job:
    image: python:3.13
    command: [python3, smooth.py, $(method), $(window)]
    # Sent once, however many jobs read them.
    inputs:
    - path: smooth.py
    - path: readings.txt
    outputs:
    - {path: result.json, to: $(method)-$(window).json}
    resources:
      requests: {cpu: 1, memory: 64Mi}
    retryMemory: [256Mi]
