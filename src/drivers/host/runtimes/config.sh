# shellcheck shell=dash
# The configuration of whichever runtime the node has.
# needs: host/runtimes/containerd-config.sh host/runtimes/cri-o.sh host/runtimes/docker.sh host/runtimes/runtime.sh

runtime_config_files() {
  by_runtime containerd_config_files crio_config_files docker_config_files
}

# runtime_config PROGRAM prints the settings that this program would load.
runtime_config() {
  by_runtime containerd_config crio_config docker_config "$1"
}

runtime_running_config() {
  by_runtime containerd_running_config crio_running_config docker_config
}
