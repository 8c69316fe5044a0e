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
  # Subjects who may port-forward in the release's namespace, as `tunery metrics --kube` does. The DB manager
  # does not know who calls it: they can read and change the points of every namespace's trials.
  dbManagerUsers: []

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
  # How long a deletion waits for the DB manager before it leaves a trial's points behind.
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

# Read-only web pages. Each viewer signs in with a Kubernetes token, and sees what RBAC lets them read.
dashboard:
  enabled: false
  replicas: 1
  # The names that it answers to besides its Service's, such as an Ingress's host.
  hosts: []
  resources:
    requests: {cpu: 20m, memory: 192Mi}
    limits: {memory: 1Gi}

mysql:
  # Set to false to use externalDatabase.
  enabled: true
  image: docker.io/library/mysql:8.4
  # A Secret with the key `password`. If empty, one is generated; it outlives upgrades and an uninstall,
  # as the volume does. Tools that run `helm template`, such as Argo CD, need an existing one.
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
