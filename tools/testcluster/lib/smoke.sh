# shellcheck shell=bash
# Checks that a running cluster does what tests rely on.

ks() { k --namespace "$SMOKE" "$@"; }

# check NAME CMD...: CMD must succeed within a minute.
check() {
  retry 60 "${@:2}"
  echo "ok  $1"
  PASSED=$((PASSED + 1))
}

smoke_control_plane() {
  local token
  ks create serviceaccount reader
  ks create role reader --verb=list --resource=pods
  ks create rolebinding reader --role=reader --serviceaccount="$SMOKE:reader"
  token=$(ks create token reader)
  local as_reader=(--kubeconfig /dev/null --server https://127.0.0.1:6443
    --certificate-authority "$PKI/ca.crt" --token "$token")
  check "RBAC allows a token what its role says" ks "${as_reader[@]}" get pods
  check "RBAC refuses it the rest" prints Forbidden ks "${as_reader[@]}" get secrets

  k taint node "$NODE" smoke=yes:NoSchedule --overwrite
  ks create job plain --image=localhost/busybox:1 -- true
  ks create deployment tolerant --image=localhost/pause:1
  ks patch deployment tolerant \
    -p '{"spec": {"template": {"spec": {"tolerations": [{"key": "smoke", "operator": "Exists"}]}}}}'
  check "a taint keeps a Job's pod Pending" \
    prints 'untolerated taint' ks get pods -l job-name=plain --field-selector status.phase=Pending -o yaml
  check "a Deployment's tolerating pod is scheduled" \
    prints "$NODE" ks get pods -l app=tolerant -o 'jsonpath={..nodeName}'
  ks delete job/plain deployment/tolerant --cascade=background
  check "garbage collection" prints 'No resources' ks get pods -l job-name=plain
  k taint node "$NODE" smoke-
}

build_smoke_image() {
  cmd_base_image
  cmd_build localhost/smoke:1 --quiet --build-arg BASE_IMAGE=localhost/python:3.11 "$HERE/smoke/image"
}

smoke_node() {
  local volume=$STATE/volumes/$SMOKE
  mkdir -p "$volume"
  ks create -f - <<EOF
apiVersion: v1
kind: PersistentVolume
metadata: {name: $SMOKE}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: "$volume"}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {volumeName: $SMOKE, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
EOF
  ks create -f "$HERE/smoke/workloads.yaml"
  check "native gRPC readiness probe" ks wait pod/grpc --for=condition=Ready --timeout=10s
  check "kubectl logs" prints listening ks logs grpc -c grpc
  check "kubectl exec" prints 'Python 3.11' ks exec grpc -c grpc -- python --version
  check "a Job with a native sidecar completes" ks wait job/client --for=condition=Complete --timeout=10s
  check "sidecar, emptyDir and PersistentVolume" test -s "$volume/out"
  check "gRPC between pods, by DNS and ClusterIP" grep 'status: SERVING' "$volume/out"
  check "API access with a pod's service account" grep 'api: 200' "$volume/out"
  local fetch=("$CACHE/debs/bin/busybox" wget -qO-)
  check "a Service by name from 'exec'" prints hello inside timeout 5 "${fetch[@]}" "grpc.$SMOKE.svc:8080"
  cmd_exec timeout 70 kubectl -n "$SMOKE" port-forward service/grpc 18080:8080 >/dev/null &
  check "kubectl port-forward" prints hello inside timeout 5 "${fetch[@]}" 127.0.0.1:18080
  kill $!
  k delete persistentvolume "$SMOKE" --wait=false
}

cmd_smoke() {
  is_up || die "the cluster is down: run 'testcluster up'"
  SMOKE=smoke-$$ PASSED=0
  # After a failure the objects stay for inspection, but the taint must not.
  trap 'k taint node "$NODE" smoke- >/dev/null 2>&1 || true; remove_scratch' EXIT
  if has_node; then build_smoke_image >/dev/null; fi
  k create namespace "$SMOKE"
  smoke_control_plane
  if has_node; then smoke_node; fi
  check "no route out" test -z "$(inside ip route show table all default)"
  k delete namespace "$SMOKE" --wait=false
  echo "$PASSED passed, 0 failed"
}
