{{/*
The server's own defaults leave a small container too little for staging and the allocator.
*/}}
{{- define "sparsewire.budgets" -}}
{{- $limit := .Values.resources.limits.memory -}}
{{- $mebibytes := mul (regexFind "^[0-9]+" $limit) (hasSuffix "Gi" $limit | ternary 1024 1) -}}
{{- $usable := max (sub $mebibytes 2048) (div $mebibytes 2) -}}
{{- $budgets := list "max-admitted-bytes" "cache-bytes" -}}
{{- if not .Values.gpu.enabled -}}
  {{- $budgets = concat $budgets (list "resident-bytes" "workspace-bytes") -}}
{{- end -}}
{{- range $budgets }}
{{ . }}: {{ div $usable (len $budgets) }}MiB
{{- end }}
{{- end }}

{{- define "sparsewire.arguments" -}}
{{- $secrets := include "sparsewire.secrets" . | fromJson -}}
- --listen=0.0.0.0:50051
- --http=0.0.0.0:9400
- --insecure-http
- --backend={{ ternary "cuda" "cpu" .Values.gpu.enabled }}
- --drain-delay={{ int .Values.drain.delaySeconds }}s
- --drain-timeout={{ int .Values.drain.timeoutSeconds }}s
{{- $s3 := .Values.store.s3 }}
{{- if $s3.bucket }}
- {{ print "--store=s3://" $s3.bucket "/" (trimAll "/" $s3.prefix) | trimSuffix "/" | quote }}
{{- with $s3.endpoint }}
- {{ print "--s3-endpoint=" . | quote }}
{{- end }}
{{- with $s3.region }}
- {{ print "--s3-region=" . | quote }}
{{- end }}
{{- else }}
- --store=/var/lib/sparsewire
{{- end }}
{{- if $secrets.tls }}
- --tls-cert=/etc/sparsewire/tls/tls.crt
- --tls-key=/etc/sparsewire/tls/tls.key
{{- end }}
{{- if hasKey $secrets "client-ca" }}
- --tls-client-ca=/etc/sparsewire/client-ca/ca.crt
{{- end }}
{{- if $secrets.tokens }}
- --tokens=/etc/sparsewire/tokens/tokens
{{- end }}
{{- if .Values.insecure }}
- --insecure
{{- end }}
{{- $budgets := include "sparsewire.budgets" . | fromYaml }}
{{- range $flag, $value := .Values.flags | default dict | mergeOverwrite $budgets }}
{{- /* Helm reads a number as a float, which would print as 1e+09. */}}
{{- if kindIs "float64" $value }}{{ $value = int64 $value }}{{ end }}
{{- if kindIs "slice" $value }}{{ $value = join "," $value }}{{ end }}
{{- with toString $value }}
- {{ print "--" $flag "=" . | quote }}
{{- end }}
{{- end }}
{{- end }}
