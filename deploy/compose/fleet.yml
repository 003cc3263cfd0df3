# Turns the demo into a scheduler for real clusters. See docs/how-to/install.md.
#
#   export FLEET_KUBECONFIG=/path/to/kubeconfig
#   export FLEET_CARBON=/path/to/carbon.csv    # optional: without it, carbon comes from the live services
#   export FLEET_PRICES=/path/to/prices.csv    # optional: for clusters that pay for electricity
#   export FLEET_TARGETS=/path/to/targets.yml  # optional: more for Prometheus to scrape, as in prometheus/targets.yml
#   docker compose -f docker-compose.yml -f deploy/compose/fleet.yml up --build --detach
#
# Give full paths, which user 10001 can read, and update the files in place.
# Export a carbon service's keys too, by the names under decision-engine below. To plan on a file of past carbon, export
# LOWTIDE_CARBON_FROM.

x-real-time: &real-time
  LOWTIDE_SLOT_SECONDS: ${LOWTIDE_SLOT_SECONDS:-300}
  LOWTIDE_CARBON_PRICE: ${LOWTIDE_CARBON_PRICE:-}

services:
  hub:
    environment: *real-time

  decision-engine:
    environment:
      <<: *real-time
      LOWTIDE_EVALUATE_SECONDS: ${LOWTIDE_EVALUATE_SECONDS:-15}
      LOWTIDE_CARBON: ${FLEET_CARBON:+/etc/lowtide/carbon.csv}
      LOWTIDE_PRICES: ${FLEET_PRICES:+/etc/lowtide/prices.csv}
      LOWTIDE_CARBON_FROM: ${LOWTIDE_CARBON_FROM:-}
      LOWTIDE_CARBON_SOURCES: ${LOWTIDE_CARBON_SOURCES:-}
      LOWTIDE_ELECTRICITY_MAPS_TOKEN: ${LOWTIDE_ELECTRICITY_MAPS_TOKEN:-}
      LOWTIDE_WATTTIME_USERNAME: ${LOWTIDE_WATTTIME_USERNAME:-}
      LOWTIDE_WATTTIME_PASSWORD: ${LOWTIDE_WATTTIME_PASSWORD:-}
      LOWTIDE_CARBON_AWARE_SDK_URL: ${LOWTIDE_CARBON_AWARE_SDK_URL:-}
    volumes:
      - type: bind
        source: ${FLEET_CARBON:-/dev/null}
        target: /etc/lowtide/carbon.csv
        read_only: true
      - type: bind
        source: ${FLEET_PRICES:-/dev/null}
        target: /etc/lowtide/prices.csv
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

  prometheus:
    volumes:
      - type: bind
        source: ${FLEET_TARGETS:-/dev/null}
        target: /etc/prometheus/targets.yml
        read_only: true

  demo: &only-in-the-demo
    profiles: [demo]
  router: *only-in-the-demo
  consumer: *only-in-the-demo
  target: *only-in-the-demo
