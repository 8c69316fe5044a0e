# shellcheck shell=bash
# Certificates, and a kubeconfig for each component.

# issue NAME SUBJECT [EXTENSION]: a key and a certificate signed by the cluster's CA.
issue() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 365 \
    -CA "$PKI/ca.crt" -CAkey "$PKI/ca.key" -keyout "$PKI/$1.key" -out "$PKI/$1.crt" \
    -subj "$2" -addext basicConstraints=critical,CA:FALSE ${3:+-addext "$3"} 2>/dev/null
}

# identity NAME SUBJECT: a client certificate and a kubeconfig that uses it.
identity() {
  issue "$1" "$2"
  cat >"$CONF/$1.kubeconfig" <<EOF
apiVersion: v1
kind: Config
current-context: testcluster
contexts: [{name: testcluster, context: {cluster: testcluster, user: $1}}]
clusters:
- name: testcluster
  cluster: {server: "https://127.0.0.1:6443", certificate-authority: "$PKI/ca.crt"}
users:
- name: $1
  user: {client-certificate: "$PKI/$1.crt", client-key: "$PKI/$1.key"}
EOF
  chmod 600 "$CONF/$1.kubeconfig"
}

write_credentials() {
  # Python 3.13 and later refuse a CA certificate that has no keyUsage.
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 365 \
    -keyout "$PKI/ca.key" -out "$PKI/ca.crt" -subj /CN=testcluster-ca \
    -addext keyUsage=critical,keyCertSign,cRLSign 2>/dev/null
  openssl ecparam -name prime256v1 -genkey -noout -out "$PKI/tokens.key"
  local names=IP:127.0.0.1,IP:$NODE_IP,IP:$API_SERVICE_IP,DNS:localhost name
  for name in kubernetes{,.default{,.svc{,.cluster.local}}}; do names+=,DNS:$name; done
  issue server /CN=testcluster "subjectAltName=$names"
  identity admin /O=system:masters/CN=admin
  identity controller-manager /CN=system:kube-controller-manager
  identity scheduler /CN=system:kube-scheduler
  identity proxy /CN=system:kube-proxy
  identity kubelet "/O=system:nodes/CN=system:node:$NODE"
}
