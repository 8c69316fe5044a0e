# shellcheck shell=bash
# Images: made with buildah, and loaded into the node without a registry.

# buildah with its own image store. The mount namespace keeps its overlays off the host.
builder() {
  PATH=$TOOLS:$PATH unshare --mount buildah --storage-driver overlay \
    --root "$CACHE/images/root" --runroot "$CACHE/images/run" "$@"
}

have_image() { builder inspect --type image "$1" >/dev/null 2>&1; }

# image_from_files IMAGE SOURCE [buildah config flags]: SOURCE is a directory or a tar.
image_from_files() {
  local image=$1 source=$2 container
  shift 2
  container=$(builder from scratch)
  builder add --quiet "$container" "$source" / >/dev/null
  builder config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    "$@" "$container"
  builder commit --quiet --rm "$container" "$image" >/dev/null
}

# The sandbox image. "catatonit -P" sleeps and reaps, as shareProcessNamespace needs.
make_pause_image() {
  have_image localhost/pause:1 ||
    image_from_files localhost/pause:1 "$PAUSE" --entrypoint '["/catatonit", "-P"]'
}

make_busybox_image() {
  have_image localhost/busybox:1 && return
  local root=$SCRATCH/busybox applet
  install -D "$CACHE/debs/bin/busybox" "$root/bin/busybox"
  install -d -m 1777 "$root/tmp"
  for applet in $("$root/bin/busybox" --list | grep -vx busybox); do
    ln -s busybox "$root/bin/$applet"
  done
  image_from_files localhost/busybox:1 "$root" --cmd sh
}

# A stand-in for the usual slim Python image: Debian 12, python, pip, venv and apt.
make_python_image() {
  have_image localhost/python:3.11 && return
  # shellcheck disable=SC2016  # mmdebstrap sets $1 to the new root
  unshare --mount mmdebstrap --quiet --variant=apt \
    --include=ca-certificates,python3,python3-pip,python3-venv,python-is-python3 \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' \
    --customize-hook='rm "$1/usr/lib/python3.11/EXTERNALLY-MANAGED"' \
    --customize-hook='rm "$1/etc/hostname" "$1/etc/resolv.conf"' \
    bookworm "$SCRATCH/python.tar"
  image_from_files localhost/python:3.11 "$SCRATCH/python.tar" --env LANG=C.UTF-8 --cmd python3
}

cmd_base_image() {
  need_install
  make_busybox_image
  make_python_image
  if node_is_up; then
    cmd_load_image localhost/busybox:1
    cmd_load_image localhost/python:3.11
  fi
  log "localhost/busybox:1 and localhost/python:3.11 are ready"
}

cmd_build() {
  (($# >= 2)) || die "usage: testcluster build IMAGE [FLAG...] DIR"
  need_install
  local image=$1 bundle=/etc/ssl/certs/ca-certificates.crt
  shift
  # buildah and the kubelet complete a short name differently, and the pod would miss it.
  [[ $image =~ ^(localhost|[^/]*\.[^/]*)/ ]] || die "use a full name, such as localhost/$image"
  # RUN steps share the host's network, and pip trusts what the host trusts. Both files are
  # mounted for the build only. chroot isolation makes no cgroups on the host.
  printf '[global]\ncert = /run/host-ca.crt\n' >"$SCRATCH/pip.conf"
  builder bud --pull-never --layers --isolation chroot --network host \
    --volume "${SSL_CERT_FILE:-$bundle}:/run/host-ca.crt:ro" \
    --volume "$SCRATCH/pip.conf:/etc/pip.conf:ro" --tag "$image" "$@"
  if node_is_up; then cmd_load_image "$image"; fi
}

cmd_load_image() {
  (($# == 1)) || die "usage: testcluster load-image TAR|IMAGE"
  node_is_up || die "no node is running: run 'testcluster up'"
  if [[ -f $1 ]]; then
    node_ctr images import - <"$1"
  else
    have_image "$1" || die "$1 is neither a file nor a built image"
    load_new_layers "$1"
  fi
}

node_ctr() {
  nsenter --target "$(init_pid)" --mount --pid --net "$CACHE/debs/usr/bin/ctr" --namespace k8s.io "$@"
}

# Copies only the layers that the node lacks, so that an image with a small change loads in seconds.
# buildah skips what the OCI layout holds, and containerd finds the rest in its own store.
load_new_layers() (
  local layout=$STATE/loaded-images
  mkdir -p "$layout"
  exec 8>"$layout.lock"
  flock 8
  rm -f "$layout/index.json"
  builder push --quiet --disable-compression "$1" "oci:$layout:$1"
  node_ctr content ls --quiet | sed 's|^sha256:|blobs/sha256/|' >"$SCRATCH/held"
  tar -C "$layout" --exclude-from "$SCRATCH/held" -c oci-layout index.json blobs | node_ctr images import -
)

export_image() {
  rm -f "$2"
  builder push --quiet "$1" "docker-archive:$2:$1"
}
