/** Turns ssh's options for one machine into the way there. */
import type { Route } from '../../domain/route.ts';
import { absolutePath } from '../paths.ts';
import { HostOptions, type Surroundings } from './look-up.ts';
import { JUMP, type Keyword, refuseAt, type SshOption } from './options.ts';
import { expand, expandPath, localUser, shellLine } from './tokens.ts';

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

const MAX_JUMPS = 8;
const FAMILIES: Record<string, Route['family']> = { inet: 4, inet6: 6 };

export function routeTo(destination: Destination, surroundings: Surroundings, jumps = 0): Route {
  const { names, given, namedKey, spareKeys = [] } = destination;
  const options = new HostOptions(surroundings, names, given);
  const stated = options.first('proxyjump', 'proxycommand');
  const givenJumpHost = stated && given.includes(stated) ? undefined : destination.jumpHost;
  refuseUnfollowed(options, givenJumpHost !== undefined);
  const login = {
    address: options.hostName,
    port: portOf(options.first('port')),
    user: options.value('user') ?? destination.defaultUser,
  };
  const tokens = options.tokensFor(login.user);
  const pathsIn = ({ values, where }: SshOption): string[] =>
    values
      .filter((path) => path !== 'none' && path !== '/dev/null')
      .map((path) => absolutePath(expandPath(path, tokens, where), surroundings.folder));
  const knownHostsFiles = options.all('userknownhostsfile').slice(0, 1).flatMap(pathsIn);
  const globalFiles = options.first('globalknownhostsfile');
  const agent = options.first('identityagent');
  const unused = options.first('certificatefile', 'pkcs11provider');

  const route: Route = {
    name: names.at(-1) ?? names[0],
    ...login,
    namedKey,
    keyFiles: [...options.all('identityfile').flatMap(pathsIn), ...spareKeys],
    keyFilesOnly: options.isOn('identitiesonly'),
    agentSocket: agent && agentSocketOf(agent, pathsIn),
    unusedLogin: unused && `${unused.where}: belay does not use ${unused.keyword}`,
    family: FAMILIES[options.value('addressfamily')?.toLowerCase() ?? ''],
    localAddress: options.value('bindaddress'),
    hostKeyAlias: options.value('hostkeyalias'),
    knownHostsFiles: knownHostsFiles.length > 0 ? knownHostsFiles : undefined,
    globalKnownHostsFiles: globalFiles && pathsIn(globalFiles),
  };

  if (givenJumpHost) return { ...route, jumpHost: givenJumpHost };
  const { proxy } = options;
  if (!proxy) return route;
  if (proxy.keyword === 'proxycommand') {
    const line = shellLine('ProxyCommand', proxy.values[0], tokens, proxy.where);
    return { ...route, proxy: { line, folder: surroundings.folder } };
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

/** Without these, belay would reach another machine, or take another way, or trust more keys than ssh does. */
function refuseUnfollowed(options: HostOptions, hasJumpHost: boolean): void {
  const matters: [Keyword, boolean][] = [
    ['canonicalizehostname', options.triesDomains(hasJumpHost)],
    [
      'proxyusefdpass',
      options.isOn('proxyusefdpass') && !hasJumpHost && options.proxy?.keyword === 'proxycommand',
    ],
    ['bindinterface', !hasJumpHost && !options.proxy],
    ['revokedhostkeys', options.value('revokedhostkeys') !== 'none'],
  ];
  for (const [keyword, applies] of matters) {
    const option = applies && options.first(keyword);
    const remedy = "Take it out for the cluster's machines, or give --ssh-config a file without it.";
    if (option)
      refuseAt(option.where, `belay cannot follow ${keyword}, which applies to ${options.hostName}`, remedy);
  }
}

function agentSocketOf(option: SshOption, pathsIn: (option: SshOption) => string[]): string {
  const [, variable] = /^(?:\$|(?=SSH_AUTH_SOCK$))(\w+)$/.exec(option.values[0]) ?? [];
  return (variable === undefined ? pathsIn(option)[0] : process.env[variable]) ?? '';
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
