/** How to log in to one machine, once flags, the inventory and ssh_config have all had their say. */
export interface Route {
  /** What else known_hosts may call it. */
  name: string;
  address: string;
  port: number;
  user: string;
  /** The only key to offer. It is an error if it cannot serve. */
  namedKey?: KeySource;
  /** Offered first, and passed over if they cannot serve, as ssh does with its IdentityFile. */
  keyFiles: KeySource[];
  keyFilesOnly: boolean;
  /** In place of SSH_AUTH_SOCK. Empty for no agent. */
  agentSocket?: string;
  /** Besides any that lies beside a key. */
  certificates?: KeySource[];
  /** ConnectTimeout. */
  connectTimeoutMs?: number;
  family?: 4 | 6;
  /** The address of this machine to connect from. */
  localAddress?: string;
  /** Stands for name, address and port in known_hosts. */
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

/** As JSON it is a digest of the text. */
export interface InlineText {
  /** `cluster.yml:7`, for messages. */
  readonly where: string;
  read(): string;
}

/** What the system's ssh needs, should it make the login. */
export interface SystemSsh {
  /** The name under which it looks in ssh_config. */
  host: string;
  /** For `-F`: a path or `none`. By default it reads its usual files. */
  configFile?: string;
  /** For `-o`. They may hold a secret, so no message shows them. */
  options: string[];
  /** Where relative paths start. */
  folder: string;
  knownHostsCommand?: string;
  /** Names an option that only ssh can follow, and that must be followed. */
  neededFor?: string;
  /** That option is about the connection itself. */
  dialsItself?: boolean;
}

/** A local program whose standard input and output lead to the machine's sshd. */
export interface ProxyCommand {
  /** For a shell. It may hold a secret, so no message shows it. */
  line: string;
  folder: string;
}
