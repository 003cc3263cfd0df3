{{- if ((.Values.monitoring).prometheusOperator).enabled }}
{{- if .Values.monitoring.enabled }}
{{- fail "monitoring.enabled and monitoring.prometheusOperator.enabled would raise each alert twice. Set only one." }}
{{- end }}
{{- $own := dict "root" $ "component" "monitoring" }}
{{- $labels := merge (include "lowtide.labels" $own | fromYaml) .Values.monitoring.prometheusOperator.labels }}
{{- $components := include "lowtide.monitoring.components" . | splitList " " }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: lowtide
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: {{ toJson $components }}}
  endpoints:
    - port: http
      interval: 15s
      authorization: {credentials: {name: {{ include "lowtide.metricsSecret" . | quote }}, key: token}}
      honorLabels: true # lowtide_carbon_fetches_total has a `service` of its own
      relabelings:
        - sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          targetLabel: job
          replacement: lowtide-$1
          action: replace
        - sourceLabels: [job, __meta_kubernetes_pod_node_name]
          regex: lowtide-cpu-scheduler;(.+)
          targetLabel: instance
          action: replace
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{ toJson $labels }}
spec: {{- include "lowtide.monitoring.alerts" . | nindent 2 }}
{{- range $path, $_ := .Files.Glob "files/monitoring/dashboards/*" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-dashboard-{{ base $path | trimSuffix ".json" }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{ merge (dict "grafana_dashboard" "1") $labels | toJson }}
data:
  lowtide-{{ base $path }}: | {{- $.Files.Get $path | nindent 4 }}
{{- end }}
{{- end }}
