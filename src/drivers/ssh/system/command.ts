/** The command line of a master. ssh reads the user's ssh_config too, but the first value of an option counts. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BelayError } from '../../../domain/errors.ts';
import type { Route } from '../../../domain/ssh/route.ts';
import type { HostTrust } from '../host-trust.ts';
import type { Offer } from '../identities.ts';
import { connectTimeoutMsOf, keepaliveMsOf, type SshLimits } from '../limits.ts';
import { formatPublicKey } from '../public-key.ts';

export interface Attempt {
  route: Route;
  /** If unset, ssh accepts any host key, and writes it to the attempt's temporary known_hosts. */
  trust?: HostTrust;
  /** If unset, ssh does not try to log in. */
  offer?: Offer;
  /** Allows keyboard-interactive, for an approval after the key. Off by default, as it usually asks for a password. */
  allowsSecondStep?: boolean;
}

export const KNOWN_HOSTS = 'known_hosts';

const ASKPASS = fileURLToPath(new URL('askpass.sh', import.meta.url));

/** Names must match this: ssh passes them to a shell (Match exec, KnownHostsCommand), and a node sets its address. */
const PLAIN_NAME = /^[\p{L}\p{N}_:][\p{L}\p{N}_.:%-]*$/u;

const ALWAYS = [
  // An older ssh lacks some of these.
  'IgnoreUnknown=*',
  'LogLevel=VERBOSE',
  // The master stays belay's child process, and only carries channels.
  ...['ControlMaster=yes', 'ControlPersist=no', 'ForkAfterAuthentication=no', 'RemoteCommand=none'],
  ...['ClearAllForwardings=yes', 'ForwardAgent=no', 'Tunnel=no', 'PermitLocalCommand=no'],
  ...['ChannelTimeout=none', 'AddKeysToAgent=no'],
  // Prompts go to askpass.sh.
  ...['BatchMode=no', 'PasswordAuthentication=no', 'NumberOfPasswordPrompts=1'],
  // Only the known_hosts and KnownHostsCommand that belay passes can make a host trusted.
  ...['GlobalKnownHostsFile=/dev/null', 'UpdateHostKeys=no', 'CheckHostIP=no', 'VerifyHostKeyDNS=no'],
  ...['NoHostAuthenticationForLocalhost=no', 'GSSAPIKeyExchange=no', 'HashKnownHosts=no'],
];

/** Builds the master's command line, and writes the files that it refers to into `folder`. None holds a secret. */
export function masterCommand(
  attempt: Attempt,
  { folder, socket }: { folder: string; socket: string },
  limits: SshLimits,
): string[] {
  const { route, trust, offer, allowsSecondStep } = attempt;
  const { host = route.address, configFile, options: given = [] } = route.systemSsh ?? { configFile: 'none' };
  const alias = trust?.alias;
  for (const name of [
    host,
    route.address,
    ...(alias === undefined || alias === route.hostKeyAlias ? [] : [alias]),
  ])
    requirePlain(name);
  const write = (name: string, text: string): string => {
    writeFileSync(join(folder, name), text, { mode: 0o600 });
    return join(folder, name);
  };

  const options = [
    ...ALWAYS,
    `ControlPath=${pathValue(socket)}`,
    ...connectionOptions(route, limits),
    `UserKnownHostsFile=${pathValue(write(KNOWN_HOSTS, trust?.knownHosts ?? ''))}`,
    `StrictHostKeyChecking=${trust ? 'yes' : 'accept-new'}`,
    `KnownHostsCommand=${trust?.command ?? 'none'}`,
    ...(alias === undefined ? [] : [`HostKeyAlias=${quoted(alias)}`]),
    `KbdInteractiveAuthentication=${allowsSecondStep ? 'yes' : 'no'}`,
    ...(offer ? loginOptions(offer, write) : ['PreferredAuthentications=none', 'PKCS11Provider=none']),
    ...given,
  ];
  const file = configFile === undefined ? [] : ['-F', configFile === 'none' ? '/dev/null' : configFile];
  const login = ['-l', route.user, '-p', String(route.port)];
  return ['ssh', '-N', ...file, ...login, ...options.flatMap((option) => ['-o', option]), '--', host];
}

/** For ssh and ssh-add. Before 8.4 they run SSH_ASKPASS only where there is a display. */
export function environmentFor(offer: Offer | undefined): NodeJS.ProcessEnv {
  return {
    ...process.env,
    DISPLAY: process.env.DISPLAY || 'none',
    SSH_ASKPASS: ASKPASS,
    SSH_ASKPASS_REQUIRE: 'force',
    BELAY_SSH_PASSPHRASE: offer?.passphrase,
  };
}

function connectionOptions(route: Route, limits: SshLimits): string[] {
  const { address, proxy, family, localAddress, systemSsh } = route;
  const keepaliveSeconds = Math.ceil(keepaliveMsOf(limits) / 1000);
  const ownWay = [
    `ProxyCommand=${proxy ? literal(proxy.line) : 'none'}`,
    `ProxyUseFdpass=${proxy ? 'yes' : 'no'}`,
    `AddressFamily=${family === undefined ? 'any' : { 4: 'inet', 6: 'inet6' }[family]}`,
    ...(localAddress === undefined ? [] : [`BindAddress=${quoted(localAddress)}`]),
  ];
  return [
    `HostName=${literal(address)}`,
    // With `-`, ssh speaks over its standard input and output, which belay connects as it does for ssh2.
    ...(systemSsh?.dialsItself ? ownWay : ['ProxyCommand=-', 'ProxyUseFdpass=no']),
    `ConnectTimeout=${Math.ceil(connectTimeoutMsOf(route, limits) / 1000) + 1}`,
    `ServerAliveInterval=${keepaliveSeconds}`,
    // The interval times this count also limits each wait during the login.
    `ServerAliveCountMax=${Math.ceil(limits.loginTimeoutMs / 1000 / keepaliveSeconds) + 1}`,
  ];
}

function loginOptions(offer: Offer, write: (name: string, text: string) => string): string[] {
  const { keyFiles, inlineKeys, certificates, isExclusive, agentSocket } = offer;
  const publicHalves = inlineKeys.map(({ publicKey }, index) =>
    write(`key${index}.pub`, formatPublicKey(publicKey)),
  );
  const certificateFiles = certificates.map((each, index) =>
    typeof each === 'string' ? each : write(`${index}-cert.pub`, each.read()),
  );
  const keys = [...publicHalves, ...keyFiles];
  return [
    // With no file named, ssh would look in the home folder that /etc/passwd gives.
    ...(keys.length === 0 ? ['IdentityFile=none'] : keys.map((path) => `IdentityFile=${pathValue(path)}`)),
    ...certificateFiles.map((path) => `CertificateFile=${pathValue(path)}`),
    `IdentitiesOnly=${isExclusive ? 'yes' : 'no'}`,
    `IdentityAgent=${agentSocket ? pathValue(agentSocket) : 'none'}`,
  ];
}

function requirePlain(name: string): void {
  if (PLAIN_NAME.test(name)) return;
  throw new BelayError(
    'denied',
    `${JSON.stringify(name)} is no host name or address, and is not given to ssh`,
    {
      id: 'ssh-login-refused',
      remedy: 'correct it in the Node, the inventory or ssh_config',
    },
  );
}

function pathValue(path: string): string {
  return quoted(literal(path));
}

/** Escapes `%`, so that ssh expands no token in the text. */
function literal(text: string): string {
  return text.replaceAll('%', '%%');
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&')}"`;
}
