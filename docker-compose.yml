# livegist on one machine. See docs/operations.md. Every port binds to loopback only.
name: livegist

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local }

x-environment: &environment
  LIVEGIST_BROKER: kafka:19092
  LIVEGIST_PARTITIONS: ${LIVEGIST_PARTITIONS:-12}
  LIVEGIST_RETENTION_HOURS: ${LIVEGIST_RETENTION_HOURS:-}
  LIVEGIST_REDACT: ${LIVEGIST_REDACT:-}
  LIVEGIST_ASR: ${LIVEGIST_ASR:-vosk}
  LIVEGIST_MODEL: ${LIVEGIST_MODEL:-}
  LIVEGIST_LOG_FORMAT: json
  LIVEGIST_METRICS_HOST: 0.0.0.0
  LIVEGIST_METRICS_PORT: "9460"

x-healthcheck: &healthcheck
  test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:9460/readyz')"]
  interval: 10s
  timeout: 5s
  # The first start may download a speech model.
  start_period: 10m

x-livegist: &livegist
  <<: *service
  build: { context: ., dockerfile: deploy/Dockerfile }
  init: true
  read_only: true
  tmpfs: [/tmp]
  stop_grace_period: 30s
  environment: *environment
  healthcheck: *healthcheck
  depends_on:
    kafka: { condition: service_healthy }

services:
  kafka:
    <<: *service
    image: apache/kafka:4.2.1
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    stop_grace_period: 1m
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "127.0.0.1:9092"]
      interval: 15s
      timeout: 15s
      start_period: 2m

  worker:
    <<: *livegist
    command: [worker]
    deploy:
      replicas: ${WORKERS:-2}

  # Only for audio that is sent to the audio topic: RECOGNIZERS=2 docker compose up -d
  recognizer:
    <<: *livegist
    command: [recognizer]
    volumes: ["models:/cache"]
    deploy:
      replicas: ${RECOGNIZERS:-0}

  web:
    <<: *livegist
    command: [serve, --host, 0.0.0.0, --data-dir, /data]
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:2700:2700"]
    volumes: ["web:/data", "models:/cache"]
    environment:
      <<: *environment
      LIVEGIST_TOKEN: ${LIVEGIST_TOKEN:?put a secret of 16 or more characters in .env}
      LIVEGIST_READ_TOKEN: ${LIVEGIST_READ_TOKEN:-}
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8080/readyz')"]

  lag:
    <<: *livegist
    command: [lag, --serve]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 10s

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?put a password in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/livegist.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 1m
    depends_on: [prometheus]

volumes:
  kafka:
  models:
  web:
  prometheus:
  grafana:
