# The destination:  docker build -t NAME .
# The source:       docker build -t NAME --target source .

ARG GO_IMAGE=docker.io/library/golang:1.26
# Airbyte starts a connector from a script that needs sh, sleep and mv, so scratch and distroless will not do.
ARG RUNTIME_IMAGE=docker.io/library/busybox:1.37-musl

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
ARG SOURCE_DIR=/src
WORKDIR $SOURCE_DIR
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -ldflags='-s -w' -o /out/sheetsync ./cmd/sheetsync

# The time zones are inside the binary.
FROM $RUNTIME_IMAGE AS runtime
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /out/sheetsync /usr/local/bin/sheetsync
COPY LICENSE /usr/local/share/sheetsync/LICENSE
LABEL io.airbyte.version="0.2.0" \
      org.opencontainers.image.source="https://github.com/sheetsync/sheetsync"
USER 1000:1000

# Airbyte ignores ENTRYPOINT and evaluates AIRBYTE_ENTRYPOINT, in a directory of its own.
FROM runtime AS source
LABEL io.airbyte.name="ghcr.io/sheetsync/source-sheetsync"
ENV AIRBYTE_ENTRYPOINT="/usr/local/bin/sheetsync --role source"
ENTRYPOINT ["/usr/local/bin/sheetsync", "--role", "source"]

# The last stage is the default target.
FROM runtime AS destination
LABEL io.airbyte.name="ghcr.io/sheetsync/destination-sheetsync"
ENV AIRBYTE_ENTRYPOINT="/usr/local/bin/sheetsync"
ENTRYPOINT ["/usr/local/bin/sheetsync"]
