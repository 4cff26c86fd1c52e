# Untested. From the top of a clone: docker build -f docs/deploy/Dockerfile -t evertest:0.1.0 .
FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends default-jdk-headless maven npm
WORKDIR /source
COPY . .
RUN cargo xtask dist && mkdir /opt/evertest && tar xzf target/dist/*.tar.gz -C /opt/evertest --strip-components=1

FROM debian:bookworm-slim
# The JDK must be at least as new as the one that the services are compiled for.
RUN apt-get update && apt-get install -y --no-install-recommends default-jdk-headless libssl3 ca-certificates \
    && rm -rf /var/lib/apt/lists/* && useradd --uid 10001 --create-home --home-dir /data evertest
COPY --from=build /opt/evertest /opt/evertest
USER 10001
# Mount evertest.toml here, with addresses on 0.0.0.0 and so with tokens.
WORKDIR /data
VOLUME /data
EXPOSE 7417 7418
ENTRYPOINT ["/opt/evertest/bin/evertest"]
CMD ["serve"]
