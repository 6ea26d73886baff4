{{- $name := include "helm-operator.fullname" . -}}
{{- $ssh := .Values.git.ssh -}}
{{- $public := $ssh.trustPublicHosts | ternary (.Files.Get "files/known_hosts") "" -}}
apiVersion: v1
kind: ConfigMap
{{ include "helm-operator.metadata" (list . (print $name "-known-hosts")) }}
data:
  {{- dict "ssh_known_hosts" (print (include "helm-operator.plainText" (print $public ($ssh.known_hosts | default ""))) "\n") | toYaml | nindent 2 }}
{{- /* It has no data here, so upgrades keep a key that was put in it, also under Flux v1's chart. */}}
{{- if has ($ssh.secretName | default "") (list "" (print $name "-git-deploy")) }}
---
apiVersion: v1
kind: Secret
{{ include "helm-operator.metadata" (list . (print $name "-git-deploy")) }}
type: Opaque
{{- end }}
