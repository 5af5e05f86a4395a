{{/*
The Secrets in use, by purpose. Each has its `name`, and its `data` if the chart is to make it.
*/}}
{{- define "sparsewire.secrets" -}}
{{- $tls := .Values.tls -}}
{{- $tokens := .Values.tokens -}}
{{- $s3 := .Values.store.s3 -}}
{{- $keys := dict "AWS_ACCESS_KEY_ID" $s3.accessKeyId "AWS_SECRET_ACCESS_KEY" $s3.secretAccessKey -}}
{{- $secrets := dict -}}
{{- range list
  (list "tls" "tls" $tls (dict "tls.crt" $tls.certificate "tls.key" $tls.key))
  (list "client-ca" "tls.clientCa" $tls.clientCa (dict "ca.crt" $tls.clientCa.certificates))
  (list "tokens" "tokens" $tokens (dict "tokens" $tokens.file))
  (list "s3" "store.s3" $s3 $keys)
-}}
  {{- $purpose := index . 0 -}}
  {{- $where := index . 1 -}}
  {{- $existing := (index . 2).existingSecret -}}
  {{- $data := index . 3 -}}
  {{- $given := values $data | compact | len -}}
  {{- if and $existing $given -}}
    {{- fail (print $where " has both an existingSecret and the contents for a new one; give one") -}}
  {{- else if $existing -}}
    {{- $_ := set $secrets $purpose (dict "name" $existing) -}}
  {{- else if eq $given (len $data) -}}
    {{- $name := print (include "sparsewire.name" $) "-" $purpose -}}
    {{- $_ := set $secrets $purpose (dict "name" $name "data" $data) -}}
  {{- else if $given -}}
    {{- fail (print $where " has only one half of its pair; give the other too") -}}
  {{- end -}}
{{- end -}}
{{- toJson $secrets -}}
{{- end }}
