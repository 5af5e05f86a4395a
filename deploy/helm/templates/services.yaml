{{- /* A mesh that took TLS for plain gRPC would break it. */ -}}
{{- $protocol := hasKey (include "sparsewire.secrets" . | fromJson) "tls" | ternary "tls" "grpc" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "sparsewire.metadata" (list . "") | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "sparsewire.selector" . | nindent 4 }}
  ports:
    - name: grpc
      port: {{ int .Values.service.port }}
      targetPort: grpc
      appProtocol: {{ $protocol }}
---
{{- /* Its name resolves to every ready pod, so that an SDK balances calls and not connections. */}}
apiVersion: v1
kind: Service
metadata:
  {{- include "sparsewire.metadata" (list . "-headless") | nindent 2 }}
    app.kubernetes.io/component: headless
spec:
  clusterIP: None
  selector:
    {{- include "sparsewire.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: {{ $protocol }}}
    - {name: http, port: 9400, targetPort: http, appProtocol: http}
