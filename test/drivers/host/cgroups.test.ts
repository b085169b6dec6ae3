// grub-mkconfig and grubby are stand-ins here. kernel.lab.ts has the real GRUB.
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { machine } from '../../../src/drivers/host/machine/machine.ts';
import { localNode } from './local-node.ts';

const V1 = 'systemd.unified_cgroup_hierarchy=0';
const V2 = 'systemd.unified_cgroup_hierarchy=1';
const DROP_IN = 'default/grub.d/zz-belay-cgroup-v2.cfg';
const OLD_CONFIG = `### BEGIN /etc/grub.d/10_linux ###\n\tlinux /vmlinuz-1 quiet ${V1}\n# The site's edit\n`;

const GRUB = {
  'tools/update-grub': '',
  'tools/grub-mkconfig': `#!/bin/sh -e
    cd "\${0%/tools/*}"
    for file in default/grub default/grub.d/*.cfg; do [ ! -f "$file" ] || . "./$file"; done
    printf '### BEGIN /etc/grub.d/10_linux ###\\n\\tlinux %s\\n' "$(echo $(cat kernel) $GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT)" >"$2"`,
  kernel: '/vmlinuz-1',
  'default/grub': `GRUB_CMDLINE_LINUX="${V1} quiet"`,
  'grub.cfg': OLD_CONFIG,
};

/** Like the real one, --args replaces an argument of the same name, and it damages the defaults. */
const GRUBBY = {
  'default/grub': 'GRUB_CMDLINE_LINUX=quiet\nGRUB_CMDLINE_LINUX_DEFAULT="\\$tuned_params"\n',
  'tools/grubby': `#!/bin/sh -e
    entry=\${0%/tools/*}/entry
    [ "$1" != --info=DEFAULT ] || exec printf 'index=0\\nargs="%s"\\n' "$(cat "$entry")"
    [ "$1" = --update-kernel=ALL ]
    word=\${2#*=}
    sed -i 's/^GRUB_CMDLINE_LINUX.*/GRUB_CMDLINE_LINUX=rewritten/' "\${entry%/*}/default/grub"
    sed -i "s/ \${word%%=*}[^ ]*//g" "$entry"
    case $2 in --args=*) printf ' %s' "$word" >>"$entry" ;; esac`,
};

async function nodeWith(files: Record<string, string>) {
  const { folder, remote } = await localNode(
    (folder) => `
      CMDLINE=${folder}/cmdline GRUB_DEFAULTS=${folder}/default/grub GRUB_CONFIG=${folder}/grub.cfg
      PATH=${folder}/tools:$PATH
      have() { [ -f ${folder}/tools/$1 ]; }
      sync() { :; }`,
  );
  const write = (path: string, content: string) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { mode: 0o700 });
  };
  const all = { cmdline: `BOOT_IMAGE=/vmlinuz-1 quiet ${V1}\n`, ...files };
  for (const [path, content] of Object.entries(all)) write(path, content);
  return {
    write,
    read: (path: string) => readFileSync(join(folder, path), 'utf8'),
    has: (path: string) => existsSync(join(folder, path)),
    modeOf: (path: string) => statSync(join(folder, path)).mode & 0o777,
    bootLoader: () => machine(remote, undefined).bootLoader(),
    forward: (tool = 'grub-mkconfig') => remote.call(['boot_cgroup_v2', 'up', tool]),
    back: () => remote.call(['restore_boot_settings', 'up']),
  };
}

describe('the boot loader', () => {
  it("is read with the site's drop-ins", async () => {
    const node = await nodeWith({
      ...GRUB,
      'default/grub.d/50.cfg': 'GRUB_CMDLINE_LINUX_DEFAULT="$UNSET a=b"',
    });
    expect(await node.bootLoader()).toEqual({
      tool: 'grub-mkconfig',
      running: ['BOOT_IMAGE=/vmlinuz-1', 'quiet', V1],
      configured: [V1, 'quiet', 'a=b'],
    });
  });

  it.each([
    ['a kernel from the network', { ...GRUB, cmdline: 'quiet' }],
    ['a grub.cfg written by hand', { ...GRUB, 'grub.cfg': 'linux /vmlinuz' }],
    ['neither program', {}],
  ])('cannot be edited with %s', async (_, files) => {
    expect(await (await nodeWith(files)).bootLoader()).toBeUndefined();
  });
});

describe('with grub-mkconfig', () => {
  it("overrides the site's argument and edits none of its settings, and goes back to the very file, however often each runs", async () => {
    const node = await nodeWith({
      ...GRUB,
      'default/grub.d/50.cfg': `GRUB_CMDLINE_LINUX_DEFAULT="a=b ${V1}"`,
    });
    await node.forward();
    await node.forward();
    expect(node.read('grub.cfg')).toContain(`linux /vmlinuz-1 quiet ${V2} a=b\n`);
    expect([node.read('default/grub'), node.modeOf('grub.cfg')]).toEqual([GRUB['default/grub'], 0o700]);

    await node.back();
    await node.back();
    expect([node.read('grub.cfg'), node.has(DROP_IN)]).toEqual([OLD_CONFIG, false]);
  });

  it('keeps a kernel that has come since, on the way back', async () => {
    const node = await nodeWith(GRUB);
    await node.forward();
    node.write('kernel', '/vmlinuz-2');
    node.write('grub.cfg', `linux /vmlinuz-2 ${V2}`);
    await node.back();
    expect(node.read('grub.cfg')).toContain(`linux /vmlinuz-2 ${V1} quiet\n`);
  });

  it.each([
    ['a later drop-in overrides it', { 'default/grub.d/zzz.cfg': `GRUB_CMDLINE_LINUX=${V1}` }, /overrides/],
    [
      'that program fails',
      { 'tools/grub-mkconfig': '#!/bin/sh\necho >"$2"; echo no disk >&2; exit 1' },
      /no disk/,
    ],
  ])('leaves grub.cfg alone if %s', async (_, files, error) => {
    const node = await nodeWith({ ...GRUB, ...files });
    const failure = await node.forward().catch((thrown) => thrown);
    expect(`${failure.message} ${failure.details.seen}`).toMatch(error);
    expect(node.read('grub.cfg')).toBe(OLD_CONFIG);
    await node.back();
    expect([node.read('grub.cfg'), node.has(DROP_IN)]).toEqual([OLD_CONFIG, false]);
  });
});

it.each(['ro quiet', `ro quiet ${V1}`])('grubby goes from "%s" to cgroup v2 and back', async (entry) => {
  const node = await nodeWith({ ...GRUBBY, entry, cmdline: `BOOT_IMAGE=/vmlinuz ${entry}\n` });
  expect(await node.bootLoader()).toMatchObject({ tool: 'grubby', configured: entry.split(' ') });
  await node.forward('grubby');
  expect(node.read('entry')).toBe(`ro quiet ${V2}`);

  node.write('cmdline', `BOOT_IMAGE=/vmlinuz ro quiet ${V2}\n`);
  await node.forward('grubby');
  expect(node.read('default/grub')).toBe(
    `${GRUBBY['default/grub']}GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX ${V2}" # belay migrate cgroup-v2\n`,
  );
  await node.back();
  expect([node.read('entry'), node.read('default/grub')]).toEqual([entry, GRUBBY['default/grub']]);
});
