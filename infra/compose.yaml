# Prefect on Postgres, MinIO and a Ray cluster, on one machine. See docs/deployment.md.
name: brainsweep

x-brainsweep: &brainsweep
  build: { context: .., dockerfile: infra/Dockerfile, target: brainsweep }
  init: true
  restart: unless-stopped

x-ray-node: &ray-node
  <<: *brainsweep
  shm_size: 512mb
  environment:
    RAY_AUTH_MODE: token
    RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?run infra/new-secrets}
    PREFECT_API_URL: http://prefect:4200/api
    PREFECT_API_AUTH_STRING: brainsweep:${PREFECT_PASSWORD:?run infra/new-secrets}
    BRAINSWEEP_STORE: s3://brainsweep/runs
    AWS_ENDPOINT_URL_S3: http://minio:9000
    AWS_ACCESS_KEY_ID: brainsweep
    AWS_SECRET_ACCESS_KEY: ${MINIO_PASSWORD:?run infra/new-secrets}
    AWS_EC2_METADATA_DISABLED: "true"

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_DB: prefect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run infra/new-secrets}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP: while it makes the database, Postgres already answers on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=prefect]
      interval: 5s
      retries: 24

  prefect:
    <<: *brainsweep
    command: [prefect, server, start, --host=0.0.0.0, --port=4200]
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect:${POSTGRES_PASSWORD:?run infra/new-secrets}@postgres/prefect
      PREFECT_SERVER_API_AUTH_STRING: brainsweep:${PREFECT_PASSWORD:?run infra/new-secrets}
      PREFECT_SERVER_UI_API_URL: /api
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=-, "http://127.0.0.1:4200/api/health"]
      interval: 5s
      retries: 24

  minio:
    build: { context: .., dockerfile: infra/Dockerfile, target: minio }
    restart: unless-stopped
    environment:
      MINIO_ROOT_USER: brainsweep
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:?run infra/new-secrets}
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["minio:/data"]
    healthcheck:
      test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/9000"]
      interval: 5s
      retries: 24

  # Sweeps are started here, as a Ray driver needs a node beside it. It does no trials itself.
  ray-head:
    <<: *ray-node
    command:
      - ray
      - start
      - --block
      - --head
      - --port=6379
      - --num-cpus=0
      - --dashboard-host=0.0.0.0
      - --object-store-memory=200000000
    ports: ["127.0.0.1:8265:8265"]
    volumes: ["${BRAINSWEEP_PROJECT:-..}:/work:ro"]
    depends_on:
      prefect: { condition: service_healthy }
      minio: { condition: service_healthy }
    healthcheck:
      test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/6379"]
      interval: 5s
      retries: 24

  ray-worker:
    <<: *ray-node
    command:
      - ray
      - start
      - --block
      - --address=ray-head:6379
      - --num-cpus=${BRAINSWEEP_NODE_CPUS:-1}
      - --object-store-memory=200000000
    scale: ${BRAINSWEEP_NODES:-2}
    depends_on:
      ray-head: { condition: service_healthy }

volumes:
  postgres:
  minio:
