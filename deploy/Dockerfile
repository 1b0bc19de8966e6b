# The same image as `make dist` writes: docker build -f deploy/Dockerfile -t kondor .
FROM rust:1.95-trixie AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --workspace --exclude kondor-e2e \
 && cd "target/$(rustc --print host-tuple)/release" \
 && install -D -m 755 -t /image/usr/local/bin \
      kondor-operator kondor-negotiator kondor-schedd kondor-startd kondor-starter kondor-courier

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/local/bin
USER 65532:65532
