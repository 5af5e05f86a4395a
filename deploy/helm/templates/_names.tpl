{{/* At most 54 characters, which leaves room for -headless and still holds any release's name. */}}
{{- define "sparsewire.name" -}}
{{- $name := .Release.Name -}}
{{- if not (contains "sparsewire" $name) }}{{ $name = print $name "-sparsewire" }}{{ end -}}
{{- .Values.fullnameOverride | default $name | trunc 54 | trimSuffix "-" -}}
{{- end }}

{{- define "sparsewire.selector" -}}
app.kubernetes.io/name: sparsewire
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "sparsewire.labels" -}}
{{ include "sparsewire.selector" . }}
app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
app.kubernetes.io/managed-by: {{ quote .Release.Service }}
{{- end }}

{{/* Takes the root, and what to append to the name. */}}
{{- define "sparsewire.metadata" -}}
{{- $root := first . -}}
name: {{ print (include "sparsewire.name" $root) (last .) | quote }}
namespace: {{ quote $root.Release.Namespace }}
labels:
  {{- include "sparsewire.labels" $root | nindent 2 }}
{{- end }}
