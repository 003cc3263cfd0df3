{{- if (.Values.monitoring).enabled }}
{{- $own := dict "root" $ "component" "prometheus" }}
{{- $name := printf "%s-prometheus" .Release.Name }}
{{- $values := .Values.monitoring.prometheus }}
{{- $config := include "lowtide.monitoring.prometheusConfig" . }}
{{- $alerts := include "lowtide.monitoring.alerts" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "lowtide.labels" $own | nindent 4 }}
---
# Routers and consumers run in their users' namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Namespace }}-{{ $name }}
  labels: {{- include "lowtide.labels" $own | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Namespace }}-{{ $name }}
  labels: {{- include "lowtide.labels" $own | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Namespace }}-{{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "lowtide.labels" $own | nindent 4 }}
data:
  prometheus.yml: | {{- $config | nindent 4 }}
  alerts.yml: | {{- $alerts | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "lowtide.labels" $own | nindent 4 }}
spec:
  selector: {{- include "lowtide.selectorLabels" $own | nindent 4 }}
  ports:
    - {name: http, port: 9090, targetPort: http}
{{- if $values.storage }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "lowtide.labels" $own | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $values.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources: {requests: {storage: {{ quote $values.storage }}}}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "lowtide.labels" $own | nindent 4 }}
spec:
  replicas: 1
  strategy: {type: Recreate} # it locks its data folder
  selector:
    matchLabels: {{- include "lowtide.selectorLabels" $own | nindent 6 }}
  template:
    metadata:
      labels: {{- include "lowtide.labels" $own | nindent 8 }}
      annotations:
        checksum/config: {{ print $config $alerts | sha256sum | quote }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      {{- include "lowtide.pullSecrets" . | nindent 6 }}
      securityContext: {{ include "lowtide.monitoring.podSecurity" 65534 }}
      containers:
        - name: prometheus
          image: {{ quote $values.image }}
          args:
            - --config.file=/etc/prometheus/prometheus.yml
            - --storage.tsdb.path=/prometheus
            - --storage.tsdb.retention.time={{ $values.retention }}
          ports:
            - {name: http, containerPort: 9090}
          livenessProbe: {httpGet: {path: /-/healthy, port: http}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /-/ready, port: http}, timeoutSeconds: 5}
          resources: {{ toJson $values.resources }}
          securityContext: {{ include "lowtide.monitoring.containerSecurity" . }}
          volumeMounts:
            - {name: config, mountPath: /etc/prometheus, readOnly: true}
            - {name: token, mountPath: /etc/lowtide/metrics, readOnly: true}
            - {name: data, mountPath: /prometheus}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        - {name: token, secret: {secretName: {{ include "lowtide.metricsSecret" . | quote }}}}
        {{- if $values.storage }}
        - {name: data, persistentVolumeClaim: {claimName: {{ $name }}}}
        {{- else }}
        - {name: data, emptyDir: {}}
        {{- end }}
{{- end }}
