# `make image` builds it. Import it on each node, or push it to a registry of yours and name that.
image: localhost/envfence:0.2.0
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# Each key is a name that a pod can give in the annotation envfence/policy, and each value its text:
#
#   policies:
#     no-cloud: |
#       include container
#       deny AWS_* AZURE_*
policies: {}

# The policy of a pod that has the RuntimeClass and no annotation.
defaultPolicy: container

# Counters for Prometheus, at /metrics.txt on this port of each node. 0 opens no port.
metricsPort: 9467

# The nodes that get the daemon. Pods of the RuntimeClass are scheduled only there.
nodeSelector:
  kubernetes.io/os: linux

# Set no memory limit: the kernel charges the fences' tables to the daemon's pod.
resources:
  requests:
    cpu: 10m
    memory: 64Mi

node:
  # Holds the runtime and the hook. It must be writable, and not mounted noexec.
  folder: /opt/envfence
  # What the runtime wraps: runc or crun, by name or by path.
  runtime: runc
  containerdConfig: /etc/containerd/config.toml
  containerdState: /run/containerd
  containerdUnit: containerd.service
