# Lowtide with each service in its own container, and a demo fleet. See docs/how-to/install.md.
#
#   docker compose up --build --detach
#   docker compose exec hub lowtide token --all

name: lowtide

x-lowtide: &lowtide
  image: lowtide:local
  pull_policy: never # `secrets` builds it
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-every-service: &every-service
  LOWTIDE_AMQP_URL_FILE: /secrets/broker/url
  LOWTIDE_SLOT_SECONDS: ${LOWTIDE_SLOT_SECONDS:-2} # the demo's pace

x-service-with-state: &service-with-state
  <<: *every-service
  LOWTIDE_TOKEN_FILE: /secrets/admin/token
  LOWTIDE_METRICS_TOKEN_FILE: /secrets/metrics/token
  LOWTIDE_DATABASE_URL_FILE: /secrets/database/url
  LOWTIDE_REDIS_URL: redis://redis:6379/0

x-request-path: &request-path
  <<: *lowtide
  environment:
    <<: *every-service
    LOWTIDE_REDIS_URL: redis://redis:6379/0 # for the latest schedule
  volumes:
    - broker-secret:/secrets/broker:ro
  networks: [default, stores]
  stop_grace_period: 30s # calls under way get 25 s to end
  depends_on:
    rabbitmq: {condition: service_healthy}
    redis: {condition: service_healthy}

x-all-secrets: &all-secrets
  - admin-secret:/secrets/admin:ro
  - broker-secret:/secrets/broker:ro
  - database-secret:/secrets/database:ro
  - metrics-secret:/secrets/metrics:ro

x-all-servers: &all-servers
  postgres: {condition: service_healthy}
  rabbitmq: {condition: service_healthy}
  redis: {condition: service_healthy}

x-health: &health
  interval: 5s
  timeout: 10s
  retries: 6
  start_period: 90s

services:
  hub:
    <<: *lowtide
    command: lowtide serve hub --host 0.0.0.0 --port 8080
    environment:
      <<: *service-with-state
      LOWTIDE_URL: http://hub:8080 # for `docker compose exec hub lowtide jobs`
      LOWTIDE_ENGINE_URL: http://decision-engine:8081
    ports: ["127.0.0.1:${LOWTIDE_HUB_PORT:-8080}:8080"]
    volumes: *all-secrets
    networks: [default, stores]
    depends_on: *all-servers
    healthcheck:
      <<: *health
      test: [CMD, python, /opt/compose/is_ready.py, "8080"]

  decision-engine:
    <<: *lowtide
    command: lowtide serve decision-engine --host 0.0.0.0 --port 8081
    environment:
      <<: *service-with-state
      LOWTIDE_EVALUATE_SECONDS: ${LOWTIDE_EVALUATE_SECONDS:-2} # the demo's pace
    ports: ["127.0.0.1:${LOWTIDE_ENGINE_PORT:-8081}:8081"]
    volumes: *all-secrets
    networks: [default, stores]
    depends_on: *all-servers
    healthcheck:
      <<: *health
      test: [CMD, python, /opt/compose/is_ready.py, "8081"]

  # It runs users' commands, so it has neither the admin token nor a way to the stores.
  dispatcher:
    <<: *lowtide
    command: lowtide serve dispatcher --host 0.0.0.0 --port 8082 --allow-local
    environment:
      <<: *every-service
      LOWTIDE_METRICS_TOKEN_FILE: /secrets/metrics/token
    volumes:
      - broker-secret:/secrets/broker:ro
      - metrics-secret:/secrets/metrics:ro
      - spool:/var/lib/lowtide
    depends_on:
      rabbitmq: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, /opt/compose/is_ready.py, "8082"]

  # The routed service demo/average: a request goes from the router, through RabbitMQ and the consumer, to the target.
  router:
    <<: *request-path
    command: lowtide serve router --service demo/average --host 0.0.0.0 --port 8000 --metrics-port 8001
    ports: ["127.0.0.1:${LOWTIDE_ROUTER_PORT:-8000}:8000"]
    healthcheck:
      <<: *health
      test: [CMD, python, /opt/compose/is_ready.py, "8001"]

  consumer:
    <<: *request-path
    command: lowtide serve consumer --service demo/average --target http://target:8090 --host 0.0.0.0 --port 8002
    healthcheck:
      <<: *health
      test: [CMD, python, /opt/compose/is_ready.py, "8002"]

  target:
    <<: *lowtide
    command: python -m lowtide_cli.demo.target --host 0.0.0.0 --port 8090
    depends_on:
      secrets: {condition: service_completed_successfully} # for the image
    healthcheck:
      <<: *health
      test: [CMD, python, /opt/compose/is_ready.py, "8090"]

  # Adds three local clusters, some jobs and the routed service's config, then exits.
  demo:
    <<: *lowtide
    command: lowtide demo
    restart: "no"
    environment:
      LOWTIDE_URL: http://hub:8080
      LOWTIDE_ENGINE_URL: http://decision-engine:8081
      LOWTIDE_TOKEN_FILE: /secrets/admin/token
    volumes:
      - admin-secret:/secrets/admin:ro
    depends_on:
      hub: {condition: service_healthy}
      decision-engine: {condition: service_healthy}
      dispatcher: {condition: service_healthy}

  # Makes the token and the passwords on the first start, then exits.
  secrets:
    <<: *lowtide
    build: .
    pull_policy: build
    command: python /opt/compose/make_secrets.py /secrets /var/lib/lowtide
    restart: "no"
    network_mode: none
    volumes:
      - admin-secret:/secrets/admin
      - broker-secret:/secrets/broker
      - database-secret:/secrets/database
      - metrics-secret:/secrets/metrics
      - grafana-secret:/var/lib/lowtide # a new volume takes this folder's owner

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: lowtide
      POSTGRES_PASSWORD_FILE: /secrets/database/password
    volumes:
      - database-secret:/secrets/database:ro
      - postgres:/var/lib/postgresql
    networks: [stores]
    depends_on:
      secrets: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      # Over TCP, since the server that first makes the database listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, lowtide]

  rabbitmq:
    image: rabbitmq:4-management
    restart: unless-stopped
    hostname: rabbitmq # its data is filed under this name
    user: rabbitmq # a health check run as root could make an Erlang cookie that the server cannot read
    environment:
      RABBITMQ_CONFIG_FILE: /secrets/broker/rabbitmq.conf
    ports: ["127.0.0.1:${LOWTIDE_RABBITMQ_UI_PORT:-15672}:15672"]
    volumes:
      - broker-secret:/secrets/broker:ro
      - rabbitmq:/var/lib/rabbitmq
    depends_on:
      secrets: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      test: [CMD, rabbitmq-diagnostics, --quiet, check_port_listener, "5672"]

  redis:
    image: redis:8
    restart: unless-stopped
    volumes:
      - redis:/data
    networks: [stores]
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, -e, ping]

  prometheus:
    image: prom/prometheus:v3.5.0
    <<: &monitoring
      restart: unless-stopped
      cap_drop: [ALL]
      security_opt: ["no-new-privileges:true"]
    ports: ["127.0.0.1:${LOWTIDE_PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./deploy/compose/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/compose/prometheus/targets.yml:/etc/prometheus/targets.yml:ro
      - ./deploy/helm/lowtide/files/monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - metrics-secret:/secrets/metrics:ro
      - prometheus:/prometheus
    depends_on:
      secrets: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

  grafana:
    image: grafana/grafana:12.1.0
    <<: *monitoring
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana/password
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      PROMETHEUS_URL: http://prometheus:9090
    ports: ["127.0.0.1:${LOWTIDE_GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./deploy/helm/lowtide/files/monitoring/grafana/datasources.yml:/etc/grafana/provisioning/datasources/lowtide.yml:ro
      - ./deploy/helm/lowtide/files/monitoring/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/lowtide.yml:ro
      - ./deploy/helm/lowtide/files/monitoring/dashboards:/etc/lowtide/dashboards:ro
      - grafana-secret:/secrets/grafana:ro
      - grafana:/var/lib/grafana
    depends_on:
      secrets: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]

networks:
  stores:
    internal: true

volumes:
  admin-secret:
  broker-secret:
  database-secret:
  grafana-secret:
  grafana:
  metrics-secret:
  postgres:
  prometheus:
  rabbitmq:
  redis:
  spool:
