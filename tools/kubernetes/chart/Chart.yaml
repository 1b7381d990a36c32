apiVersion: v2
name: envfence
description: Keeps a container's secrets from the programs that its entry point starts
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
