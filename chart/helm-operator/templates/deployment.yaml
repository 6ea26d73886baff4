{{- $volumes := include "helm-operator.volumes" . | fromYaml -}}
{{- $scrape := .Values.prometheus.enabled | ternary (dict "prometheus.io/scrape" "true" "prometheus.io/port" "3030") dict -}}
apiVersion: apps/v1
kind: Deployment
{{ include "helm-operator.metadata" (list . (include "helm-operator.fullname" .)) }}
spec:
  replicas: {{ int .Values.replicaCount }}
  strategy:
    {{- if include "helm-operator.elects" . }}
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    {{- else }}
    type: Recreate
    {{- end }}
  selector:
    matchLabels:
      {{- include "helm-operator.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- range $key, $value := merge (include "helm-operator.labels" . | fromYaml) (.Values.podLabels | default dict) }}
        {{ $key }}: {{ quote $value }}
        {{- end }}
      {{- with mergeOverwrite $scrape (.Values.podAnnotations | default dict) }}
      annotations:
        {{- range $key, $value := . }}
        {{ $key }}: {{ quote $value }}
        {{- end }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "helm-operator.serviceAccountName" . | quote }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      {{- with .Values.image.pullSecret }}
      imagePullSecrets:
        - name: {{ quote . }}
      {{- end }}
      {{- range $field := list "securityContext" "terminationGracePeriodSeconds" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "hostAliases" "dnsPolicy" "dnsConfig" "initContainers" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "helm-operator.selectorLabels" . | nindent 14 }}
      {{- end }}
      containers:
        - name: helm-operator
          image: {{ include "helm-operator.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- include "helm-operator.args" . | nindent 12 }}
          env:
            {{- /* The user is not root, but Flux v1's users mount .netrc and .ssh there. */}}
            - name: HOME
              value: /root
            - name: TMPDIR
              value: /var/tmp
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef:
                  resource: limits.memory
                  divisor: "1"
            {{- with .Values.extraEnvs }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: 3030
            {{- if .Values.admissionWebhook.enabled }}
            - name: admission
              containerPort: 9443
            {{- end }}
            {{- if include "helm-operator.hasUI" . }}
            - name: ui
              containerPort: 3031
            {{- end }}
          {{- range $probe, $path := dict "livenessProbe" "/healthz" "readinessProbe" "/readyz" }}
          {{ $probe }}:
            {{- merge dict (get $.Values $probe | default dict) (dict "httpGet" (dict "path" $path "port" "http")) | toYaml | nindent 12 }}
          {{- end }}
          resources:
            {{- /* Not in values.yaml, where Helm would merge this limit with a user's greater request. */}}
            {{- .Values.resources | default (dict "requests" (dict "cpu" "50m" "memory" "160Mi") "limits" (dict "memory" "1Gi")) | toYaml | nindent 12 }}
          {{- with .Values.containerSecurityContext.helmOperator }}
          securityContext:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          volumeMounts:
            {{- range $name, $volume := $volumes }}
            - name: {{ $name }}
              mountPath: {{ $volume.path }}
              {{- if ne $name "cache" }}
              readOnly: true
              {{- end }}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- with .Values.sidecarContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
        {{- range $name, $volume := $volumes }}
        - name: {{ $name }}
          {{- toYaml $volume.source | nindent 10 }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
