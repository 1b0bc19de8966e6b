apiVersion: v2
name: kondor
description: An HTCondor-style pool for high-throughput jobs on Kubernetes
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [batch, high-throughput, htcondor]
