{{- if .Values.configureRepositories.repositories -}}
{{- $entries := deepCopy .Values.configureRepositories.repositories -}}
{{- range $entry := $entries -}}
  {{- range $key, $value := $entry -}}
    {{- if kindIs "string" $value }}{{ $_ := set $entry $key (include "helm-operator.plainText" $value) }}{{ end -}}
  {{- end -}}
{{- end -}}
apiVersion: v1
kind: Secret
{{ include "helm-operator.metadata" (list . (include "helm-operator.repositoriesSecretName" .)) }}
type: Opaque
data:
  repositories.yaml: {{ dict "apiVersion" "v1" "repositories" $entries | toYaml | b64enc }}
{{- end }}
