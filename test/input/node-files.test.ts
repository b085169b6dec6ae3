import { parse, stringify } from 'smol-toml';
import { describe, expect, it } from 'vitest';
import { configOf, flagsIn, leavesOf, valueAt } from '../../src/domain/facts/flags-and-config.ts';
import { documentsIn, shownFiles } from '../../src/drivers/host/preflight/files.ts';
import { startOf } from '../../src/drivers/host/preflight/unit.ts';
import { containerdSettings, withBinaryName } from '../../src/drivers/host/runtimes/containerd-config.ts';
import { crioDropIn, crioSettings } from '../../src/drivers/host/runtimes/cri-o-config.ts';
import { commented, damaged, refusalIfAny } from './support/files.ts';
import { type Dice, forAll } from './support/property.ts';

const flagsOf = (dice: Dice, letters: string) =>
  dice.list(1, 5, (index) => ({ name: `flag-${index}`, value: `v${dice.text(letters, 0, 6)}` }));

/** As the node shows a file, which may have been saved on Windows. */
function shown(dice: Dice, path: string, text: string) {
  const content = dice.pick([text, `\ufeff${text.replaceAll('\n', '\r\n')}`]);
  return shownFiles.parse([`1|${Buffer.from(content).toString('base64')}|${path}`])[0];
}

describe('a systemd unit', () => {
  it('gives the flags of its command, however they are quoted and continued', () =>
    forAll(
      200,
      (dice) => flagsOf(dice, `a =,#;"'\\`),
      (flags, dice) => {
        const quoted = (text: string) => {
          const mark = dice.pick(`"'`);
          return mark + text.replace(new RegExp(`[${mark}\\\\]`, 'g'), '\\$&') + mark;
        };
        const words = flags.flatMap(({ name, value }) =>
          dice.pick([[quoted(`--${name}=${value}`)], [`--${name}`, quoted(value)]]),
        );
        const command = words
          .map((word) => dice.pick([' ', '\t', ' \\\n  ', ' \\\n# --no\n']) + word)
          .join('');
        const head = commented(dice, ['[Service]', 'ExecStart=/old --old', 'ExecStart='], '#;');
        const unit = shown(dice, '/k.service', `${head}\nExecStart = /kubelet${command}\n`);
        expect(startOf([unit], []).flags).toMatchObject(flags);
      },
    ));

  it('takes a variable from its file, however that is quoted', () =>
    forAll(
      200,
      (dice) => flagsOf(dice, 'a =,#;$"\\'),
      (flags, dice) => {
        const assignments = flags.map(({ value }, index) => {
          const bare = value.replace(/[ "\\]/g, '\\$&');
          return `V${index}=${dice.pick([`'${value}'`, `"${value.replace(/["\\$]/g, '\\$&')}"`, bare])}`;
        });
        const words = flags.map(({ name }, index) => `--${name}=\${V${index}}`);
        const unit = `Environment=V0=weaker\nEnvironmentFile=-/etc/*.env\nExecStart=/kubelet ${words.join(' ')}`;
        const files = [
          shown(dice, '/etc/k.env', commented(dice, assignments, '#;')),
          shown(dice, '/etc/deeper/k.env', 'V0=unmatched'),
        ];
        expect(startOf([shown(dice, '/k.service', unit)], files).flags).toMatchObject(flags);
      },
    ));

  it('loses no word in telling flags apart', () =>
    forAll(
      200,
      (dice) => ['--first', ...dice.list(0, 8, () => dice.text('--a=1 \n', 0, 5))],
      (words) => expect(flagsIn(['kubelet', ...words]).flatMap((flag) => flag.words)).toEqual(words),
    ));
});

describe("a node's YAML", () => {
  const treeOf = (dice: Dice, depth = 0) =>
    Object.fromEntries(
      dice.list(1, 3, () => [
        dice.pick(['a', 'b.c', 'constructor', '__proto__']),
        depth < 3 && dice.chance() ? treeOf(dice, depth + 1) : dice.pick([1, 'no', null, ['x']]),
      ]),
    );

  it('is taken apart and put together unchanged, beside a broken document', () =>
    forAll(100, treeOf, (tree, dice) => {
      const broken = dice.pick(['a: *nowhere', 'a: b: c', '&self { a: *self }']);
      const [first, second] = documentsIn(`${broken}\n---\n${JSON.stringify(tree)}`);
      expect(first).toBeUndefined();
      expect(JSON.stringify(configOf(leavesOf(second as never)))).toBe(JSON.stringify(tree));
    }));
});

describe("containerd's configuration", () => {
  function configurationOf(dice: Dice) {
    const version = dice.pick([2, 3]);
    const plugin = version === 2 ? 'io.containerd.grpc.v1.cri' : 'io.containerd.cri.v1.runtime';
    const handler = dice.pick(['runc', 'my.runtime']);
    const runtimes = ['plugins', plugin, 'containerd', 'runtimes'];
    const leaves = [
      { path: ['version'], value: version },
      { path: ['plugins', 'io.containerd.grpc.v1.cri', 'sandbox_image'], value: 'pause' },
      { path: ['plugins', plugin, 'containerd', 'default_runtime_name'], value: handler },
      { path: [...runtimes, handler, 'runtime_type'], value: 'io.containerd.runc.v2' },
      ...[
        { path: [...runtimes, 'other', 'options', 'BinaryName'], value: '/other' },
        { path: [...runtimes, handler, 'options', 'BinaryName'], value: '/old' },
        { path: [...runtimes, handler, 'options', 'SystemdCgroup'], value: true },
        { path: ['registry', 'password'], value: 'hunter2' },
      ].filter(() => dice.chance()),
    ];
    const text = `# kept\n${commented(dice, stringify(configOf(dice.shuffled(leaves))).split('\n'))}`;
    const keys = [...runtimes, handler, 'options', 'BinaryName'];
    return { leaves, keys, text: text.replaceAll('\n', dice.pick(['\n', '\r\n'])) };
  }

  it('changes in one setting only, and keeps its comments', () =>
    forAll(100, configurationOf, ({ leaves, keys, text }, dice) => {
      const path = `/${dice.text(['a', ' ', '"', '\\', '$&'], 1, 5)}`;
      const edited = withBinaryName(text, path, 'config.toml');
      expect(parse(edited)).toEqual(configOf([...leaves, { path: keys, value: path }]));
      expect(edited).toContain('# kept');
      expect(containerdSettings(edited).oci.path).toBe(path);
    }));

  it('is edited or refused by its name once it is damaged', () =>
    forAll(
      200,
      (dice) => damaged(dice, configurationOf(dice).text),
      async (text) =>
        expect(
          (await refusalIfAny(() => parse(withBinaryName(text, '/new', 'it.toml')))) ?? 'it.toml',
        ).toContain('it.toml'),
    ));

  it('is refused where a value stands in place of a table', () =>
    forAll(30, configurationOf, async ({ leaves, keys }, dice) => {
      const path = keys.slice(0, dice.int(1, keys.length - 1));
      const config = configOf([...leaves, { path, value: dice.pick([1, 'text', [1]]) }]);
      expect(await refusalIfAny(() => withBinaryName(stringify(config), '/new', 'it.toml'))).toContain(
        'no table',
      );
    }));
});

describe("CRI-O's drop-in", () => {
  it('keeps every handler of earlier ones, and is read back', () =>
    forAll(
      60,
      (dice) => dice.list(1, 4, () => [dice.pick(['runc', 'crun', 'a.b']), `/${dice.text('a "\\#', 1, 5)}`]),
      (changes) => {
        const text = changes.reduce(
          (earlier, [name, path]) => crioDropIn(earlier, name, { [name]: { runtime_path: path } }),
          '',
        );
        for (const [name, path] of new Map(changes as [string, string][])) {
          expect(valueAt(parse(text), 'crio', 'runtime', 'runtimes', name, 'runtime_path')).toBe(path);
        }
        const settings = crioSettings(`${text}# pause_image = "pause"\n`);
        expect(settings).toMatchObject({ oci: { path: changes.at(-1)[1] }, sandboxImage: 'pause' });
      },
    ));
});
