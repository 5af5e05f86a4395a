# The targets are gpu and cpu. Each builds the Debian package, and installs it on a fresh base.

# Debian 12, whose gRPC, Protobuf and Abseil the project is tested with.
ARG BASE=debian:12-slim
# Any image with CUDA 13's toolkit in /usr/local/cuda. Nothing else is taken from it.
ARG CUDA_BASE=nvidia/cuda:13.0.1-devel-ubuntu22.04

FROM ${CUDA_BASE} AS toolkit

FROM ${BASE} AS source
WORKDIR /src
COPY scripts/lib scripts/lib
RUN bash -c 'source scripts/lib/job.sh && install_packages build package'
COPY . .

FROM source AS cpu-package
RUN --mount=type=cache,target=/root/.cache/ccache ./dev package --preset release-cpu

FROM source AS gpu-package
RUN --mount=type=cache,target=/root/.cache/ccache \
    --mount=type=bind,from=toolkit,source=/usr/local/cuda,target=/usr/local/cuda \
    ./dev package --preset release

FROM ${BASE} AS runtime
RUN groupadd --gid 65532 sparsewire \
 && useradd --uid 65532 --gid 65532 --no-log-init --home-dir /nonexistent \
            --shell /usr/sbin/nologin sparsewire \
 && install --directory --owner 65532 --group 65532 /var/lib/sparsewire
# On these addresses the server starts only with TLS and authentication, or with --insecure.
ENV SPARSEWIRE_LISTEN=0.0.0.0:50051 \
    SPARSEWIRE_HTTP=0.0.0.0:9400 \
    SPARSEWIRE_STORE=/var/lib/sparsewire
EXPOSE 50051 9400
VOLUME /var/lib/sparsewire
# It asks /readyz at SPARSEWIRE_HTTP, which takes no certificate or token.
HEALTHCHECK --interval=10s --timeout=5s --start-period=2m CMD ["sparsewire", "health"]
ENTRYPOINT ["sparsewire-server"]

FROM runtime AS cpu
RUN --mount=type=bind,from=cpu-package,source=/src/build/packages,target=/mnt \
    apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /mnt/sparsewire_*.deb \
 && apt-get clean && rm -r /var/lib/apt/lists/*
USER 65532:65532

FROM runtime AS gpu
RUN --mount=type=bind,from=gpu-package,source=/src/build/packages,target=/mnt \
    apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /mnt/sparsewire_*.deb \
 && apt-get clean && rm -r /var/lib/apt/lists/*
# The package holds cuSPARSE, and NVIDIA's container runtime adds the driver. Which GPUs it shows is
# left to --gpus or to Kubernetes. A card after Hopper keeps its compiled PTX in /tmp, if it can.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    NVIDIA_REQUIRE_CUDA="cuda>=13.0" \
    CUDA_CACHE_PATH=/tmp/cuda
USER 65532:65532
