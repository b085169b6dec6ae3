# shellcheck shell=dash
# The processes of pods, as the kernel sees them.
# needs: host/shell/look.sh

# Prints PID CONTAINER. A process's cgroup names its container, even one that the runtime has lost. Zombies do not
# count, nor does a cluster inside a container, such as kind's.
pod_processes() {
  local last process container
  { grep -sH kubepods /proc/[0-9]*/cgroup || [ $? -le 2 ] || unknown 'cannot list the processes'; } |
    or_unknown sed -nE '/[0-9a-f]{64}.*kubepods/d; s|^/proc/([0-9]+)/|\1 |; s|[0-9a-f]{64}| & |p' | {
    last=
    while read -r process _ container _; do
      if [ "$process $container" != "$last" ] && [ -e "/proc/$process/cwd" ]; then echo "$process $container"; fi
      last="$process $container"
    done
  }
}

live_containers() {
  pod_processes | sed 's/.* /id=/' | sort -u
}

container_processes() {
  pod_processes | cut -d ' ' -f 1
}
