import { posix } from 'node:path';
import { z } from 'zod';
import { BelayError } from '../../../domain/errors.ts';
import { listSome } from '../../../domain/format.ts';
import { isOlderOci, OCI_NAMES, type OciName, type RuntimeChange } from '../../../domain/runtime/runtime.ts';
import { safeId } from '../jobs/jobs.ts';
import type { Remote } from '../remote.ts';
import { decoded, lines, text } from '../shapes.ts';

const OPENED = z.object({
  program: text,
  bin: text,
  staged: text,
  drafts: text,
  file: lines,
  dropIn: decoded.optional(),
  packageRoot: text.optional(),
});

/** The files that a change installs on one node. Nothing of it takes effect before the swap. */
export class Release {
  private readonly installs = new Map<string, { from: string; like: string }>();

  private constructor(
    private readonly remote: Remote,
    private readonly unit: string,
    private readonly name: string,
    private readonly opened: z.infer<typeof OPENED>,
  ) {}

  /** Unpacks what is staged, and checks that its programs run here and have the expected versions. */
  static async open(
    remote: Remote,
    upgradeId: string,
    { unit, daemon = unit }: { unit: string; daemon?: string },
    change: RuntimeChange,
  ): Promise<Release> {
    const { installs, to, ociTo, ociVersion } = change;
    const id = safeId(upgradeId);
    const opened = await remote.ask(
      change.packages ? ['open_packaged_release', id] : ['open_release', id, installs ? to : ''],
      OPENED,
      { failsAs: 'blocked' },
    );
    const release = new Release(remote, unit, daemon, opened);
    if (installs) {
      await release.requireVersion(release.daemon, to);
      release.install(release.daemon, `${opened.bin}/${daemon}`, opened.program);
    }
    if (opened.dropIn) await release.write(dropInOf(unit), opened.dropIn);
    if (ociVersion) {
      const staged = `${opened.staged}/${ociTo}`;
      await release.requireVersion(staged, ociVersion);
      release.install(staged, `${opened.bin}/${ociTo}`);
    }
    return release;
  }

  /** Where programs go. */
  get bin(): string {
    return this.opened.bin;
  }

  /** Where the packages are unpacked, if the release is made of packages. */
  get packageRoot(): string | undefined {
    return this.opened.packageRoot;
  }

  /** The programs in the archive. None where only the OCI runtime changes. */
  get programs(): string[] {
    return this.opened.file;
  }

  /** The program that will run: the archive's, or else the installed one. */
  get daemon(): string {
    return this.programs.length > 0 ? this.find(this.name) : this.opened.program;
  }

  get installedDaemon(): string {
    return this.opened.program;
  }

  /** The first of these that the archive has. */
  find(...names: [string, ...string[]]): string {
    const found = this.programs.find((path) => names.includes(posix.basename(path)));
    if (found) return found;
    throw new BelayError('blocked', `the archive of ${this.name} holds no bin/${names[0]}`, {
      remedy: 'put the official release into the mirror',
    });
  }

  /** Returns where the file will be. It takes the SELinux label of `like`, its predecessor at another path. */
  install(from: string, to: string, like = ''): string {
    const { packageRoot } = this;
    // The package manager puts its own files in place.
    if (packageRoot && from.startsWith(`${packageRoot}/`)) return from.slice(packageRoot.length);
    if (!this.installs.has(to)) this.installs.set(to, { from, like });
    return to;
  }

  /** Like `install`, but if `like` or `to` is a newer runc or crun than the archive's, keeps it and returns its path. */
  async installUnlessOlder(from: string, to: string, like = ''): Promise<string> {
    // Match the whole file name, so that containerd-shim-runc-v2 is not mistaken for runc.
    const name = OCI_NAMES.find((known) => [known, `crio-${known}`].includes(posix.basename(from)));
    if (name === undefined || this.packageRoot !== undefined) return this.install(from, to, like);
    const { present } = await this.remote.ask(['existing_programs', like, to], z.object({ present: lines }));
    const offered = await this.ociVersionOf(name, from);
    for (const path of new Set(present)) {
      if (isOlderOci(offered, await this.ociVersionOf(name, path))) return path;
    }
    return this.install(from, to, like);
  }

  /** Returns the path of the draft, which has the owner and mode of `like`. */
  async write(to: string, content: string, like = to): Promise<string> {
    const draft = `${this.opened.drafts}/${posix.basename(to)}`;
    await this.remote.write(draft, content, like);
    this.install(draft, to);
    return draft;
  }

  /** For a file that is only tried, and never installed. Returns its path. */
  async writeTrial(like: string, content: string): Promise<string> {
    const trial = `${this.opened.drafts}/trial-${posix.basename(like)}`;
    await this.remote.write(trial, content, like);
    return trial;
  }

  /** Changes the arguments in the unit's ExecStart, in the same drop-in that sets the program's folder. */
  async editArguments(edit: (line: string) => string): Promise<void> {
    const dropIn =
      this.opened.dropIn ??
      (await this.remote.ask(['unit_as_drop_in', this.unit], z.object({ dropIn: decoded }))).dropIn;
    await this.write(dropInOf(this.unit), dropIn.replace(/^ExecStart=.+$/m, edit));
  }

  /** Writes the list of files for the swap. It checks for read-only places now, since the swap runs after the drain. */
  async seal(): Promise<void> {
    const { readOnly } = await this.remote.ask(
      ['read_only_among', ...this.installs.keys()],
      z.object({ readOnly: lines }),
    );
    if (readOnly.length > 0) {
      throw new BelayError('blocked', `${listSome(readOnly)} cannot be written`, {
        id: 'read-only-destination',
        remedy: 'mount that file system read-write, or make the change in the image',
      });
    }
    const rows = [...this.installs].map(([to, { from, like }]) => `${from}|${to}|${like}\n`);
    await this.remote.write(`${this.opened.drafts}/files`, rows.join(''));
  }

  async requireVersion(program: string, expected?: string): Promise<void> {
    const found = await versionOfFile(this.remote, program);
    if (expected === undefined || found === expected) return;
    const name = posix.basename(program);
    throw new BelayError('blocked', `the ${name} fetched for ${expected} reports ${found ?? 'no version'}`, {
      remedy: 'put the right file and its checksum into the mirror',
    });
  }

  private async ociVersionOf(name: OciName, program: string): Promise<string> {
    const version = await versionOfFile(this.remote, program);
    if (version !== undefined) return version;
    throw new BelayError(
      'blocked',
      `${program} gives no version, so belay cannot tell which ${name} is newer`,
      {
        remedy: `fix that file, or choose a release with --oci-runtime ${name}@VERSION`,
      },
    );
  }
}

export async function versionOfFile(remote: Remote, program: string): Promise<string | undefined> {
  const { version } = await remote.ask(['version_of_file', program], z.object({ version: text }), {
    failsAs: 'blocked',
  });
  return looseVersionIn(version);
}

function dropInOf(unit: string): string {
  return `/etc/systemd/system/${unit}.service.d/zz-belay-release.conf`;
}

/** Accepts two-part versions, which crun has. The leading space skips the `/v2` in containerd's --version output. */
export function looseVersionIn(words: string): string | undefined {
  return /\sv?(\d+\.\d+(?:\.\d+)?)/.exec(words)?.[1];
}
