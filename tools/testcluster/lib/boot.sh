# shellcheck shell=bash
# Starts the daemons, in order. Runs as the first process of the cluster's namespaces.

daemon() {
  "$@" >"$STATE/log/$1.log" 2>&1 &
  echo "$1 $!" >>"$STATE/daemons"
}

start_control_plane() {
  local api_flags=() client_flags=() controllers='*'
  if ! has_node; then
    # Nothing reports for the placeholder node, so nothing may mark it as not ready.
    api_flags=(--disable-admission-plugins=TaintNodesByCondition)
    controllers+=,-node-lifecycle-controller
    # At the default of 20 calls a second, the Job controller would set the pace of a benchmark.
    client_flags=(--kube-api-qps=1000 --kube-api-burst=1000)
  fi
  # etcd's data is thrown away anyway; on tmpfs a busy disk cannot stall the API.
  mkdir "$STATE/etcd"
  mount -t tmpfs -o mode=700 tmpfs "$STATE/etcd"
  daemon etcd --data-dir "$STATE/etcd" --logger zap --heartbeat-interval 20 --election-timeout 100 \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379
  daemon kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address="$NODE_IP" \
    --service-cluster-ip-range="$SERVICE_CIDR" --allow-privileged \
    --tls-cert-file="$PKI/server.crt" --tls-private-key-file="$PKI/server.key" \
    --client-ca-file="$PKI/ca.crt" --authorization-mode=Node,RBAC \
    --enable-admission-plugins=NodeRestriction \
    --service-account-issuer=https://kubernetes.default.svc.cluster.local \
    --service-account-key-file="$PKI/tokens.key" \
    --service-account-signing-key-file="$PKI/tokens.key" \
    --kubelet-client-certificate="$PKI/admin.crt" --kubelet-client-key="$PKI/admin.key" \
    --kubelet-certificate-authority="$PKI/ca.crt" --kubelet-preferred-address-types=InternalIP \
    --feature-gates=MutatingAdmissionPolicy=true \
    --runtime-config=admissionregistration.k8s.io/v1beta1=true "${api_flags[@]}"
  retry 90 kubectl get --raw /readyz
  daemon kube-controller-manager --kubeconfig="$CONF/controller-manager.kubeconfig" \
    --leader-elect=false --secure-port=0 --controllers="$controllers" "${client_flags[@]}" \
    --use-service-account-credentials --root-ca-file="$PKI/ca.crt" \
    --service-account-private-key-file="$PKI/tokens.key" \
    --flex-volume-plugin-dir="$STATE/flexvolume" # the default is created on the host
  daemon kube-scheduler --kubeconfig="$CONF/scheduler.kubeconfig" \
    --leader-elect=false --secure-port=0
  daemon coredns -conf "$CONF/Corefile"
}

start_node() {
  kubectl create -f "$HERE/never-pull.yaml"
  retry 30 ctr version
  ctr --namespace k8s.io images import "$STATE/pause.tar"
  daemon kubelet --config="$CONF/kubelet.yaml" --kubeconfig="$CONF/kubelet.kubeconfig" \
    --node-ip="$NODE_IP" --volume-plugin-dir="$STATE/flexvolume"
  retry 60 kubectl get node "$NODE"
  # The size of the conntrack table is machine-wide: 0 leaves it alone.
  daemon kube-proxy --kubeconfig="$CONF/proxy.kubeconfig" --proxy-mode=nftables \
    --cluster-cidr="$POD_CIDR" --conntrack-max-per-core=0 --oom-score-adj=0
  retry 60 kubectl --server "https://$API_SERVICE_IP" --request-timeout 1s get --raw /readyz
  retry 60 node_is_schedulable
}

node_is_schedulable() {
  [[ $(kubectl get node "$NODE" \
    -o jsonpath='{.spec.taints}{.status.conditions[?(@.type=="Ready")].status}') == True ]]
}

create_placeholder_node() {
  kubectl create -f - <<EOF
apiVersion: v1
kind: Node
metadata: {name: $NODE, labels: {kubernetes.io/hostname: $NODE, kubernetes.io/os: linux}}
status:
  capacity: {cpu: "64", memory: 256Gi, pods: "1000"}
  conditions: [{type: Ready, status: "True"}]
EOF
}

cmd_boot() {
  export KUBECONFIG=$CONF/admin.kubeconfig
  isolate_network
  if has_node; then
    isolate_node
    daemon containerd --config "$CONF/containerd.toml"
  fi
  start_control_plane
  if has_node; then start_node; else create_placeholder_node; fi
  # Pods cannot start until the controller manager has made these two.
  retry 60 kubectl get serviceaccount/default configmap/kube-root-ca.crt
  if has_node; then # an admission policy takes a moment to come into force
    retry 30 prints Never kubectl run probe --image=localhost/pause:1 --dry-run=server \
      -o 'jsonpath={.spec.containers[0].imagePullPolicy}'
  fi
  touch "$STATE/ready"
  exec "$PAUSE" -P
}
