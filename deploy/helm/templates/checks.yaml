{{- /* Renders nothing. It refuses what the schema allows but cannot work. */ -}}
{{- $secrets := include "sparsewire.secrets" . | fromJson -}}
{{- $s3 := .Values.store.s3 -}}
{{- $scaling := .Values.autoscaling -}}
{{- $rollout := .Values.rollout -}}

{{- $name := include "sparsewire.name" . -}}
{{- if not (regexMatch "^[a-z][-a-z0-9]*$" $name) -}}
  {{- fail (printf "%q cannot name a Service, which must start with a letter and have no dot; set fullnameOverride" $name) -}}
{{- end -}}

{{- $mutual := hasKey $secrets "client-ca" -}}
{{- if and $mutual (not $secrets.tls) -}}
  {{- fail "tls.clientCa needs the server's own certificate: set tls.existingSecret, or tls.certificate and tls.key" -}}
{{- end -}}
{{- if not (or .Values.insecure (and $secrets.tls (or $secrets.tokens $mutual))) -}}
  {{- fail "the server needs tls, and either tokens or tls.clientCa; or else insecure=true, which lets anyone in" -}}
{{- end -}}

{{- if and $s3.bucket (not $secrets.s3) -}}
  {{- fail "store.s3 needs keys: set its existingSecret, or its accessKeyId and secretAccessKey" -}}
{{- end -}}
{{- if and (not $s3.bucket) (values $s3 | compact) -}}
  {{- fail "store.s3 has settings but no bucket, so the matrices would go to a volume; set store.s3.bucket" -}}
{{- end -}}

{{- $surges := not (has (toString $rollout.maxSurge) (list "0" "0%")) -}}
{{- if not (or $s3.bucket (eq .Values.store.volume.accessMode "ReadWriteMany")) -}}
  {{- $remedy := "a store that pods can share: set store.s3.bucket, or store.volume.accessMode=ReadWriteMany" -}}
  {{- if $scaling.enabled -}}
    {{- fail (print "autoscaling needs " $remedy) -}}
  {{- else if gt (int .Values.replicas) 1 -}}
    {{- fail (print "several replicas need " $remedy) -}}
  {{- else if $surges -}}
    {{- fail (print "rollout.maxSurge needs " $remedy) -}}
  {{- end -}}
{{- end -}}

{{- if and (not $surges) (has (toString $rollout.maxUnavailable) (list "0" "0%")) -}}
  {{- fail "rollout.maxSurge and rollout.maxUnavailable are both 0, so no pod could be replaced" -}}
{{- end -}}
{{- if le (int $rollout.progressDeadlineSeconds) (add .Values.startupSeconds $rollout.minReadySeconds) -}}
  {{- fail "rollout.progressDeadlineSeconds must be more than startupSeconds and rollout.minReadySeconds together" -}}
{{- end -}}
{{- if and $scaling.enabled (gt (int $scaling.minReplicas) (int $scaling.maxReplicas)) -}}
  {{- fail "autoscaling.minReplicas is more than autoscaling.maxReplicas" -}}
{{- end -}}

{{- if and .Values.monitoring.scrapeAnnotations .Values.monitoring.serviceMonitor -}}
  {{- fail "monitoring has both scrapeAnnotations and serviceMonitor, which would count each call twice" -}}
{{- end -}}
{{- $own := include "sparsewire.labels" . | fromYaml -}}
{{- range keys (default dict .Values.podLabels) (default dict .Values.monitoring.labels) -}}
  {{- if hasKey $own . }}{{ fail (printf "the chart sets the label %q itself" .) }}{{ end -}}
{{- end -}}
