{{/* Empty if the web page is off. An upgrade with --reuse-values may lack the values. */}}
{{- define "helm-operator.hasUI" -}}
{{ if (.Values.ui).enabled }}true{{ end }}
{{- end }}

{{/* It names a Service too, hence the length. */}}
{{- define "helm-operator.uiName" -}}
{{ include "helm-operator.fullname" . | trunc 60 | trimSuffix "-" }}-ui
{{- end }}

{{/* The flags of the web page, as a YAML list. */}}
{{- define "helm-operator.uiArgs" -}}
{{- $ui := .Values.ui -}}
{{- $oidc := $ui.oidc | default dict -}}
{{- $flags := dict
  "listen" ":3031"
  "url" (required "ui.enabled needs ui.url" $ui.url)
  "session-key-file" "/etc/fluxd/ui/session-key"
  "session-lifetime" $ui.sessionLifetime
  "oidc-issuer" (required "ui.enabled needs ui.oidc.issuer: the page has no anonymous mode" $oidc.issuer)
  "oidc-client-id" (required "ui.enabled needs ui.oidc.clientID" $oidc.clientID)
  "oidc-client-secret-file" "/etc/fluxd/ui/client-secret"
  "oidc-ca-file" (empty $oidc.hasCA | ternary "" "/etc/fluxd/ui/ca.crt")
  "oidc-user-claim" $oidc.userClaim
  "oidc-groups-claim" $oidc.groupsClaim
  "oidc-prefix" $oidc.prefix
-}}
{{- $args := list -}}
{{- range $name, $value := $flags }}{{ if $value }}{{ $args = append $args (printf "--ui-%s=%v" $name $value) }}{{ end }}{{ end -}}
{{- if hasKey $oidc "scopes" }}{{ $args = append $args (print "--ui-oidc-scopes=" (join "," $oidc.scopes)) }}{{ end -}}
{{- range $oidc.groups }}{{ $args = append $args (print "--ui-oidc-groups=" .) }}{{ end -}}
{{ toYaml $args }}
{{- end }}

{{/* RBAC cannot limit a right to the names with a prefix, but it can to a list of groups. */}}
{{- define "helm-operator.rules.ui" -}}
{{- $oidc := .Values.ui.oidc -}}
- apiGroups: [""]
  resources: [users]
  verbs: [impersonate]
- apiGroups: [""]
  resources: [groups]
  verbs: [impersonate]
  {{- with $oidc.groups }}
  resourceNames:
    {{- range . }}
    - {{ print ($oidc.prefix | default "oidc:") . | quote }}
    {{- end }}
  {{- end }}
{{- end }}
