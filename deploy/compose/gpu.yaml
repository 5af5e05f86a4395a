# Gives each replica a GPU of its own, on a machine with three:
#
#   export COMPOSE_FILE=compose.yaml:gpu.yaml
#   docker compose build replica-1 && docker compose up --detach
x-replica: &replica
  image: sparsewire:compose-gpu
  # Where the driver keeps what it compiles for a card that is newer than the image.
  tmpfs: [/tmp]
  environment:
    SPARSEWIRE_BACKEND: cuda
    # With no value, these are unset, and the server takes its defaults from the GPU's memory.
    SPARSEWIRE_RESIDENT_BYTES:
    SPARSEWIRE_WORKSPACE_BYTES:

services:
  replica-1:
    <<: *replica
    build: {target: gpu}
    gpus: [{driver: nvidia, device_ids: ["0"]}]
  replica-2:
    <<: *replica
    gpus: [{driver: nvidia, device_ids: ["1"]}]
  replica-3:
    <<: *replica
    gpus: [{driver: nvidia, device_ids: ["2"]}]
