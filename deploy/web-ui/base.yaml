# The Web UI has no login of its own, so it listens on loopback. Its image has no variable for that.
host: 127.0.0.1
port: 8080
temporalGrpcAddress: 127.0.0.1:7233
enableUi: true
defaultNamespace: default
cors:
  cookieInsecure: true
