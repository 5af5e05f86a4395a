{{- range $purpose, $secret := include "sparsewire.secrets" . | fromJson }}
{{- with $secret.data }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "sparsewire.metadata" (list $ (print "-" $purpose)) | nindent 2 }}
type: {{ eq $purpose "tls" | ternary "kubernetes.io/tls" "Opaque" }}
data:
  {{- range $key, $text := . }}
  {{ $key }}: {{ b64enc $text | quote }}
  {{- end }}
{{- end }}
{{- end }}
