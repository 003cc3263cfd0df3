{{- if .Values.operator.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-operator
  namespace: {{ .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Namespace }}-{{ .Release.Name }}-operator
rules:
  - apiGroups: [scheduling.carbonrouter.io]
    resources: [trafficschedules]
    verbs: [list, watch]
  - apiGroups: [scheduling.carbonrouter.io]
    resources: [trafficschedules/status]
    verbs: [patch]
  # It patches an Ensemble for its finalizer.
  - apiGroups: [lowtide.dev]
    resources: [ensembles]
    verbs: [list, watch, patch]
  - apiGroups: [lowtide.dev]
    resources: [ensembles/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [lowtide-broker, lowtide-team]
    verbs: [get]
  # It adopts a Job by patching its annotations and `suspend`, and never makes or deletes one.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, patch]
  # It fails the Job of a cancelled Workload, where that would block its CronJob.
  - apiGroups: [batch]
    resources: [jobs/status]
    verbs: [patch]
  # A CronJob's Job must end before the next is due.
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [get, list, watch]
  # As Kueue's AdmissionCheck and MultiKueue's dispatcher. It holds a Workload by `spec.active`.
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [get, list, watch, patch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads/status, admissionchecks/status]
    verbs: [patch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [admissionchecks, clusterqueues, localqueues, multikueueconfigs]
    verbs: [get, list, watch]
  # It reads the annotations of a Workload's owner, and puts the receipt there.
  - apiGroups: [jobset.x-k8s.io]
    resources: [jobsets]
    verbs: [get, patch]
  - apiGroups: [kubeflow.org]
    resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
    verbs: [get, patch]
  - apiGroups: [trainer.kubeflow.org]
    resources: [trainjobs]
    verbs: [get, patch]
  - apiGroups: [ray.io]
    resources: [rayclusters, rayjobs]
    verbs: [get, patch]
  - apiGroups: [workload.codeflare.dev]
    resources: [appwrappers]
    verbs: [get, patch]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    verbs: [get, patch]
  # It knows its cluster by this namespace's UID.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
  # Its replicas choose the one that acts.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [lowtide-operator]
    verbs: [get, create, patch]
  # An adopted Job is charged for the time in which its Pods ran. A Pod may also own a Workload.
  # A consumer's Pods show whether it has Istio's sidecar.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # What it makes. Server-side apply takes `create` and `patch`.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.istio.io]
    resources: [destinationrules, virtualservices]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [keda.sh]
    resources: [scaledobjects, triggerauthentications]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Namespace }}-{{ .Release.Name }}-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .Release.Namespace }}-{{ .Release.Name }}-operator
subjects:
  - kind: ServiceAccount
    name: {{ .Release.Name }}-operator
    namespace: {{ .Release.Namespace }}
{{- end }}
