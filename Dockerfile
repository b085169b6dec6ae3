# belay's worker and proxy. Debian, because Temporal's native module needs glibc.
FROM node:24.11.1-bookworm-slim AS base

FROM base AS build
WORKDIR /opt/belay
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN node scripts/build.js && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM base
# Temporal's native module trusts the system's certificates only, and the slim image has none.
# `ssh` carries the logins that ssh2 cannot.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o node -g node -m 0700 /var/lib/belay /secrets \
    && ln -s /opt/belay/dist/client/main.js /usr/local/bin/belay
COPY --from=build /opt/belay/package.json /opt/belay/
COPY --from=build /opt/belay/node_modules /opt/belay/node_modules
COPY --from=build /opt/belay/dist /opt/belay/dist

ENV BELAY_HOME=/var/lib/belay
VOLUME /var/lib/belay
USER node
ENTRYPOINT ["belay"]
CMD ["worker"]
