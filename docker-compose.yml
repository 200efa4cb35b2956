# One machine:    docker compose up
# Celery and S3:  docker compose --profile cluster up
# Secrets come from .env, which `holdgate init` (or `make .env`) generates. Whatever you add to it reaches the tasks.

x-environment: &environment
  AIRFLOW__API__BASE_URL: http://127.0.0.1:8080
  AIRFLOW__API__SECRET_KEY: ${AIRFLOW_API_SECRET:?generate .env with holdgate init . --secrets-only}
  AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_JWT_SECRET:?generate .env}
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
  AIRFLOW__CORE__EXECUTOR: LocalExecutor
  AIRFLOW__CORE__FERNET_KEY: ${AIRFLOW_FERNET_KEY:?generate .env}
  AIRFLOW__CORE__LOAD_EXAMPLES: "false"
  AIRFLOW__CORE__PARALLELISM: "4"
  AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin
  AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /tmp/passwords.json
  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg://airflow:${POSTGRES_PASSWORD:?generate .env}@postgres/airflow
  HOLDGATE_REGISTRY_URL: postgresql+psycopg://airflow:${POSTGRES_PASSWORD}@postgres/holdgate
  HOLDGATE_ALERT_URL: ${HOLDGATE_ALERT_URL:-}
  MLFLOW_TRACKING_URI: ${MLFLOW_TRACKING_URI:-}
  AIRFLOW_ADMIN_PASSWORD: "" # it is in .env, but only the API server needs it

x-cluster-environment: &cluster-environment
  <<: *environment
  AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?generate .env}@redis:6379/0
  AIRFLOW__CORE__EXECUTOR: CeleryExecutor
  HOLDGATE_STORE_URL: s3://holdgate
  # Not AWS_* variables, which would redirect your own S3 data too.
  HOLDGATE_STORE_OPTIONS: '{"key": "holdgate", "secret": "${S3_SECRET_KEY:?generate .env}", "endpoint_url": "http://s3:8333"}'

x-login: &login
  PASSWORDS: '{"admin": "${AIRFLOW_ADMIN_PASSWORD:?generate .env}"}'

x-airflow: &airflow
  build: .
  env_file: .env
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

x-cluster: &cluster
  <<: *airflow
  profiles: [cluster]
  environment: *cluster-environment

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

  # A profile cannot change a service's settings, so each has its own three. The profile "" is on when no other is.
  api-server: &api-server
    <<: *airflow
    profiles: [""]
    environment:
      <<: [*environment, *login]
    command: [sh, -c, 'printenv PASSWORDS > /tmp/passwords.json && exec airflow api-server']
    ports: ["127.0.0.1:8080:8080"]

  scheduler:
    <<: *airflow
    profiles: [""]
    command: airflow scheduler

  dag-processor:
    <<: *airflow
    profiles: [""]
    command: airflow dag-processor

  cluster-api-server:
    <<: *api-server
    profiles: [cluster]
    environment:
      <<: [*cluster-environment, *login]
    networks:
      default: {aliases: [api-server]}

  cluster-scheduler:
    <<: *cluster
    command: airflow scheduler

  cluster-dag-processor:
    <<: *cluster
    command: airflow dag-processor

  worker:
    <<: *cluster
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
    <<: *cluster
    command: [python, -c, "from holdgate.store.folder import store_root; store_root().path.mkdir(exist_ok=True)"]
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
