# Put POSTGRES_PASSWORD, and any AGENTNOTE_ settings, in deploy/.env. Then: docker compose -f deploy/compose.yaml up -d
name: agentnote

x-app: &app
  build: {context: .., dockerfile: deploy/Dockerfile}
  env_file: [.env]
  environment:
    AGENTNOTE_DATABASE_URL: postgresql://agentnote:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/agentnote
    AGENTNOTE_REDIS_URL: redis://redis:6379
  volumes: [data:/var/lib/agentnote]
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  stop_grace_period: 70s
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  migrate:
    <<: *app
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *app
    command: [serve, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"] # For a TLS proxy on this host.
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 15s

  worker:
    <<: *app
    command: [worker]
    deploy: {replicas: 4}

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: agentnote
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, agentnote]
      interval: 3s
      retries: 20
    restart: unless-stopped

  redis:
    image: redis:7
    command: [redis-server, --save, ""] # It holds nothing that must last.
    restart: unless-stopped

volumes:
  data:
  postgres:
