# shellcheck shell=bash
# The programs that a cluster is made of.

# Kubernetes stays at 1.34: later kubelets drop cgroup v1 and containerd 1.x.
readonly CONDA_PACKAGES=(kubernetes-server=1.34.3 kubernetes-client=1.34.3
  kubernetes-helm etcd=3.4 coredns runc)
readonly APT_PACKAGES=(buildah containernetworking-plugins iproute2 mmdebstrap nftables openssl)
# Only unpacked: installing containerd would start a system service or displace Docker's.
readonly UNPACKED_PACKAGES=(containerd catatonit busybox-static)

cmd_install() {
  mkdir -p "$CACHE"
  local wanted="${CONDA_PACKAGES[*]} ${UNPACKED_PACKAGES[*]}"
  if ! apt_packages_present; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
      "${APT_PACKAGES[@]}" >/dev/null
  fi
  if [[ $(cat "$CACHE/installed" 2>/dev/null) != "$wanted" ]]; then
    command -v micromamba >/dev/null || die "micromamba is needed on PATH"
    rm -rf "$CACHE/installed" "$CACHE/conda" "$CACHE/debs"
    micromamba create -q -y -p "$CACHE/conda" --override-channels -c conda-forge \
      "${CONDA_PACKAGES[@]}"
    mkdir "$CACHE/debs"
    apt-get update -qq
    (
      cd "$CACHE/debs"
      apt-get download -qq -o APT::Sandbox::User=root "${UNPACKED_PACKAGES[@]}"
      for deb in *.deb; do dpkg-deb -x "$deb" . && rm "$deb"; done
    )
    echo "$wanted" >"$CACHE/installed"
  fi
  log "installed in $CACHE"
}

apt_packages_present() {
  local package
  for package in "${APT_PACKAGES[@]}"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || return 1
  done
}

need_install() {
  [[ -f $CACHE/installed ]] || die "run 'testcluster install' first"
}
