{{- define "sparsewire.container" -}}
{{- $secrets := include "sparsewire.secrets" . | fromJson -}}
{{- $gpu := .Values.gpu -}}
{{- $tag := .Values.image.tag | default (print .Chart.AppVersion (ternary "" "-cpu" $gpu.enabled)) -}}
name: server
image: {{ print .Values.image.repository ":" $tag | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
args:
  {{- include "sparsewire.arguments" . | nindent 2 }}
{{- if or $secrets.s3 .Values.extraEnv }}
env:
  {{- with $secret := $secrets.s3 }}
  {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" "AWS_SESSION_TOKEN" }}
  - name: {{ . }}
    valueFrom:
      secretKeyRef:
        name: {{ quote $secret.name }}
        key: {{ . }}
        optional: {{ eq . "AWS_SESSION_TOKEN" }}
  {{- end }}
  {{- end }}
  {{- with .Values.extraEnv }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}
ports:
  - {name: grpc, containerPort: 50051, protocol: TCP}
  - {name: http, containerPort: 9400, protocol: TCP}
{{- /* Over HTTP, as the kubelet's gRPC probe has no TLS. None of them depends on the store. */}}
startupProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: {{ div (add1 .Values.startupSeconds) 2 }}
readinessProbe:
  httpGet: {path: /readyz, port: http}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 3
{{- /* Patient, as a restart loses all that is resident, and the server exits if its GPU hangs. */}}
livenessProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
{{- $resources := deepCopy .Values.resources }}
{{- if $gpu.enabled }}{{ $_ := set $resources.limits $gpu.resource 1 }}{{ end }}
resources:
  {{- toYaml $resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- /* A server that cannot start says why in one line, which `kubectl describe` then shows. */}}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  {{- /* Where the driver keeps what it compiles for a card that is newer than the image. */}}
  - {name: tmp, mountPath: /tmp}
  {{- if not .Values.store.s3.bucket }}
  - {name: store, mountPath: /var/lib/sparsewire}
  {{- end }}
  {{- /* Whole directories, as the kubelet never updates a subPath. */}}
  {{- range $purpose, $_ := omit $secrets "s3" }}
  - {name: {{ $purpose }}, mountPath: /etc/sparsewire/{{ $purpose }}, readOnly: true}
  {{- end }}
  {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}
