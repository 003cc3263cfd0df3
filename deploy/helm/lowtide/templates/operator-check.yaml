{{- /*
Made only where Kueue is installed, and not over a check that this release does not own. Helm never deletes it, since
Kueue's finalizer would keep it, unanswered, in the ClusterQueues. A hook takes it out of those, and then deletes it.
*/}}
{{- $api := "kueue.x-k8s.io/v1beta2" }}
{{- /* `helm upgrade --reuse-values` lacks a new default. */}}
{{- $name := dig "admissionCheck" "carbon" .Values.operator }}
{{- if and .Values.operator.enabled $name (.Capabilities.APIVersions.Has $api) }}
{{- $live := lookup $api "AdmissionCheck" "" $name }}
{{- $marks := dig "metadata" "annotations" dict $live }}
{{- $owner := list (get $marks "meta.helm.sh/release-namespace") (get $marks "meta.helm.sh/release-name") }}
{{- if and $live (ne $live.spec.controllerName "lowtide.dev/carbon") }}
{{- fail (printf "the AdmissionCheck %s belongs to %s; set operator.admissionCheck to another name" $name $live.spec.controllerName) }}
{{- else if or (not $live) (deepEqual $owner (list .Release.Namespace .Release.Name)) }}
apiVersion: {{ $api }}
kind: AdmissionCheck
metadata:
  name: {{ quote $name }}
  labels:
    {{- include "lowtide.labels" (dict "root" $ "component" "operator") | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  controllerName: lowtide.dev/carbon
{{- end }}
{{- end }}
