# An ordinary Job of Kueue's. Its deadline comes from its LocalQueue, in queue.yaml.
apiVersion: batch/v1
kind: Job
metadata:
  name: report
  labels: {kueue.x-k8s.io/queue-name: lowtide-trial}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: report
          image: busybox:1
          command: [sleep, "5"]
          resources:
            requests: {cpu: "1", memory: 256Mi}
