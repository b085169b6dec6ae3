import { isIPv6 } from 'node:net';
import { InvalidArgumentError, Option } from 'commander';
import type { ListenAddress } from '../worker/monitoring/server.ts';
import { LOOPBACK } from '../worker/temporal/dev-server.ts';
import type { AccessFlags } from './flags.ts';

const HIGHEST_PORT = 65_535;

export interface WorkerFlags extends AccessFlags {
  listen?: ListenAddress;
  logFormat: 'text' | 'json';
}

export const workerOptions = [
  new Option('--listen <[host:]port>', `serve /metrics and /healthz (default host: ${LOOPBACK})`).argParser(
    listenAddressIn,
  ),
  new Option('--log-format <format>', 'the format of the log on standard error')
    .choices(['text', 'json'])
    .default('text'),
];

function listenAddressIn(text: string): ListenAddress {
  const [, ipv6, name, digits] = /^(?:(?:\[(.+)\]|([\w.-]+)):)?(\d+)$/.exec(text) ?? [];
  const port = Number(digits);
  if (port <= HIGHEST_PORT && (ipv6 === undefined || isIPv6(ipv6))) {
    return { host: ipv6 ?? name ?? LOOPBACK, port };
  }
  throw new InvalidArgumentError(
    `It must be a port up to ${HIGHEST_PORT}, alone or with a host: 9464, 0.0.0.0:9464 or [::1]:9464.`,
  );
}
