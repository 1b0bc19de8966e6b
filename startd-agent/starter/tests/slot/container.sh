# shellcheck shell=bash
# Runs as PID 1 of new user, mount, PID and IPC namespaces, in the folder that becomes the root.
# The starter can then reach none of the machine's processes or IPC objects, and of its files only
# a read-only /usr. It has no capabilities, so modes bind it as they bind an ordinary user.
set -eu

# /proc is still the machine's, and so gives the PID by which the test knows this process.
read -r pid _ </proc/self/stat
echo "$pid" >pid

mount --bind -o ro /usr usr
mount --bind /dev/null dev/null
mount -t proc proc proc
mount -t mqueue mqueue dev/mqueue
# Two volumes from the same device as the folders around them.
mount --bind volume 'tmp/mounts/my data'
mount --bind volume/precious scratch/token

# Like a container runtime, pass on no file that the test runner happens to hold.
for path in /proc/self/fd/*; do
  fd=${path##*/}
  ((fd <= 2)) || exec {fd}>&-
done

exec env -i PATH=/usr/sbin:/usr/bin KONDOR_NODE=node1 \
  chroot . setpriv --bounding-set=-all --inh-caps=-all /kondor-starter "$@"
