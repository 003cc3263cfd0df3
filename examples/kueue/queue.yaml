# A queue for trying Lowtide, which leaves your own queues alone.
apiVersion: kueue.x-k8s.io/v1beta2
kind: AdmissionCheck
metadata: {name: carbon}
spec: {controllerName: lowtide.dev/carbon}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: lowtide-trial}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: lowtide-trial}
spec:
  namespaceSelector: {}
  admissionChecksStrategy:
    admissionChecks: [{name: carbon}]
  resourceGroups:
    - coveredResources: [cpu, memory]
      flavors:
        - name: lowtide-trial
          resources: [{name: cpu, nominalQuota: 2}, {name: memory, nominalQuota: 2Gi}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: lowtide-trial
  annotations:
    lowtide.dev/deadline: 20m # short, so that the trial ends soon. Real savings take hours of slack
    lowtide.dev/runtime: 1m
spec: {clusterQueue: lowtide-trial}
