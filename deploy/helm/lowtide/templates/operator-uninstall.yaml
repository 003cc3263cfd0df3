{{- /*
Releases every hold, twice. Before the release is deleted, a failure still stops the uninstall. Afterwards, no replica
is left to hold a Job that came in between. Argo CD has run the second since 2.10, long before the first, and matches
a hook's annotation whole, so each has objects of its own. An upgrade that removes this release's operator does the same.
*/}}
{{- $hooks := list }}
{{- if .Values.operator.enabled }}
{{- $hooks = list "pre-delete" "post-delete" }}
{{- else if and .Release.IsUpgrade (lookup "apps/v1" "Deployment" .Release.Namespace (printf "%s-operator" .Release.Name)) }}
{{- $hooks = list "pre-upgrade" "post-upgrade" }}
{{- end }}
{{- $settings := include "lowtide.config" (dict "root" $ "values" .Values.operator) | fromJson }}
{{- range $hook := $hooks }}
{{- $isLast := hasPrefix "post-" $hook }}
{{- $self := dict "root" $ "component" $hook }}
{{- $name := printf "%s-%s" $.Release.Name $hook }}
{{- $marks := dict "helm.sh/hook" $hook "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "lowtide.metadata" $self | nindent 2 }}
  annotations: {{ toJson $marks }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $.Release.Namespace }}-{{ $name }}
  annotations: {{ toJson $marks }}
rules:
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get, list, patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [kueue.x-k8s.io], resources: [clusterqueues, workloads], verbs: [get, list, patch]}
  - {apiGroups: [kueue.x-k8s.io], resources: [workloads/status], verbs: [patch]}
  - {apiGroups: [kueue.x-k8s.io], resources: [multikueueconfigs], verbs: [list]}
  - {apiGroups: [kueue.x-k8s.io], resources: [admissionchecks], verbs: [list{{ if $isLast }}, delete{{ end }}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $.Release.Namespace }}-{{ $name }}
  annotations: {{ toJson $marks }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $.Release.Namespace }}-{{ $name }}}
subjects: [{kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $.Release.Namespace }}}]
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "lowtide.metadata" $self | nindent 2 }}
  annotations: {{ merge (dict "helm.sh/hook-weight" "1") $marks | toJson }}
spec:
  backoffLimit: 4
  template:
    metadata:
      labels:
        {{- include "lowtide.labels" $self | nindent 8 }}
      annotations:
        sidecar.istio.io/inject: "false" # a sidecar would keep the Job from ending
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      enableServiceLinks: false
      {{- include "lowtide.pullSecrets" $ | nindent 6 }}
      {{- with pick $.Values.operator "nodeSelector" "tolerations" "priorityClassName" }}{{ toYaml . | nindent 6 }}{{ end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: release-jobs
          image: {{ include "lowtide.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [lowtide, release-jobs{{ if $isLast }}, --delete-check{{ end }}]
          env:
            - {name: LOWTIDE_MULTIKUEUE_DISPATCHER, value: {{ dig "multikueue_dispatcher" true $settings | quote }}}
          resources: {{ toJson $.Values.operator.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
      volumes: [{name: tmp, emptyDir: {}}]
{{- end }}
