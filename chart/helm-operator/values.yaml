# Every key that Flux v1's chart had too keeps its meaning. Its keys for Helm 2,
# plugins and .gitconfig are accepted and have no effect.

nameOverride: ""
fullnameOverride: ""

image:
  # No image is published: build one, and name it here.
  repository: helm-operator
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:..., which then decides in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  pullSecret: ""

# The HelmReleases to act on: flux-v1 (helm.fluxcd.io/v1), flux-v2 (helm.toolkit.fluxcd.io/v2) or both.
# Flux 2's CRDs come from Flux. With flux-v2 alone, install with --skip-crds.
apis: [flux-v1]
# The next four are for flux-v2.
# Where Flux's controllers run. It must exist.
fluxNamespace: flux-system
# artifact takes charts from source-controller. direct has the operator fetch them.
fluxSources: artifact
# Where Events are posted, such as http://notification-controller.flux-system.svc.cluster.local./
eventsAddr: ""
# helm-controller's feature gates, such as {ExternalArtifact: true}.
featureGates: {}

# What the kubeconfig of a HelmRelease for another cluster may do.
insecureKubeConfig:
  # Run a program in the operator's container, with the operator's rights.
  exec: false
  # Skip the check of the server's certificate.
  tls: false

# One pod acts, and the others stand by.
replicaCount: 2
leaderElection:
  # Without it, replicaCount must be 1, and an upgrade stops the old pod first.
  enabled: true
# Makes this release a shard, for the HelmReleases that match.
watchLabelSelector: ""
# Act only on this namespace's HelmReleases.
allowNamespace: ""

multiTenancy:
  # Makes every release as a ServiceAccount of its own namespace, refuses references
  # to other namespaces, withholds the operator's credentials, and narrows its role.
  enabled: false
  # The account of a HelmRelease that names none.
  defaultServiceAccount: default

# Where claims and elections are kept. Empty means the release's namespace.
claimNamespace: ""
# One HelmRelease of a chart source per release, namespace or cluster.
chartClaimScope: release
# Globs of chart sources that get the cluster scope, such as "*/cert-manager".
exclusiveCharts: []

workers: 8
chartsSyncInterval: 3m
statusUpdateInterval: 10s
updateChartDeps: true
# What one render of a chart may take. All renders together can use 1.5 times renderMemory,
# so raise the memory limit in `resources` with it.
renderTimeout: 30s
renderMemory: 512Mi
# fmt or json.
logFormat: fmt
logReleaseDiffs: false
# Hold a change that would delete a PersistentVolumeClaim, PersistentVolume, StatefulSet or Namespace
# until it is approved, and keep claims, volumes and namespaces when a HelmRelease is deleted.
protectData: false
# Have the condition Healthy follow the objects of each release.
watchHealth: false
helm:
  # Must include v3 or v4.
  versions: v3
# More flags, such as --chart-cache-size=1Gi.
extraArgs: []

git:
  pollInterval: 5m
  timeout: 20s
  # Empty means master.
  defaultRef: ""
  ssh:
    # A Secret with the private key under "identity". It is mounted at /etc/fluxd/ssh.
    # Empty means the chart's own empty Secret, <fullname>-git-deploy.
    secretName: ""
    # Host keys, as ssh-keyscan prints them.
    known_hosts: ""
    # Also trust the keys in files/known_hosts: GitHub, GitLab.com, Bitbucket and Azure DevOps.
    trustPublicHosts: true
    # A ConfigMap, and its key, to mount as ~/.ssh/config.
    configMapName: ""
    configMapKey: config

# Names and credentials of Helm repositories.
configureRepositories:
  enable: false
  # Entries of a Helm repositories.yaml: name, url, username, password, caFile...
  repositories: []
  # The Secret with the key repositories.yaml. With entries above, the chart makes it,
  # by default as <fullname>-repositories. With none, it must exist, by default as
  # flux-helm-repositories.
  secretName: ""

pushWebhook:
  # A Secret, and its key, that git hosts sign push events with. It turns the route on.
  secretName: ""
  secretKey: token

notifications:
  # A Secret, and its key, with the receivers of notifications. It is read when a pod starts.
  secretName: ""
  secretKey: notify.yaml

# The web page. Users sign in with OpenID Connect, and the operator impersonates them.
ui:
  enabled: false
  # Where browsers reach it, such as https://releases.example.com. The provider must allow <url>/oidc/callback.
  url: ""
  # A Secret with the keys client-secret and session-key. It is read when a pod starts.
  secretName: ""
  sessionLifetime: 8h
  oidc:
    issuer: ""
    clientID: ""
    # Asked for beside openid. Leave out groups for a provider that does not know that scope.
    scopes: [email, profile, groups]
    userClaim: email
    groupsClaim: groups
    # It goes before the names of users and groups in RBAC.
    prefix: "oidc:"
    # The groups that count, without the prefix. Empty means all. With multiTenancy, the operator may impersonate no others.
    groups: []
    # Whether the Secret also has the provider's CA, as ca.crt.
    hasCA: false
  ingress:
    # Its host is that of ui.url.
    enabled: false
    className: ""
    annotations: {}
    # A kubernetes.io/tls Secret. Empty leaves the certificate to the ingress controller.
    tlsSecretName: ""

admissionWebhook:
  enabled: false
  timeoutSeconds: 3
  # A kubernetes.io/tls Secret. Empty means the operator makes and renews a certificate.
  certSecretName: ""
  # The PEM of the CA behind that Secret. Leave it empty if something injects it.
  caBundle: ""
  # For the ValidatingWebhookConfiguration, such as cert-manager.io/inject-ca-from.
  annotations: {}

rbac:
  create: true
clusterRole:
  # false confines the operator, and its rights, to the release's namespace.
  create: true
  name: ""
serviceAccount:
  create: true
  name: ""
  annotations: {}

service:
  type: ClusterIP
  port: 3030
  annotations: {}

podDisruptionBudget:
  # It is made only for more than one replica.
  enabled: true
  maxUnavailable: 1

networkPolicy:
  enabled: false
  # Who may reach metrics, sync-git and the push webhook. By default, the namespace's pods.
  httpFrom:
    - podSelector: {}
  # Who may reach the admission webhook: give the API server's addresses. Empty means anyone.
  admissionFrom: []
  # Who may reach the web page: give the ingress controller's pods. Empty means anyone.
  uiFrom: []
  # Egress rules. Empty means no limit. Allow DNS, the API server and every chart source.
  # With flux-v2, a rule for artifacts and Events is added.
  egress: []
  # With flux-v2, whether Flux's own NetworkPolicies close fluxNamespace. If so, and even without
  # `enabled`, the chart lets the operator through them. auto looks in the cluster, which
  # `helm template` cannot: there, set true or false.
  flux: auto

prometheus:
  # Adds the prometheus.io/scrape annotations to the pods.
  enabled: false
  serviceMonitor:
    create: false
    interval: ""
    scrapeTimeout: ""
    namespace: ""
    additionalLabels: {}
  rules:
    create: false
    namespace: ""
    additionalLabels: {}

dashboards:
  # Makes a ConfigMap for Grafana's dashboard sidecar.
  enabled: false
  namespace: ""
  labels: {}

cache:
  # Of the emptyDir for git mirrors and charts. A pod that passes it is evicted.
  sizeLimit: ""

# Empty means requests of 50m and 160Mi, and a limit of 1Gi. Any other value replaces all three.
resources: {}

securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  # It makes every mounted key readable, whatever the volume's mode.
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
containerSecurityContext:
  helmOperator:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop: [ALL]

livenessProbe:
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 3
# A stop takes up to 20 seconds.
terminationGracePeriodSeconds: 30

extraEnvs: []
extraVolumes: []
extraVolumeMounts: []
initContainers: []
sidecarContainers: []
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# Empty means that the pods prefer different nodes.
topologySpreadConstraints: []
hostAliases: []
dnsPolicy: ""
dnsConfig: {}
