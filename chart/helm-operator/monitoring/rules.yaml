# One job is one Deployment: a shard with its replicas. The chart narrows the job
# matcher to its own by replacing its text, so spell it the same everywhere.
groups:
  - name: helm-operator
    rules:
      - alert: HelmOperatorDown
        expr: |-
          max by (namespace, job) (up{job=~".*helm-operator.*"}) == 0
          or absent(up{job=~".*helm-operator.*"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The operator is down.
          description: "No replica of the operator answers Prometheus. Releases keep running, and no change reaches them."

      - alert: HelmOperatorHasNoLeader
        expr: max by (namespace, job) (flux_helm_operator_leader{job=~".*helm-operator.*"}) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica of the operator acts.
          description: "Every replica of {{ $labels.namespace }}/{{ $labels.job }} stands by, or has not yet read the cluster."

      - alert: HelmOperatorHasSeveralLeaders
        expr: sum by (namespace, job) (flux_helm_operator_leader{job=~".*helm-operator.*"}) > 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Several replicas of the operator act at once.
          description: "{{ $value }} replicas of {{ $labels.namespace }}/{{ $labels.job }} act on the same releases. Turn leader election on."

      - alert: HelmOperatorRestarting
        expr: max by (namespace, job) (changes(process_start_time_seconds{job=~".*helm-operator.*"}[30m])) > 2
        labels:
          severity: warning
        annotations:
          summary: The operator keeps restarting.
          description: "A replica of {{ $labels.namespace }}/{{ $labels.job }} restarted {{ $value }} times in 30 minutes."

      - alert: HelmOperatorQueueBacklog
        expr: max by (namespace, job) (flux_helm_operator_release_queue_length_count{job=~".*helm-operator.*"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The operator does not keep up.
          description: "The queue of {{ $labels.namespace }}/{{ $labels.job }} has not been empty for 15 minutes."

      - alert: HelmOperatorGitFetchesFailing
        expr: |-
          sum by (namespace, job) (rate(flux_helm_operator_git_fetch_errors_total{job=~".*helm-operator.*"}[15m]))
          / sum by (namespace, job) (rate(flux_helm_operator_git_fetch_duration_seconds_count{job=~".*helm-operator.*"}[15m])) > 0.25
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Git repositories cannot be read.
          description: "{{ $value | humanizePercentage }} of the git fetches of {{ $labels.namespace }}/{{ $labels.job }} fail."

      - alert: HelmOperatorNotificationsFailing
        expr: min by (namespace, job, receiver) (flux_helm_operator_notification_receiver_up{job=~".*helm-operator.*"}) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Notifications do not reach a receiver.
          description: "The last request of {{ $labels.namespace }}/{{ $labels.job }} to the receiver {{ $labels.receiver }} has failed."

      # Ready would swing between false and unknown with each retry, and holds for a suspended release too.
      # Under Flux 2 it is also false while a healthy release waits, so a retry is told by what has failed.
      - alert: HelmReleaseNotReady
        expr: |-
          max by (namespace, job, target_cluster, target_namespace, release_name) (
            flux_helm_operator_release_condition_info{job=~".*helm-operator.*", condition="Reconciling"}
          ) == 1
          unless on (namespace, job, target_cluster, target_namespace, release_name) (
            flux_helm_operator_release_held_info{job=~".*helm-operator.*"}
            unless on (namespace, job, target_cluster, target_namespace, release_name) (
              flux_helm_operator_release_condition_info{job=~".*helm-operator.*", condition="Ready"} == -1
              and on (namespace, job, target_cluster, target_namespace, release_name)
              flux_helm_operator_release_condition_info{job=~".*helm-operator.*", condition=~"Released|TestSuccess"} == -1
            )
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A release does not become ready.
          description: "Release {{ $labels.target_namespace }}/{{ $labels.release_name }}{{ with $labels.target_cluster }} in the cluster {{ . }}{{ end }} has been in progress or retrying for 15 minutes."

      - alert: HelmReleaseStalled
        expr: |-
          max by (namespace, job, target_cluster, target_namespace, release_name) (
            flux_helm_operator_release_condition_info{job=~".*helm-operator.*", condition="Stalled"}
          ) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A release has failed and is not retried.
          description: "Release {{ $labels.target_namespace }}/{{ $labels.release_name }}{{ with $labels.target_cluster }} in the cluster {{ . }}{{ end }} needs a change to its chart or its HelmRelease."

      - alert: HelmReleaseDrifted
        expr: |-
          max by (namespace, job, target_cluster, target_namespace, release_name) (
            flux_helm_operator_release_condition_info{job=~".*helm-operator.*", condition="Drifted"}
          ) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A release's objects are not as its manifest says.
          description: "Release {{ $labels.target_namespace }}/{{ $labels.release_name }}{{ with $labels.target_cluster }} in the cluster {{ . }}{{ end }} has had drift for 15 minutes."

      - alert: HelmReleaseUnhealthy
        expr: |-
          max by (namespace, job, target_cluster, target_namespace, release_name) (
            flux_helm_operator_release_condition_info{job=~".*helm-operator.*", condition="Healthy"}
          ) == -1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A release's objects are not healthy.
          description: "Release {{ $labels.target_namespace }}/{{ $labels.release_name }}{{ with $labels.target_cluster }} in the cluster {{ . }}{{ end }} has been unhealthy for 10 minutes."

      # The range bridges a restart of the operator, which would otherwise begin the day anew.
      - alert: HelmReleaseRollbackForgotten
        expr: |-
          max by (namespace, job, target_cluster, target_namespace, release_name) (
            max_over_time(flux_helm_operator_release_held_info{job=~".*helm-operator.*", reason="ManualRollback"}[10m])
          )
        for: 24h
        labels:
          severity: warning
        annotations:
          summary: A release is still rolled back by hand.
          description: "Release {{ $labels.target_namespace }}/{{ $labels.release_name }}{{ with $labels.target_cluster }} in the cluster {{ . }}{{ end }} has taken no change from git for a day."

      # A HelmRelease that lost a release name has no series of its own.
      - alert: HelmReleaseConflict
        expr: max by (namespace, job, reason) (flux_helm_operator_conflicts{job=~".*helm-operator.*"}) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A HelmRelease wants what another has.
          description: "{{ $labels.namespace }}/{{ $labels.job }} refuses {{ $value }} of its HelmReleases with {{ $labels.reason }}."
