# A lasting home for a team's upgrades: Temporal on PostgreSQL, its Web UI, and belay's worker.
# Any account of the host can reach a container's address. So whatever has no login listens on the loopback of
# one shared network namespace, and belay's proxy is the only way in. See docs/guides/team.md.
name: belay

x-postgres-password: &postgres-password ${BELAY_POSTGRES_PASSWORD:-temporal}

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # rotates, unlike the default

x-job: &job
  network_mode: service:network
  image: temporalio/admin-tools:1.30.1
  restart: on-failure:5
  volumes:
    - ./deploy:/deploy:ro

x-health: &health
  interval: 5s
  timeout: 3s
  retries: 12
  start_period: 60s

x-belay: &belay
  <<: *service
  build: .
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

services:
  # Holds the namespace, so that it outlasts a restart of any service in it.
  network:
    <<: *belay
    entrypoint: [sleep, infinity]
    ports:
      - 127.0.0.1:7233:7443
      - 127.0.0.1:8233:8233

  postgres:
    <<: *service
    image: postgres:16.10-bookworm
    command: [postgres, -c, listen_addresses=127.0.0.1]
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *postgres-password
    volumes:
      - postgres:/var/lib/postgresql/data
    network_mode: service:network
    healthcheck:
      <<: *health
      # Over TCP, since the image first runs a passing server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]

  schema:
    <<: *job
    entrypoint: [sh, /deploy/set-up-schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: 127.0.0.1
      SQL_PORT: 5432
      SQL_USER: temporal
      SQL_PASSWORD: *postgres-password
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    <<: *service
    image: temporalio/server:1.30.1
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: 127.0.0.1
      POSTGRES_USER: temporal
      POSTGRES_PWD: *postgres-password
      BIND_ON_IP: 127.0.0.1
      DYNAMIC_CONFIG_FILE_PATH: /deploy/temporal-settings.yaml
    volumes:
      - ./deploy:/deploy:ro
    network_mode: service:network
    healthcheck:
      <<: *health
      test: [CMD, nc, -z, 127.0.0.1, '7233']
    depends_on:
      schema: { condition: service_completed_successfully }

  namespace:
    <<: *job
    entrypoint: [sh, /deploy/set-up-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: 127.0.0.1:7233
    depends_on:
      temporal: { condition: service_healthy }

  ui:
    <<: *service
    image: temporalio/ui:2.34.0
    environment:
      TEMPORAL_ROOT: /deploy
      TEMPORAL_CONFIG_DIR: web-ui
    volumes:
      - ./deploy:/deploy:ro
    network_mode: service:network
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8080/healthz']
    depends_on:
      temporal: { condition: service_healthy }

  proxy:
    <<: *belay
    entrypoint: [node, /opt/belay/dist/worker/proxy/compose-main.js, --host=0.0.0.0]
    volumes:
      # The login and the keys, made at the first start. The database cannot be read without them.
      - secrets:/secrets
    network_mode: service:network
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, ': </dev/tcp/127.0.0.1/7443']
    depends_on:
      namespace: { condition: service_completed_successfully }

  worker:
    <<: *belay
    # An upgrade names these files by their paths on the operator's machine, so the worker is given its own.
    command:
      - worker
      - --kubeconfig=/credentials/kubeconfig
      - --ssh-key=/credentials/ssh-key
      - --known-hosts=/credentials/known_hosts
    environment:
      TEMPORAL_CONFIG_FILE: /secrets/login.toml
      TEMPORAL_ADDRESS: network:7443
    volumes:
      - type: bind
        source: ${BELAY_CREDENTIALS:-./credentials}
        target: /credentials
        read_only: true
        bind: { create_host_path: false }
      # etcd snapshots land here.
      - belay-home:/var/lib/belay
      - secrets:/secrets:ro
    tmpfs: [/tmp]
    stop_grace_period: 20s
    healthcheck:
      <<: *health
      # The worker touches this file whenever Temporal has answered it.
      test: [CMD-SHELL, 'find "$$BELAY_HOME/last-contact" -mmin -1 | grep -q .']
    depends_on:
      proxy: { condition: service_healthy }

volumes:
  postgres:
  secrets:
  belay-home:
