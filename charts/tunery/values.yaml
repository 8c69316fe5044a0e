# The image of the controller, the DB manager, the dashboard, the suggestion services and the metrics sidecar.
image:
  # Required: where you pushed the image that the project's Dockerfile builds.
  repository: ""
  # The chart's appVersion if empty. May end in @sha256:...
  tag: ""
  pullPolicy: IfNotPresent

# Run experiments in the release's namespace only, with a Role in place of a ClusterRole.
singleNamespace: false

# Scheduling for every component, suggestion pods too. Each component takes the same keys: its lists add to
# these, its maps are merged over these, and its priorityClassName replaces this one.
# Trials get tolerations and imagePullSecrets only, since their own template says where they run.
global:
  tolerations: []
  imagePullSecrets: []
  nodeSelector: {}
  affinity: {}
  topologySpreadConstraints: []
  priorityClassName: ""
  podLabels: {}
  podAnnotations: {}
  podSecurityContext: {}

crds:
  # They are upgraded with the chart and stay after an uninstall: deleting one deletes all its objects.
  install: true

rbac:
  # ClusterRoles that add experiments to Kubernetes' and Kubeflow's view, edit and admin roles.
  userRoles: true
  # Comes with those roles: whoever writes an experiment must be allowed to create its workloads.
  admissionPolicy: true

tls:
  # TLS between the operator, suggestion pods, trials, the DB manager and the chart's MySQL, under the install's
  # own authority. The dashboard has it either way.
  enabled: false
  # With TLS on, still take plain text at the DB manager, from Katib's clients and from trials that began before.
  allowPlainText: false

monitoring:
  # These two need the Prometheus operator's CRDs.
  serviceMonitor: false
  alerts: false
  # The labels by which your Prometheus selects them.
  labels: {}

# A CronJob that saves every experiment and trial, and the chart's MySQL.
backup:
  enabled: false
  # A PersistentVolumeClaim of yours, in the release's namespace.
  claim: ""
  schedule: "17 3 * * *"
  # How many backups stay.
  keep: 7

# The Jobs that run at an install, an upgrade, an uninstall and a backup. They are scheduled as the controller is.
hooks:
  resources:
    requests: {cpu: 10m, memory: 96Mi}
    limits: {memory: 512Mi}

networkPolicy:
  enabled: true
  # Who may call the DB manager, besides the chart's own pods, trials and suggestion pods. By default any
  # pod, since Katib's client reads metrics from notebooks.
  dbManagerClients:
    - namespaceSelector: {}
  # Who may reach the dashboard, such as your ingress controller. `kubectl port-forward` needs no entry.
  dashboardClients:
    - namespaceSelector: {}

controller:
  enabled: true
  # One leads; the others stand by.
  replicas: 1
  logLevel: info
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 1Gi}
  # The kinds that a trial may be. The controller may create these and no others. `through` names the
  # objects that stand between such a workload and its pods.
  workloadKinds:
    - {group: batch, kind: Job, resource: jobs}
    - {group: kubeflow.org, kind: PyTorchJob, resource: pytorchjobs}
    - {group: kubeflow.org, kind: TFJob, resource: tfjobs}
    - {group: kubeflow.org, kind: XGBoostJob, resource: xgboostjobs}
    - group: kubeflow.org
      kind: MPIJob
      resource: mpijobs
      through: [{group: batch, resource: jobs}]
    - group: trainer.kubeflow.org
      kind: TrainJob
      resource: trainjobs
      through: [{group: jobset.x-k8s.io, resource: jobsets}, {group: batch, resource: jobs}]
    - {group: argoproj.io, kind: Workflow, resource: workflows}
    - group: tekton.dev
      kind: PipelineRun
      resource: pipelineruns
      through: [{group: tekton.dev, resource: taskruns}]
  # How long a deletion waits for the DB manager before it goes ahead, and purges the points later.
  purgePatienceSeconds: 60

# Defaults for each experiment's suggestion pod. Its `spec.suggestion.podTemplate` goes over them.
suggestion:
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 1Gi}
  # A container's fields by algorithm. With `image`, any Katib-compatible service takes the place of ours:
  #   tpe: {image: registry.example/my-tpe:1, resources: {limits: {memory: 2Gi}}}
  algorithms: {}
  # Fields of the PersistentVolumeClaim that holds PBT's checkpoints.
  volumeClaim: {}

# The container that the File, TensorFlowEvent and PrometheusMetric collectors add to a trial's pod.
sidecar:
  resources:
    requests: {cpu: 10m, memory: 64Mi}
    limits: {memory: 256Mi}

dbManager:
  replicas: 1
  logLevel: info
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  # Also answer as the Service katib-db-manager, where Katib's client looks in the namespace kubeflow.
  katibService: true
  # It knows a caller without a token by its pod's address. If your network hides that address and Katib's clients
  # must work, turn this off: any pod that reaches it can then read and change every namespace's points.
  checkCallers: true

# Read-only web pages. Each viewer signs in with a Kubernetes token, and sees what RBAC lets them read.
dashboard:
  enabled: false
  replicas: 1
  # The names that it answers to besides its Service's, such as an Ingress's host.
  hosts: []
  # Let viewers steer experiments from the page, as far as their own tokens may. The dashboard gets no more rights.
  steer: false
  resources:
    requests: {cpu: 20m, memory: 192Mi}
    limits: {memory: 1Gi}

mysql:
  # Set to false to use externalDatabase.
  enabled: true
  image: docker.io/library/mysql:8.4
  # A Secret with the key `password`. If empty, the first install makes one, which outlives an uninstall as the
  # volume does.
  existingSecret: ""
  storage:
    size: 10Gi
    # The cluster's default if empty.
    className: ""
  resources:
    requests: {cpu: 100m, memory: 384Mi}
    limits: {memory: 1Gi}
  podSecurityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999, fsGroupChangePolicy: OnRootMismatch}

externalDatabase:
  # mysql://USER@HOST:PORT/NAME or postgresql://USER@HOST:PORT/NAME, without the password.
  url: ""
  passwordSecret: {name: "", key: password}
  # The authority that signed the database's certificate, if no public one did. To connect without verifying,
  # end the URL in ?sslmode=prefer, which is the default for the hosts katib-mysql and katib-postgres.
  caSecret: {name: "", key: ca.crt}
