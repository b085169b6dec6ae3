# A lasting home for a team's upgrades: Temporal on PostgreSQL, its Web UI, and belay's worker.
# Nothing here asks for a login, so every port is bound to loopback. See docs/temporal.md.
name: belay

x-postgres-password: &postgres-password ${BELAY_POSTGRES_PASSWORD:-temporal}

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # rotates, unlike the default

x-job: &job
  image: temporalio/admin-tools:1.30.1
  restart: on-failure:5
  volumes:
    - ./deploy:/deploy:ro

x-health: &health
  interval: 5s
  timeout: 3s
  retries: 12
  start_period: 60s

services:
  postgres:
    <<: *service
    image: postgres:16.10-bookworm
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *postgres-password
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      <<: *health
      # Over TCP, since the image first runs a passing server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]

  schema:
    <<: *job
    entrypoint: [sh, /deploy/set-up-schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: 5432
      SQL_USER: temporal
      SQL_PASSWORD: *postgres-password
    networks: [database]
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    <<: *service
    image: temporalio/server:1.30.1
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *postgres-password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /deploy/temporal-settings.yaml
    volumes:
      - ./deploy:/deploy:ro
    networks: [default, database]
    ports:
      - 127.0.0.1:7233:7233
    healthcheck:
      <<: *health
      test: [CMD, nc, -z, 127.0.0.1, '7233']
    depends_on:
      schema: { condition: service_completed_successfully }

  namespace:
    <<: *job
    entrypoint: [sh, /deploy/set-up-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      temporal: { condition: service_healthy }

  ui:
    <<: *service
    image: temporalio/ui:2.34.0
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports:
      - 127.0.0.1:8233:8080
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8080/healthz']
    depends_on:
      temporal: { condition: service_healthy }

  worker:
    <<: *service
    build: .
    # An upgrade names these files by their paths on the operator's machine, so the worker is given its own.
    command:
      - worker
      - --kubeconfig=/credentials/kubeconfig
      - --ssh-key=/credentials/ssh-key
      - --known-hosts=/credentials/known_hosts
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    volumes:
      - type: bind
        source: ${BELAY_CREDENTIALS:-./credentials}
        target: /credentials
        read_only: true
        bind: { create_host_path: false }
      # etcd snapshots land here.
      - belay-home:/var/lib/belay
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    stop_grace_period: 20s
    healthcheck:
      <<: *health
      # The worker touches this file whenever Temporal has answered it.
      test: [CMD-SHELL, 'find "$$BELAY_HOME/last-contact" -mmin -1 | grep -q .']
    depends_on:
      namespace: { condition: service_completed_successfully }

networks:
  default:
  database:
    internal: true

volumes:
  postgres:
  belay-home:
