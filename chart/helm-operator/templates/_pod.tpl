{{- define "helm-operator.args" -}}
{{- $v := .Values -}}
{{- $flags := dict
  "allow-namespace" (include "helm-operator.watchedNamespace" .)
  "chart-claim-scope" $v.chartClaimScope
  "charts-sync-interval" $v.chartsSyncInterval
  "claim-namespace" $v.claimNamespace
  "enabled-helm-versions" $v.helm.versions
  "git-default-ref" $v.git.defaultRef
  "git-poll-interval" $v.git.pollInterval
  "git-timeout" $v.git.timeout
  "leader-elect" (include "helm-operator.elects" .)
  "listen" ":3030"
  "log-format" $v.logFormat
  "log-release-diffs" $v.logReleaseDiffs
  "protect-data" $v.protectData
  "render-memory" $v.renderMemory
  "render-timeout" $v.renderTimeout
  "status-update-interval" $v.statusUpdateInterval
  "update-chart-deps" (eq $v.updateChartDeps false | ternary "false" "")
  "watch-health" $v.watchHealth
  "watch-label-selector" $v.watchLabelSelector
  "workers" $v.workers
-}}
{{- $args := list -}}
{{- range $name, $value := merge $flags (include "helm-operator.fluxFlags" . | fromYaml) -}}
  {{- if $value }}{{ $args = append $args (printf "--%s=%v" $name $value) }}{{ end -}}
{{- end -}}
{{- range $v.exclusiveCharts -}}
  {{- $args = append $args (print "--exclusive-chart=" .) -}}
{{- end -}}
{{- if $v.multiTenancy.enabled -}}
  {{- $args = concat $args (list "--no-cross-namespace-refs" (print "--default-service-account=" $v.multiTenancy.defaultServiceAccount)) -}}
{{- end -}}
{{- if $v.configureRepositories.enable -}}
  {{- $args = append $args "--helm-repository-import=v3:/etc/fluxd/repositories/repositories.yaml" -}}
{{- end -}}
{{- if $v.pushWebhook.secretName -}}
  {{- $args = append $args (print "--webhook-secret-file=/etc/fluxd/push-webhook/" $v.pushWebhook.secretKey) -}}
{{- end -}}
{{- if ($v.notifications).secretName -}}
  {{- $args = append $args (print "--notify-config=/etc/fluxd/notifications/" ($v.notifications.secretKey | default "notify.yaml")) -}}
{{- end -}}
{{- if $v.admissionWebhook.enabled -}}
  {{- $args = concat $args (list "--admission-listen=:9443" (print "--admission-config=" (include "helm-operator.admissionName" .))) -}}
  {{- if $v.admissionWebhook.certSecretName }}{{ $args = append $args "--admission-cert-dir=/etc/fluxd/admission" }}{{ end -}}
{{- end -}}
{{- if include "helm-operator.hasUI" . -}}
  {{- $args = concat $args (include "helm-operator.uiArgs" . | fromYamlArray) -}}
{{- end -}}
{{ concat $args ($v.extraArgs | default list) | toYaml }}
{{- end }}

{{/*
The chart's volumes by name, each with its path and source. None is mounted by
subPath, so a changed Secret or ConfigMap reaches the operator without a restart.
*/}}
{{- define "helm-operator.volumes" -}}
{{- $ssh := .Values.git.ssh -}}
cache:
  path: /var/tmp
  source:
    emptyDir: {{ with .Values.cache.sizeLimit }}{sizeLimit: {{ quote . }}}{{ else }}{}{{ end }}
{{- $secrets := dict }}
{{- if not .Values.multiTenancy.enabled }}
{{- $_ := set $secrets "ssh" ($ssh.secretName | default (print (include "helm-operator.fullname" .) "-git-deploy")) }}
known-hosts:
  path: /etc/ssh
  source:
    configMap: {name: {{ include "helm-operator.fullname" . }}-known-hosts}
{{- with $ssh.configMapName }}
ssh-config:
  path: /root/.ssh
  source:
    configMap:
      name: {{ quote . }}
      items: [{key: {{ $ssh.configMapKey | default "config" | quote }}, path: config}]
{{- end }}
{{- end }}
{{- if .Values.configureRepositories.enable }}{{ $_ := set $secrets "repositories" (include "helm-operator.repositoriesSecretName" .) }}{{ end }}
{{- with .Values.pushWebhook.secretName }}{{ $_ := set $secrets "push-webhook" . }}{{ end }}
{{- with (.Values.notifications).secretName }}{{ $_ := set $secrets "notifications" . }}{{ end }}
{{- with and .Values.admissionWebhook.enabled .Values.admissionWebhook.certSecretName }}{{ $_ := set $secrets "admission" . }}{{ end }}
{{- if include "helm-operator.hasUI" . }}{{ $_ := set $secrets "ui" (required "ui.enabled needs ui.secretName" .Values.ui.secretName) }}{{ end }}
{{- range $folder, $secret := $secrets }}
{{ $folder }}-secret:
  path: /etc/fluxd/{{ $folder }}
  source:
    secret: {secretName: {{ quote $secret }}, defaultMode: 0440}
{{- end }}
{{- end }}
