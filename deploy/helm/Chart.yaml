apiVersion: v2
name: sparsewire
description: Keeps sparse matrices resident on a GPU and serves products with them over gRPC.
type: application
version: 0.1.0
# Helm needs a literal. A test holds it to the version in CMakeLists.txt.
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
