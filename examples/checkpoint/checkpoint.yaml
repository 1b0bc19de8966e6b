# A job that saves its state when it is told to stop, and goes on from there on the next node.
# So it may start on a borrowed node however soon that closes. To see it move, while `run` runs:
#   kubectl kondor reclaim NODE --now
apiVersion: kondor.dev/v1alpha1
kind: JobBatch
metadata:
  name: long
spec:
  job:
    image: busybox:1.36
    # $$( is how a command writes the shell's own $(.
    command:
    - sh
    - -ec
    - |
      step=0 sum=0 stopping=false
      trap stopping=true TERM
      [ ! -e state ] || read -r step sum <state
      echo "from step $step on $KONDOR_NODE"
      while [ $step -lt 40 ]; do
        if $stopping; then echo $step $sum >state; exit; fi
        step=$$((step + 1))
        sum=$$((sum + step))
        sleep 0.5 || true
      done
      echo $sum >sum.txt
    checkpoint: {paths: [state]}
    outputs: [{path: sum.txt}]
