// The images of docker-compose.yml are in no package. These take their names, with as much of the real programs as can be had.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { source } from '../layout.ts';

export const CHECKOUT = source('../..');
export const BASE_IMAGE = /^FROM (\S+)/m.exec(readFileSync(`${CHECKOUT}/Dockerfile`, 'utf8'))?.[1] ?? '';

const { services } = parse(readFileSync(`${CHECKOUT}/docker-compose.yml`, 'utf8'), { merge: true });

const START_POSTGRES =
  'test -d $PGDATA/base || initdb --username $POSTGRES_USER; exec \\"$@\\" -c unix_socket_directories=/tmp';
const DEV_SERVER =
  'temporal server start-dev --ip $BIND_ON_IP --ui-port 8080 --db-filename /var/tmp/temporal.db';

const LINES: Record<string, string[]> = {
  // The real PostgreSQL, behind an entrypoint of the lab's.
  postgres: [
    'ENV PGDATA=/var/lib/postgresql/data',
    'RUN install -d -o node -m 0700 $PGDATA',
    'USER node',
    `ENTRYPOINT ["sh", "-ec", "${START_POSTGRES}", "sh"]`,
  ],
  // The real `temporal`. temporal-sql-tool is in no package, so the schema's job does nothing.
  namespace: ['RUN ln -s /bin/true /usr/local/bin/temporal-sql-tool'],
  // The dev server on SQLite, which also serves the Web UI. Unlike Alpine's BusyBox, Debian's has no `nc -z`.
  temporal: [
    String.raw`RUN cd /usr/local/bin && printf '#!/bin/bash\n: </dev/tcp/$2/$3\n' >nc && chmod +x nc`,
    `ENTRYPOINT exec ${DEV_SERVER}`,
  ],
  ui: ['RUN ln -s /opt/busybox/bin/busybox /usr/local/bin/wget', 'ENTRYPOINT ["sleep", "infinity"]'],
};

/** A Dockerfile for each image that docker-compose.yml names. */
export const STAND_INS: Record<string, string> = Object.fromEntries(
  Object.entries(LINES).map(([service, lines]) => [
    services[service].image,
    [`FROM ${BASE_IMAGE}`, 'ENV PATH=$PATH:/opt/services/bin', ...lines].join('\n'),
  ]),
);
