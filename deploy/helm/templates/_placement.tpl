{{- define "sparsewire.placement" -}}
{{- $placement := pick .Values "nodeSelector" "affinity" "runtimeClassName" "priorityClassName" -}}

{{- $tolerations := .Values.tolerations | default list -}}
{{- if .Values.gpu.enabled -}}
  {{- $gpu := dict "key" "nvidia.com/gpu" "operator" "Exists" "effect" "NoSchedule" -}}
  {{- $tolerations = append $tolerations $gpu -}}
{{- end -}}
{{- $_ := set $placement "tolerations" $tolerations -}}

{{- /* A preference, so that a replica never waits while a GPU is free. */ -}}
{{- $spread := list -}}
{{- $peers := dict "matchLabels" (include "sparsewire.selector" . | fromYaml) -}}
{{- range .Values.spreadOver -}}
  {{- $spread = append $spread (dict
    "topologyKey" . "maxSkew" 1 "whenUnsatisfiable" "ScheduleAnyway" "labelSelector" $peers) -}}
{{- end -}}
{{- $_ := set $placement "topologySpreadConstraints" $spread -}}

{{- range $field, $value := $placement -}}
  {{- if not $value }}{{ $_ := unset $placement $field }}{{ end -}}
{{- end -}}
{{- with $placement }}{{ toYaml . }}{{ end -}}
{{- end }}
