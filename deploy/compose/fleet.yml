# Turns the demo into a scheduler for real clusters. See docs/compose.md.
#
#   export FLEET_KUBECONFIG=/path/to/kubeconfig FLEET_CARBON=/path/to/carbon.csv
#   docker compose -f docker-compose.yml -f deploy/compose/fleet.yml up --build --detach

x-real-time: &real-time
  LOWTIDE_SLOT_SECONDS: ${LOWTIDE_SLOT_SECONDS:-300}

services:
  hub:
    environment: *real-time

  decision-engine:
    environment:
      <<: *real-time
      LOWTIDE_CARBON: /etc/lowtide/carbon.csv
      LOWTIDE_CARBON_FROM: ${LOWTIDE_CARBON_FROM:-}
    volumes:
      - type: bind
        source: ${FLEET_CARBON:?set it to the path of a carbon CSV file}
        target: /etc/lowtide/carbon.csv
        read_only: true

  dispatcher:
    # Without --allow-local, since a local job could read the kubeconfig.
    command: lowtide serve dispatcher --host 0.0.0.0 --port 8082
    environment:
      <<: *real-time
      KUBECONFIG: /etc/lowtide/kubeconfig
    volumes:
      - type: bind
        source: ${FLEET_KUBECONFIG:?set it to the path of a kubeconfig}
        target: /etc/lowtide/kubeconfig
        read_only: true

  demo:
    profiles: [demo]
