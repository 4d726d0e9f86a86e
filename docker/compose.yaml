# OpenSearch, the sidecar, and Dashboards pointed at the sidecar: docker compose -f docker/compose.yaml up
# For trying it out. Nothing asks for a password, so every port is published on loopback only.
name: shoc

services:
  opensearch:
    image: opensearchproject/opensearch:3.5.0
    environment:
      discovery.type: single-node
      cluster.routing.allocation.disk.threshold_enabled: "false"
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_SECURITY_PLUGIN: "true"
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
    ports:
      - 127.0.0.1:9200:9200
    volumes:
      - data:/usr/share/opensearch/data
    healthcheck:
      test: ["CMD", "curl", "--fail", "--silent", "http://127.0.0.1:9200/_cluster/health"]
      interval: 5s
      start_period: 120s

  sidecar:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      SHOC_BACKEND: http://opensearch:9200
      SHOC_WORKERS: "2"
    ports:
      - 127.0.0.1:9201:9201
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Longer than the sidecar's drain_timeout.
    stop_grace_period: 40s
    depends_on:
      opensearch:
        condition: service_healthy

  dashboards:
    image: opensearchproject/opensearch-dashboards:3.5.0
    environment:
      OPENSEARCH_HOSTS: '["http://sidecar:9201"]'
      DISABLE_SECURITY_DASHBOARDS_PLUGIN: "true"
    ports:
      - 127.0.0.1:5601:5601
    depends_on:
      sidecar:
        condition: service_healthy

volumes:
  data:
