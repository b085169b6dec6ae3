/** How to log in to one machine, after combining flags, the inventory and ssh_config. */
export interface Route {
  /** Another name under which known_hosts may list the machine. */
  name: string;
  address: string;
  port: number;
  user: string;
  /** The only key to offer. It is an error if the key is unusable. */
  namedKey?: KeySource;
  /** Offered first, and skipped if unusable, as ssh does with IdentityFile. */
  keyFiles: KeySource[];
  keyFilesOnly: boolean;
  /** In place of SSH_AUTH_SOCK. Empty for no agent. */
  agentSocket?: string;
  /** In addition to any certificate file that is next to a key file. */
  certificates?: KeySource[];
  /** ConnectTimeout. */
  connectTimeoutMs?: number;
  family?: 4 | 6;
  /** The address of this machine to connect from. */
  localAddress?: string;
  /** Replaces the name, address and port when looking in known_hosts. */
  hostKeyAlias?: string;
  /** In place of ~/.ssh/known_hosts. They need not exist. */
  knownHostsFiles?: string[];
  /** In place of /etc/ssh/ssh_known_hosts. */
  globalKnownHostsFiles?: string[];
  jumpHost?: Route;
  proxy?: ProxyCommand;
  systemSsh?: SystemSsh;
}

/** A key or a certificate: the path of its file, or its text. */
export type KeySource = string | InlineText;

/** Serialises to JSON as a digest, not as the text. */
export interface InlineText {
  /** `cluster.yml:7`, for messages. */
  readonly where: string;
  read(): string;
}

/** What the system's ssh needs if belay logs in through it. */
export interface SystemSsh {
  /** The name that ssh looks up in ssh_config. */
  host: string;
  /** For `-F`: a path or `none`. By default it reads its usual files. */
  configFile?: string;
  /** For `-o`. They may hold a secret, so no message shows them. */
  options: string[];
  /** Where relative paths start. */
  folder: string;
  knownHostsCommand?: string;
  /** The name of a required option that only the system's ssh supports. */
  neededFor?: string;
  /** That option affects the connection, so ssh must open the connection itself. */
  dialsItself?: boolean;
}

/** A local program whose standard input and output lead to the machine's sshd. */
export interface ProxyCommand {
  /** For a shell. It may hold a secret, so no message shows it. */
  line: string;
  folder: string;
}
