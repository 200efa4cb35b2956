# One machine:    docker compose up
# Celery and S3:  COMPOSE_PROFILES=cluster docker compose up
# Secrets come from .env, which `holdgate init` (or `make .env`) generates.

x-environment: &environment
  AIRFLOW__API__BASE_URL: http://127.0.0.1:8080
  AIRFLOW__API__SECRET_KEY: ${AIRFLOW_API_SECRET:?generate .env with holdgate init . --secrets-only}
  AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_JWT_SECRET:?generate .env}
  AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?generate .env}@redis:6379/0
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
  # The first executor is the default, so the cluster profile puts Celery in front.
  AIRFLOW__CORE__EXECUTOR: ${COMPOSE_PROFILES:+CeleryExecutor,}LocalExecutor
  AIRFLOW__CORE__FERNET_KEY: ${AIRFLOW_FERNET_KEY:?generate .env}
  AIRFLOW__CORE__LOAD_EXAMPLES: "false"
  AIRFLOW__CORE__PARALLELISM: "4"
  AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin
  AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /tmp/passwords.json
  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg://airflow:${POSTGRES_PASSWORD:?generate .env}@postgres/airflow
  HOLDGATE_REGISTRY_URL: postgresql+psycopg://airflow:${POSTGRES_PASSWORD}@postgres/holdgate
  HOLDGATE_STORE_URL: ${COMPOSE_PROFILES:+s3://holdgate}
  HOLDGATE_ALERT_URL: ${HOLDGATE_ALERT_URL:-}
  MLFLOW_TRACKING_URI: ${MLFLOW_TRACKING_URI:-}
  AWS_ACCESS_KEY_ID: holdgate
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?generate .env}
  AWS_ENDPOINT_URL: http://s3:8333

x-airflow: &airflow
  build: .
  environment: *environment
  volumes:
    - ./dags:/opt/airflow/dags:ro
    - ./plugins:/opt/airflow/plugins:ro
    - ./include:/opt/airflow/include:ro
    - logs:/opt/airflow/logs
    - holdgate:/var/lib/holdgate
  depends_on:
    migrate: {condition: service_completed_successfully}
  restart: unless-stopped

services:
  postgres:
    image: postgres:16
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    configs:
      - {source: registry-database, target: /docker-entrypoint-initdb.d/holdgate.sql}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, airflow]
      interval: 3s
      retries: 20
    restart: unless-stopped

  migrate:
    <<: *airflow
    command: airflow db migrate
    depends_on:
      postgres: {condition: service_healthy}
    restart: "no"

  api-server:
    <<: *airflow
    environment:
      <<: *environment
      PASSWORDS: '{"admin": "${AIRFLOW_ADMIN_PASSWORD:?generate .env}"}'
    command: [sh, -c, 'printenv PASSWORDS > /tmp/passwords.json && exec airflow api-server']
    ports: ["127.0.0.1:8080:8080"]

  scheduler:
    <<: *airflow
    command: airflow scheduler

  dag-processor:
    <<: *airflow
    command: airflow dag-processor

  worker:
    <<: *airflow
    profiles: [cluster]
    command: airflow celery worker --concurrency 2
    deploy: {replicas: 2}
    depends_on:
      migrate: {condition: service_completed_successfully}
      bucket: {condition: service_completed_successfully}
      redis: {condition: service_started}

  redis:
    image: redis:7
    profiles: [cluster]
    command: [redis-server, --requirepass, "${REDIS_PASSWORD}"]
    restart: unless-stopped

  s3:
    image: chrislusf/seaweedfs:4.18
    profiles: [cluster]
    command: server -s3 -dir=/data -master.volumeSizeLimitMB=1024 -volume.max=0
    environment:
      AWS_ACCESS_KEY_ID: holdgate
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY}
    volumes: [s3:/data]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 3s
      retries: 30
    restart: unless-stopped

  bucket:
    <<: *airflow
    profiles: [cluster]
    command: [python, -c, "import s3fs; s3fs.S3FileSystem().makedirs('holdgate', exist_ok=True)"]
    depends_on:
      s3: {condition: service_healthy}
    restart: "no"

configs:
  registry-database:
    content: CREATE DATABASE holdgate;

volumes:
  holdgate:
  logs:
  postgres:
  s3:
