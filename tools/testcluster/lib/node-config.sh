# shellcheck shell=bash
# Configuration files of containerd, the kubelet and CoreDNS.

write_node_config() {
  cat >"$CONF/containerd.toml" <<EOF
version = 2
[plugins."io.containerd.internal.v1.opt"]
  path = "/var/lib/containerd/opt"  # the default is a directory of the host
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "localhost/pause:1"
  restrict_oom_score_adj = true     # negative scores need CAP_SYS_RESOURCE
  disable_apparmor = true           # a loaded profile would outlive the cluster
  cni = { bin_dir = "/usr/lib/cni", conf_dir = "$CONF/cni" }
EOF
  mkdir "$CONF/cni"
  cat >"$CONF/cni/bridge.conflist" <<EOF
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "subnet": "$POD_CIDR", "gateway": "$NODE_IP"}}]}
EOF
  cat >"$CONF/kubelet.yaml" <<EOF
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {x509: {clientCAFile: "$PKI/ca.crt"}}
tlsCertFile: "$PKI/server.crt"
tlsPrivateKeyFile: "$PKI/server.key"
clusterDNS: [$NODE_IP]
clusterDomain: cluster.local
cgroupDriver: cgroupfs
failSwapOn: false
makeIPTablesUtilChains: false
oomScoreAdj: 0                       # the default, -999, needs CAP_SYS_RESOURCE
maxOpenFiles: $(ulimit -Hn)          # so does raising the limit
imageGCHighThresholdPercent: 100     # a collected image could not be pulled again
evictionHard: {memory.available: 100Mi}  # no evictions because the host's disk is full
EOF
  cat >"$CONF/Corefile" <<EOF
cluster.local in-addr.arpa {
  bind $NODE_IP
  errors
  kubernetes {
    kubeconfig $CONF/admin.kubeconfig testcluster
    pods insecure
  }
}
# No other name exists, and no query is forwarded.
. {
  bind $NODE_IP
  template ANY ANY {
    rcode NXDOMAIN
  }
}
EOF
  printf 'nameserver %s\n' "$NODE_IP" >"$CONF/resolv.conf"
  printf 'nameserver %s\nsearch svc.cluster.local cluster.local\noptions ndots:5\n' \
    "$NODE_IP" >"$CONF/exec-resolv.conf"
  printf '127.0.0.1 localhost\n%s %s\n' "$NODE_IP" "$NODE" >"$CONF/hosts"
}
