# An agent, its gateway and their Postgres. "Run it in containers" in docs/deploy.md has the steps.
name: sealbook

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sealbook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put one in .env}
    volumes: [ledger:/var/lib/postgresql/data]
    networks: [ledger]
    healthcheck:
      # Over TCP, since the server that sets a new database up listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sealbook]
      interval: 2s
      retries: 30

  gateway:
    build: .
    restart: unless-stopped
    command:
      - gateway
      - --listen=0.0.0.0:8788
      - --upstream=${UPSTREAM:-https://api.openai.com/v1}
      - --bodies=${BODIES:?put public, answers or private in .env}
    environment:
      DATABASE_URL: postgres://sealbook:${POSTGRES_PASSWORD}@postgres/sealbook?sslmode=disable
      SEALBOOK_GATEWAY_TOKEN: ${SEALBOOK_GATEWAY_TOKEN:?put one in .env}
      SEALBOOK_UPSTREAM_KEY: ${SEALBOOK_UPSTREAM_KEY:-}
      SEALBOOK_RPC_URL: ${SEALBOOK_RPC_URL:-}
      SEALBOOK_WEBHOOK_URL: ${SEALBOOK_WEBHOOK_URL:-}
    volumes: [desk:/desk]
    networks: [ledger, default]
    ports: ["127.0.0.1:8788:8788"]
    # Time for the last seal.
    stop_grace_period: 45s
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/8788"]
      interval: 5s
      retries: 12

  # Put your own agent here. It gets neither the provider's key nor a way to the database.
  agent:
    image: python:3-slim
    working_dir: /agent
    command: [python3, agent.py, "${MODEL:-gpt-5-mini}"]
    environment:
      SEALBOOK_URL: http://gateway:8788
      OPENAI_BASE_URL: http://gateway:8788/v1
      OPENAI_API_KEY: ${SEALBOOK_GATEWAY_TOKEN}
    volumes: ["./examples/python:/agent:ro"]
    depends_on:
      gateway:
        condition: service_healthy

networks:
  ledger:
    internal: true

volumes:
  ledger:
  desk:
