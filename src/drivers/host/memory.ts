import type { Shell } from '../shell.ts';

const MAX_VERSIONS = 32;
/** How long belay uses curl after SSH forwarding failed. sshd logs each failure, but forwarding may work later. */
const UNFORWARDED_MS = 5 * 60_000;
const VERSION_LINE = /belay-version: ([\d:]+) (.{0,300}).*\n/gm;

/** What earlier calls have learned about a node, so that later ones need not ask. */
export class NodeMemory {
  private static readonly byShell = new WeakMap<Shell, NodeMemory>();
  private readonly versionByFile = new Map<string, string>();
  private readonly unforwardedAt = new Map<string, number>();

  static of(shell: Shell): NodeMemory {
    const memory = NodeMemory.byShell.get(shell) ?? new NodeMemory();
    NodeMemory.byShell.set(shell, memory);
    return memory;
  }

  /** The shell's `KNOWN_VERSIONS`. */
  get versions(): string {
    return [...this.versionByFile].map((pair) => pair.join(' ')).join('\n');
  }

  /** Remembers the lines that `running_version` printed, and returns the other lines. */
  takeVersions(stderr: string): string {
    return stderr.replace(VERSION_LINE, (_, file: string, version: string) => {
      if (this.versionByFile.size >= MAX_VERSIONS) this.versionByFile.clear();
      this.versionByFile.set(file, version.replaceAll('\0', ''));
      return '';
    });
  }

  isUnforwarded(service: string): boolean {
    return performance.now() - (this.unforwardedAt.get(service) ?? -Infinity) < UNFORWARDED_MS;
  }

  noteUnforwarded(service: string): void {
    this.unforwardedAt.set(service, performance.now());
  }
}
