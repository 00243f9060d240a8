FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/sealbook ./cmd/sealbook

# It has no Postgres, so give it DATABASE_URL. Its shell is for `export --exec` and for health checks.
FROM debian:stable-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/sealbook /usr/local/bin/
# The config and the operator's key live in /desk. Mount a volume there.
RUN useradd --uid 1000 --create-home sealbook && install -d -o sealbook -g sealbook /desk
USER 1000
WORKDIR /desk
EXPOSE 8788
ENTRYPOINT ["sealbook"]
