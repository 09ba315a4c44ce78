# hullcut on one machine, with monitoring. See docs/operations.md.
#   (umask 077; ./make-env.sh > .env)
#   docker compose up --build --detach
# Every port is published on 127.0.0.1 only.

x-settings: &settings
  HULLCUT_DATABASE_URL: postgres://hullcut:${POSTGRES_PASSWORD:?run make-env.sh}@postgres:5432/hullcut
  HULLCUT_STORE: s3://results/
  HULLCUT_S3_ENDPOINT: http://garage:3900
  HULLCUT_S3_REGION: us-east-1
  HULLCUT_S3_ACCESS_KEY_ID: ${S3_ACCESS_KEY_ID:?run make-env.sh}
  HULLCUT_S3_SECRET_ACCESS_KEY: ${S3_SECRET_ACCESS_KEY:?run make-env.sh}

x-hullcut: &hullcut
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
  environment: *settings
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: hullcut
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make-env.sh}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the image first runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hullcut]
      interval: 2s
      retries: 60

  garage:
    build: garage
    restart: unless-stopped
    init: true
    environment:
      GARAGE_RPC_SECRET: ${GARAGE_RPC_SECRET:?run make-env.sh}
      S3_ACCESS_KEY_ID: ${S3_ACCESS_KEY_ID:?run make-env.sh}
      S3_SECRET_ACCESS_KEY: ${S3_SECRET_ACCESS_KEY:?run make-env.sh}
    ports: ["127.0.0.1:3900:3900"]
    volumes: ["garage:/var/lib/garage"]
    healthcheck:
      # The key's right to `results` is the last thing that start.sh sets up.
      test: [CMD, bash, -c, "garage bucket info results | grep -w RW"]
      interval: 5s
      retries: 24

  migrate:
    <<: *hullcut
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }

  first-project:
    <<: *hullcut
    command: [keys, project, studio, --captures, "s3://captures/"]
    depends_on:
      migrate: { condition: service_completed_successfully }

  first-key:
    <<: *hullcut
    command: [keys, create, --project, studio, --name, first]
    environment:
      <<: *settings
      HULLCUT_GIVEN_KEY: ${HULLCUT_API_KEY:?run make-env.sh}
    depends_on:
      first-project: { condition: service_completed_successfully }

  api:
    <<: *hullcut
    command: [api]
    restart: unless-stopped
    environment:
      <<: *settings
      HULLCUT_LISTEN: 0.0.0.0:8080
      # Download links are signed for the address at which clients reach the store.
      HULLCUT_S3_PUBLIC_ENDPOINT: ${S3_PUBLIC_ENDPOINT:-http://127.0.0.1:3900}
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]
      interval: 10s
    depends_on:
      first-key: { condition: service_completed_successfully }
      garage: { condition: service_healthy }

  worker:
    <<: *hullcut
    command: [worker]
    restart: unless-stopped
    # Reaps the ffmpeg processes of a job that was stopped.
    init: true
    stop_grace_period: 30s
    deploy:
      replicas: 2
    environment:
      <<: *settings
      HULLCUT_METRICS_LISTEN: 0.0.0.0:9100
      HULLCUT_SCRATCH_DIR: /scratch
    volumes: ["model:/cache", /scratch]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9100/readyz"]
      interval: 10s
    depends_on:
      migrate: { condition: service_completed_successfully }
      garage: { condition: service_healthy }

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["../prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.3.1
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run make-env.sh}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ../grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

volumes:
  garage:
  grafana:
  model:
  postgres:
  prometheus:
