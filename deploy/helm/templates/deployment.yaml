{{- $secrets := include "sparsewire.secrets" . | fromJson -}}
{{- $annotations := .Values.podAnnotations | default dict | deepCopy -}}
{{- if .Values.monitoring.scrapeAnnotations -}}
  {{- $_ := merge $annotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" "9400") -}}
{{- end -}}
{{- /* The other secrets are files, which the server reads again. These are variables. */ -}}
{{- with ($secrets.s3).data -}}
  {{- $_ := set $annotations "checksum/s3-keys" (toJson . | sha256sum) -}}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "sparsewire.metadata" (list . "") | nindent 2 }}
spec:
  {{- /* Under an autoscaler, the field would undo its work at each upgrade. */}}
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicas }}
  {{- end }}
  minReadySeconds: {{ int .Values.rollout.minReadySeconds }}
  progressDeadlineSeconds: {{ int .Values.rollout.progressDeadlineSeconds }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      {{- pick .Values.rollout "maxSurge" "maxUnavailable" | toYaml | nindent 6 }}
  selector:
    matchLabels:
      {{- include "sparsewire.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "sparsewire.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      {{- /* A Service called sparsewire would set SPARSEWIRE_* variables, which the flags own. */}}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.drain.delaySeconds .Values.drain.timeoutSeconds 5 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- include "sparsewire.placement" . | nindent 6 }}
      containers:
        - {{ include "sparsewire.container" . | indent 10 | trim }}
      volumes:
        - name: tmp
          emptyDir: {}
        {{- if not .Values.store.s3.bucket }}
        {{- $claim := print (include "sparsewire.name" .) "-store" }}
        - name: store
          persistentVolumeClaim:
            claimName: {{ .Values.store.volume.existingClaim | default $claim | quote }}
        {{- end }}
        {{- range $purpose, $secret := omit $secrets "s3" }}
        - name: {{ $purpose }}
          secret:
            secretName: {{ quote $secret.name }}
            defaultMode: 0440
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
