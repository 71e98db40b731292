# Copy .env.example to .env first. See docs/operations.md.
name: playheat

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local } # which rotates, unlike the default

x-timing: &timing
  interval: 5s
  timeout: 5s
  retries: 6
  start_period: 60s

# The password stays out of the URL, where @, / or % would need escaping.
x-playheat-environment: &playheat-environment
  # Citus turns on TLS with a certificate that playheat refuses. This traffic stays inside compose's network.
  DATABASE_URL: postgres://playheat@${DATABASE_HOST:-postgres}:5432/${DATABASE_NAME:-playheat}?sslmode=disable
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it in .env, as in .env.example}
  # A name with no value is passed on only if it is set.
  PLAYHEAT_LOG_FORMAT:
  RUST_LOG:

x-psql-environment: &psql-environment
  PGUSER: playheat
  PGPASSWORD: *password # Citus's nodes also log in to each other with this
  PGDATABASE: ${DATABASE_NAME:-playheat}

x-postgres: &postgres
  <<: *service
  image: &postgres-image postgres:17-trixie
  user: postgres
  shm_size: 256mb
  stop_grace_period: 60s
  environment:
    <<: *psql-environment
    POSTGRES_USER: playheat
    POSTGRES_PASSWORD: *password
    POSTGRES_DB: ${DATABASE_NAME:-playheat}
  healthcheck:
    <<: *timing
    # Over TCP, since the server that sets up a new volume listens only on a socket.
    test: [CMD, pg_isready, --quiet, --host, 127.0.0.1]

x-citus: &citus
  <<: *postgres
  profiles: [citus]
  image: citusdata/citus:13.2.0
  # A write that lost a node midway holds its locks until it is recovered. Moving shards needs logical WAL.
  command: [postgres, -c, citus.recover_2pc_interval=5s, -c, wal_level=logical]

services:
  postgres:
    <<: *postgres
    volumes: ["postgres:/var/lib/postgresql/data"]

  ingest:
    <<: *service
    image: playheat-ingest
    build: { context: ., target: ingest }
    command: [playheat-ingest, --listen, "0.0.0.0:7400"]
    environment:
      <<: *playheat-environment
      PLAYHEAT_RETENTION_DAYS:
      PLAYHEAT_MAX_BODY_BYTES:
      PLAYHEAT_MAX_INFLATED_BYTES:
      PLAYHEAT_MAX_EVENTS:
      PLAYHEAT_MAX_NESTING:
      PLAYHEAT_MAX_NAME_BYTES:
      PLAYHEAT_MAX_PROPS_BYTES:
      PLAYHEAT_MAX_BYTES_IN_FLIGHT:
      PLAYHEAT_MAX_CONNECTIONS:
      PLAYHEAT_RATE_LIMIT:
      PLAYHEAT_READ_TIMEOUT:
      PLAYHEAT_WRITE_TIMEOUT:
    ports: ["${INGEST_ADDRESS:-127.0.0.1:7400}:7400"]
    read_only: true
    stop_grace_period: 30s
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *timing
      test: [CMD, curl, --fail, --silent, --show-error, "http://127.0.0.1:7400/readyz"]

  dashboard:
    <<: *service
    image: playheat
    build: { context: ., target: full }
    # Games send to the `ingest` service, so this one's own listener stays inside the container.
    command: playheat serve --listen 127.0.0.1:7400 --dashboard 0.0.0.0:7401 ${SERVE_FLAGS:-}
    working_dir: /settings
    environment:
      <<: *playheat-environment
      PLAYHEAT_PASSWORD: ${PLAYHEAT_PASSWORD:?set it in .env, as in .env.example}
      PLAYHEAT_DATA_DIR: /var/lib/playheat
      PLAYHEAT_SCHEDULE:
      PLAYHEAT_TIME_ZONE:
      PLAYHEAT_WINDOW_DAYS:
      PLAYHEAT_KEEP_REPORTS:
      PLAYHEAT_WEBHOOK:
      PLAYHEAT_DASHBOARD_URL:
      PLAYHEAT_INGEST_URL:
    ports: ["${DASHBOARD_ADDRESS:-127.0.0.1:7401}:7401"]
    volumes:
      - data:/var/lib/playheat
      - ${SETTINGS_DIR:-no-settings}:/settings:ro
    # When the machine is short of either, analysis gives way to ingest and Postgres.
    cpu_shares: 256
    oom_score_adj: 500
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *timing
      test: [CMD, curl, --fail, --silent, --show-error, "http://127.0.0.1:7401/healthz"]

  # Runs at every `up`, so it also serves an existing volume, a restored database and a new password.
  grafana-role:
    <<: *service
    profiles: [grafana]
    image: *postgres-image
    user: postgres
    restart: "no"
    command: [psql, --no-psqlrc, --quiet, --file, /role.sql]
    environment:
      <<: *psql-environment
      PGHOST: ${DATABASE_HOST:-postgres}
      # Checked by role.sql, since `:?` would demand it even with the profile off.
      GRAFANA_PASSWORD: ${GRAFANA_PASSWORD:-}
    volumes: ["./dashboards/grafana/role.sql:/role.sql:ro"]
    depends_on:
      ingest: { condition: service_healthy } # by when the schema exists
      citus-nodes: { condition: service_completed_successfully, required: false }

  grafana:
    <<: *service
    profiles: [grafana]
    image: grafana/grafana:12.3.1
    user: "472"
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:-}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/playheat.json
      GRAFANA_PASSWORD: ${GRAFANA_PASSWORD:-}
      DATABASE_ADDRESS: ${DATABASE_HOST:-postgres}:5432
      DATABASE_NAME: ${DATABASE_NAME:-playheat}
    ports: ["${GRAFANA_ADDRESS:-127.0.0.1:3000}:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./dashboards/grafana/datasource.yml:/etc/grafana/provisioning/datasources/playheat.yml:ro
      - ./dashboards/grafana/provider.yml:/etc/grafana/provisioning/dashboards/playheat.yml:ro
      - ./dashboards/grafana/playheat.json:/etc/grafana/dashboards/playheat.json:ro
    depends_on:
      grafana-role: { condition: service_completed_successfully }
    healthcheck:
      <<: *timing
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

  coordinator:
    <<: *citus
    volumes: ["coordinator:/var/lib/postgresql/data"]

  worker-1:
    <<: *citus
    volumes: ["worker-1:/var/lib/postgresql/data"]

  worker-2:
    <<: *citus
    volumes: ["worker-2:/var/lib/postgresql/data"]

  citus-nodes:
    <<: *service
    profiles: [citus]
    image: *postgres-image
    user: postgres
    restart: "no"
    command:
      - psql
      - --no-psqlrc
      - --set=ON_ERROR_STOP=1
      - --command=SELECT citus_set_coordinator_host('coordinator', 5432)
        WHERE NOT EXISTS (SELECT FROM pg_dist_node WHERE groupid = 0 AND nodename <> 'localhost')
      - --command=SELECT citus_add_node(name, port)
        FROM (VALUES ('worker-1', 5432), ('worker-2', 5432)) AS workers (name, port)
        WHERE (name, port) NOT IN (SELECT nodename, nodeport FROM pg_dist_node)
    environment:
      <<: *psql-environment
      PGHOST: coordinator
    depends_on:
      coordinator: { condition: service_healthy }
      worker-1: { condition: service_healthy }
      worker-2: { condition: service_healthy }

volumes:
  postgres:
  data: # reports/, and cache/, which may be deleted
  no-settings: # stays empty
  grafana:
  coordinator:
  worker-1:
  worker-2:
