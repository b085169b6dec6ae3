/** Turns ssh's options for one machine into the way there. */
import type { Route } from '../../domain/route.ts';
import { absolutePath } from '../paths.ts';
import type { Block } from './config-file.ts';
import { HostOptions, localUser } from './look-up.ts';
import { refuseAt, type SshOption } from './options.ts';
import { expand, expandPath, localTokens, shellLine } from './tokens.ts';

export interface Destination {
  /** The name to dial, then any other that a `Host` line may use. */
  names: readonly [string, ...string[]];
  /** Stronger than the file. */
  given: SshOption[];
  defaultUser: string;
  namedKey?: string;
  /** Offered after its own. A jump host gets the key of the machine behind it. */
  spareKeys?: string[];
  /** Stronger than a ProxyJump or ProxyCommand of the file, but not than one of `given`. */
  jumpHost?: Route;
}

export interface Surroundings {
  config: Block;
  /** Where relative paths start. */
  folder: string;
}

const MAX_JUMPS = 8;
const JUMP = /^(?:ssh:\/\/)?(?:(?<user>.+)@)?(?:\[(?<bracketed>[^\]]+)\]|(?<host>[^:@]+))(?::(?<port>\d+))?$/;

export function routeTo(destination: Destination, surroundings: Surroundings, jumps = 0): Route {
  const { names, given, namedKey, spareKeys = [] } = destination;
  const options = new HostOptions(surroundings.config, names, given);
  const login = {
    address: options.hostName,
    port: portOf(options.first('port')),
    user: options.value('user') ?? destination.defaultUser,
  };
  const hostKeyAlias = options.value('hostkeyalias');
  const tokens = {
    ...localTokens(),
    h: login.address,
    k: hostKeyAlias ?? names[0],
    n: names[0],
    p: String(login.port),
    r: login.user,
  };
  const pathsIn = ({ values }: SshOption): string[] =>
    values
      .filter((path) => path !== 'none' && path !== '/dev/null')
      .map((path) => absolutePath(expandPath(path, tokens), surroundings.folder));
  const knownHostsFiles = options.all('userknownhostsfile').slice(0, 1).flatMap(pathsIn);

  const route: Route = {
    name: names.at(-1) ?? names[0],
    ...login,
    namedKey,
    keyFiles: [...options.all('identityfile').flatMap(pathsIn), ...spareKeys],
    keyFilesOnly: /^(yes|true)$/i.test(options.value('identitiesonly') ?? ''),
    hostKeyAlias,
    knownHostsFiles: knownHostsFiles.length > 0 ? knownHostsFiles : undefined,
  };

  const proxy = options.first('proxyjump', 'proxycommand');
  if (destination.jumpHost && !(proxy && given.includes(proxy))) {
    return { ...route, jumpHost: destination.jumpHost };
  }
  if (!proxy || proxy.values[0].toLowerCase() === 'none') return route;
  if (proxy.keyword === 'proxycommand') {
    return { ...route, proxy: { line: shellLine(proxy, tokens), folder: surroundings.folder } };
  }
  const hops = expand(proxy.values[0], tokens, proxy.where).split(',');
  if (jumps + hops.length > MAX_JUMPS) {
    const remedy = 'Name fewer, or give the jump host a Host block of its own that says ProxyJump none.';
    refuseAt(
      proxy.where,
      `ProxyJump goes round in a circle, or through more than ${MAX_JUMPS} hosts`,
      remedy,
    );
  }
  const jumpHost = hops.reduce<Route | undefined>((previous, hop) => {
    const next = {
      ...hopOf(hop, proxy.where),
      spareKeys: namedKey ? [namedKey] : spareKeys,
      jumpHost: previous,
    };
    return routeTo(next, surroundings, jumps + hops.length);
  }, undefined);
  return { ...route, jumpHost };
}

/** The options that stand for a user and a port, where there are any. */
export function loginOptions(login: { user?: string; port?: number | string }, where: string): SshOption[] {
  return (['user', 'port'] as const).flatMap((keyword): SshOption[] =>
    login[keyword] === undefined ? [] : [{ keyword, values: [String(login[keyword])], where }],
  );
}

function hopOf(hop: string, where: string): Destination {
  const { user, bracketed, host = bracketed, port } = JUMP.exec(hop)?.groups ?? {};
  if (host === undefined) refuseAt(where, 'ProxyJump is malformed', 'Write it as [USER@]HOST[:PORT].');
  return { names: [host], given: loginOptions({ user, port }, where), defaultUser: localUser() };
}

function portOf(option: SshOption | undefined): number {
  if (!option) return 22;
  const port = /^\d+$/.test(option.values[0]) ? Number(option.values[0]) : 0;
  return port >= 1 && port <= 65535
    ? port
    : refuseAt(option.where, 'is no port', 'Give one from 1 to 65535.');
}
