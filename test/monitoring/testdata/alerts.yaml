rule_files:
  - ../../../chart/helm-operator/monitoring/rules.yaml
evaluation_interval: 1m

tests:
  - name: one replica of a shard goes down and then the other, while another shard is up
    interval: 1m
    input_series:
      - series: 'up{namespace="flux", job="helm-operator", instance="a"}'
        values: 0x30
      - series: 'up{namespace="flux", job="helm-operator", instance="b"}'
        values: 1x9 0x20
      - series: 'up{namespace="flux", job="helm-operator-b", instance="c"}'
        values: 1x30
    alert_rule_test:
      - {alertname: HelmOperatorDown, eval_time: 14m, exp_alerts: []}
      - alertname: HelmOperatorDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: flux, job: helm-operator}
            exp_annotations:
              summary: The operator is down.
              description: No replica of the operator answers Prometheus. Releases keep running, and no change reaches them.

  - name: there is no target at all
    interval: 1m
    input_series: []
    alert_rule_test:
      - {alertname: HelmOperatorDown, eval_time: 4m, exp_alerts: []}
      - alertname: HelmOperatorDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The operator is down.
              description: No replica of the operator answers Prometheus. Releases keep running, and no change reaches them.

  - name: a standby takes over and then stands by again, while another shard has its leader
    interval: 1m
    input_series:
      - series: 'flux_helm_operator_leader{namespace="flux", job="helm-operator", instance="a"}'
        values: 1x4 0x25
      - series: 'flux_helm_operator_leader{namespace="flux", job="helm-operator", instance="b"}'
        values: 0x5 1x8 0x15
      - series: 'flux_helm_operator_leader{namespace="flux", job="helm-operator-b", instance="c"}'
        values: 1x30
    alert_rule_test:
      - {alertname: HelmOperatorHasNoLeader, eval_time: 14m, exp_alerts: []}
      - {alertname: HelmOperatorHasNoLeader, eval_time: 19m, exp_alerts: []}
      - alertname: HelmOperatorHasNoLeader
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: flux, job: helm-operator}
            exp_annotations:
              summary: No replica of the operator acts.
              description: Every replica of flux/helm-operator stands by, or has not yet read the cluster.

  - name: two shards have a leader each, and then one has two
    interval: 1m
    input_series:
      - series: 'flux_helm_operator_leader{namespace="flux", job="helm-operator", instance="a"}'
        values: 1x30
      - series: 'flux_helm_operator_leader{namespace="flux", job="helm-operator", instance="b"}'
        values: 0x9 1x20
      - series: 'flux_helm_operator_leader{namespace="flux", job="helm-operator-b", instance="c"}'
        values: 1x30
    alert_rule_test:
      - {alertname: HelmOperatorHasSeveralLeaders, eval_time: 14m, exp_alerts: []}
      - alertname: HelmOperatorHasSeveralLeaders
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: flux, job: helm-operator}
            exp_annotations:
              summary: Several replicas of the operator act at once.
              description: 2 replicas of flux/helm-operator act on the same releases. Turn leader election on.

  - name: a replica restarts three times and then runs
    interval: 1m
    input_series:
      - series: 'process_start_time_seconds{namespace="flux", job="helm-operator", instance="a"}'
        values: 0x4 300x4 600x4 900x45
      - series: 'process_start_time_seconds{namespace="flux", job="helm-operator", instance="b"}'
        values: 0x4 300x55
    alert_rule_test:
      - {alertname: HelmOperatorRestarting, eval_time: 14m, exp_alerts: []}
      - alertname: HelmOperatorRestarting
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: flux, job: helm-operator}
            exp_annotations:
              summary: The operator keeps restarting.
              description: A replica of flux/helm-operator restarted 3 times in 30 minutes.
      - {alertname: HelmOperatorRestarting, eval_time: 40m, exp_alerts: []}

  - name: the leader's queue drains once and then no more
    interval: 1m
    input_series:
      - series: 'flux_helm_operator_release_queue_length_count{namespace="flux", job="helm-operator", instance="a"}'
        values: 50x9 0 50x20
      - series: 'flux_helm_operator_release_queue_length_count{namespace="flux", job="helm-operator", instance="b"}'
        values: 0x31
    alert_rule_test:
      - {alertname: HelmOperatorQueueBacklog, eval_time: 25m, exp_alerts: []}
      - alertname: HelmOperatorQueueBacklog
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: flux, job: helm-operator}
            exp_annotations:
              summary: The operator does not keep up.
              description: The queue of flux/helm-operator has not been empty for 15 minutes.

  - name: half of one shard's fetches fail, a tenth of another's, and a third makes none
    interval: 1m
    input_series:
      - series: 'flux_helm_operator_git_fetch_errors_total{namespace="flux", job="helm-operator", instance="a"}'
        values: 0+5x40
      - series: 'flux_helm_operator_git_fetch_duration_seconds_count{namespace="flux", job="helm-operator", instance="a"}'
        values: 0+10x40
      - series: 'flux_helm_operator_git_fetch_errors_total{namespace="flux", job="helm-operator-b", instance="b"}'
        values: 0+1x40
      - series: 'flux_helm_operator_git_fetch_duration_seconds_count{namespace="flux", job="helm-operator-b", instance="b"}'
        values: 0+10x40
      - series: 'flux_helm_operator_git_fetch_errors_total{namespace="flux", job="helm-operator-c", instance="c"}'
        values: 0x40
      - series: 'flux_helm_operator_git_fetch_duration_seconds_count{namespace="flux", job="helm-operator-c", instance="c"}'
        values: 0x40
    alert_rule_test:
      - {alertname: HelmOperatorGitFetchesFailing, eval_time: 14m, exp_alerts: []}
      - alertname: HelmOperatorGitFetchesFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: flux, job: helm-operator}
            exp_annotations:
              summary: Git repositories cannot be read.
              description: 50% of the git fetches of flux/helm-operator fail.

  - name: a release retries across a failover, another is slow, and a third is suspended
    interval: 1m
    input_series:
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Reconciling", target_namespace="shop", release_name="web"}'
        values: 1x7 stale
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="b", condition="Reconciling", target_namespace="shop", release_name="web"}'
        values: _x8 1x20
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Reconciling", target_namespace="shop", release_name="slow"}'
        values: 1x7 stale
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="b", condition="Ready", target_namespace="shop", release_name="suspended"}'
        values: -1x30
    alert_rule_test:
      - {alertname: HelmReleaseNotReady, eval_time: 14m, exp_alerts: []}
      - alertname: HelmReleaseNotReady
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: flux, job: helm-operator, target_namespace: shop, release_name: web}
            exp_annotations:
              summary: A release does not become ready.
              description: Release shop/web has been in progress or retrying for 15 minutes.

  - name: a release stalls and is mended, beside one that is ready
    interval: 1m
    input_series:
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Stalled", target_namespace="shop", release_name="web"}'
        values: 1x9 stale
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Ready", target_namespace="shop", release_name="fine"}'
        values: 1x30
    alert_rule_test:
      - {alertname: HelmReleaseStalled, eval_time: 4m, exp_alerts: []}
      - alertname: HelmReleaseStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: flux, job: helm-operator, target_namespace: shop, release_name: web}
            exp_annotations:
              summary: A release has failed and is not retried.
              description: Release shop/web needs a change to its chart or its HelmRelease.
      - {alertname: HelmReleaseStalled, eval_time: 10m, exp_alerts: []}

  - name: a change waits for its window, and so does the retry of a failure
    interval: 1m
    input_series:
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Reconciling", target_namespace="shop", release_name="waiting"}'
        values: 1x30
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Ready", target_namespace="shop", release_name="waiting"}'
        values: 0x30
      - series: 'flux_helm_operator_release_held_info{namespace="flux", job="helm-operator", instance="a", reason="OutsideWindow", target_namespace="shop", release_name="waiting"}'
        values: 1x30
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Reconciling", target_namespace="shop", release_name="broken"}'
        values: 1x30
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Ready", target_namespace="shop", release_name="broken"}'
        values: -1x30
      - series: 'flux_helm_operator_release_held_info{namespace="flux", job="helm-operator", instance="a", reason="OutsideWindow", target_namespace="shop", release_name="broken"}'
        values: 1x30
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Released", target_namespace="shop", release_name="broken"}'
        values: -1x30
    alert_rule_test:
      - alertname: HelmReleaseNotReady
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: flux, job: helm-operator, target_namespace: shop, release_name: broken}
            exp_annotations:
              summary: A release does not become ready.
              description: Release shop/broken has been in progress or retrying for 15 minutes.

  - name: a Flux 2 object waits for a dependency, and a release of the same name in another cluster is retrying
    interval: 1m
    input_series:
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Reconciling", target_namespace="shop", release_name="web"}'
        values: 1x30
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Ready", target_namespace="shop", release_name="web"}'
        values: -1x30
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Released", target_namespace="shop", release_name="web"}'
        values: 1x30
      - series: 'flux_helm_operator_release_held_info{namespace="flux", job="helm-operator", instance="a", reason="DependencyNotReady", target_namespace="shop", release_name="web"}'
        values: 1x30
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Reconciling", target_cluster="edge", target_namespace="shop", release_name="web"}'
        values: 1x30
    alert_rule_test:
      - alertname: HelmReleaseNotReady
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: flux, job: helm-operator, target_cluster: edge, target_namespace: shop, release_name: web}
            exp_annotations:
              summary: A release does not become ready.
              description: Release shop/web in the cluster edge has been in progress or retrying for 15 minutes.

  - name: one release has drift, and another has none
    interval: 1m
    input_series:
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Drifted", target_namespace="shop", release_name="web"}'
        values: 1x30
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", instance="a", condition="Drifted", target_namespace="shop", release_name="fine"}'
        values: -1x30
    alert_rule_test:
      - {alertname: HelmReleaseDrifted, eval_time: 14m, exp_alerts: []}
      - alertname: HelmReleaseDrifted
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: flux, job: helm-operator, target_namespace: shop, release_name: web}
            exp_annotations:
              summary: A release's objects are not as its manifest says.
              description: Release shop/web has had drift for 15 minutes.

  - name: one kind of conflict lasts, and another passes
    interval: 1m
    input_series:
      - series: 'flux_helm_operator_conflicts{namespace="flux", job="helm-operator", instance="a", reason="ReleaseClaimConflict"}'
        values: 2x30
      - series: 'flux_helm_operator_conflicts{namespace="flux", job="helm-operator", instance="b", reason="ReleaseClaimConflict"}'
        values: 0x30
      - series: 'flux_helm_operator_conflicts{namespace="flux", job="helm-operator", instance="a", reason="ResourceConflict"}'
        values: 1x4 0x25
    alert_rule_test:
      - {alertname: HelmReleaseConflict, eval_time: 9m, exp_alerts: []}
      - alertname: HelmReleaseConflict
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: flux, job: helm-operator, reason: ReleaseClaimConflict}
            exp_annotations:
              summary: A HelmRelease wants what another has.
              description: flux/helm-operator refuses 2 of its HelmReleases with ReleaseClaimConflict.

  - name: one release is unhealthy for good, one for a moment, and one is still starting
    interval: 1m
    input_series:
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", target_namespace="shop", release_name="web", condition="Healthy"}'
        values: 1x4 -1x30
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", target_namespace="shop", release_name="db", condition="Healthy"}'
        values: 1x4 -1x5 1x20
      - series: 'flux_helm_operator_release_condition_info{namespace="flux", job="helm-operator", target_namespace="shop", release_name="new", condition="Healthy"}'
        values: 0x30
    alert_rule_test:
      - {alertname: HelmReleaseUnhealthy, eval_time: 14m, exp_alerts: []}
      - alertname: HelmReleaseUnhealthy
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: flux, job: helm-operator, target_namespace: shop, release_name: web}
            exp_annotations:
              summary: A release's objects are not healthy.
              description: Release shop/web has been unhealthy for 10 minutes.

  - name: a rollback outlasts a restart of the operator and is then cleared, while another release waits for approval
    interval: 1m
    input_series:
      - series: 'flux_helm_operator_release_held_info{namespace="flux", job="helm-operator", instance="a", target_namespace="shop", release_name="web", reason="ManualRollback"}'
        values: 1x600 stale
      - series: 'flux_helm_operator_release_held_info{namespace="flux", job="helm-operator", instance="b", target_namespace="shop", release_name="web", reason="ManualRollback"}'
        values: _x605 1x900 stale
      - series: 'flux_helm_operator_release_held_info{namespace="flux", job="helm-operator", target_namespace="shop", release_name="db", reason="AwaitingApproval"}'
        values: 1x1600
    alert_rule_test:
      - {alertname: HelmReleaseRollbackForgotten, eval_time: 23h59m, exp_alerts: []}
      - alertname: HelmReleaseRollbackForgotten
        eval_time: 24h
        exp_alerts:
          - exp_labels: {severity: warning, namespace: flux, job: helm-operator, target_namespace: shop, release_name: web}
            exp_annotations:
              summary: A release is still rolled back by hand.
              description: Release shop/web has taken no change from git for a day.
      - {alertname: HelmReleaseRollbackForgotten, eval_time: 25h20m, exp_alerts: []}

  - name: the leader cannot reach one receiver, and the standby has tried none
    interval: 1m
    input_series:
      - series: 'flux_helm_operator_notification_receiver_up{namespace="flux", job="helm-operator", instance="a", receiver="chat"}'
        values: 1x4 0x30
      - series: 'flux_helm_operator_notification_receiver_up{namespace="flux", job="helm-operator", instance="b", receiver="chat"}'
        values: 1x35
      - series: 'flux_helm_operator_notification_receiver_up{namespace="flux", job="helm-operator", instance="a", receiver="pager"}'
        values: 1x35
    alert_rule_test:
      - {alertname: HelmOperatorNotificationsFailing, eval_time: 19m, exp_alerts: []}
      - alertname: HelmOperatorNotificationsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: flux, job: helm-operator, receiver: chat}
            exp_annotations:
              summary: Notifications do not reach a receiver.
              description: The last request of flux/helm-operator to the receiver chat has failed.
