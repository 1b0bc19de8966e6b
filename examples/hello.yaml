# 10,000 short jobs: 2,500 for each of four items.
#   kubectl apply -f examples/hello.yaml
#   kubectl get jobbatch hello --watch
#   kubectl kondor logs hello 0
apiVersion: kondor.dev/v1alpha1
kind: JobBatch
metadata:
  name: hello
spec:
  count: 2500
  items:
  - greeting: Hello
  - greeting: Hola
  - greeting: Bonjour
  - greeting: Namaste
  job:
    image: busybox:1.36
    # Kondor fills in $(greeting) from the job's item; the shell reads the other two from the environment.
    command: [sh, -c, 'echo "$(greeting) from job $KONDOR_INDEX on $KONDOR_NODE"']
    resources:
      requests: {cpu: 1, memory: 64Mi}
