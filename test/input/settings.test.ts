import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { readSavedPlan, writeSavedPlan } from '../../src/config/saved-plan.ts';
import { parseSettingsYaml } from '../../src/config/settings-yaml.ts';
import { fromFile } from '../../src/config/sources.ts';
import { readTextFile } from '../../src/config/text-file.ts';
import { durationMs, kubernetesVersion } from '../../src/config/values.ts';
import { nextOpening, parseWindow } from '../../src/domain/rollout/windows.ts';
import { DEFAULT_SPEC } from '../../src/domain/spec.ts';
import { compareVersions, newest, oldest, versionIn } from '../../src/domain/version.ts';
import { commented, damaged, refusalIfAny, saved, scratch } from './support/files.ts';
import { type Dice, forAll } from './support/property.ts';

const KIND = { maxMiB: 1, remedy: 'Fix it.' };

describe('a text file', () => {
  it('holds the same text however it is saved', async () => {
    const write = scratch();
    await forAll(
      100,
      (dice) => dice.text([...'ab \n\té漢😀'], 0, 20),
      (text, dice) => expect(readTextFile(write('file', saved(dice, text)), KIND)).toBe(text),
    );
  });
});

describe('belay.yaml', () => {
  const TEXT = stringify({
    to: '1.34.3',
    ssh: { user: 'ops', port: 2222 },
    windows: ['Mon-Fri 22:00-04:00 Europe/Berlin'],
    deadlines: { drain: '1h30m' },
  });

  it('keeps each value as it was typed, and knows its line', () =>
    forAll(
      100,
      (dice) => dice.list(1, 8, () => dice.pick(['1.30', '010', 'no', '1e3', '0x1f', '12:30', '2024-01-01'])),
      (values, dice) => {
        const text = commented(dice, ['top:', ...values.map((value, index) => `  k${index}: ${value}`)]);
        const { content, lineOf } = parseSettingsYaml(text, 'file');
        expect(Object.values(content['top'])).toEqual(values);
        for (const key of Object.keys(content['top'])) {
          expect(text.split('\n')[lineOf(['top', key]) - 1]).toContain(`${key}:`);
        }
      },
    ));

  it('is read or refused by its name once it is damaged', async () => {
    const write = scratch();
    expect(fromFile(write('belay.yaml', TEXT)).problems).toEqual([]);
    await forAll(
      80,
      (dice) => damaged(dice, TEXT),
      async (text) => {
        const path = write('belay.yaml', text);
        const refusal = await refusalIfAny(() => {
          for (const { where } of fromFile(path).problems) expect(where).toContain(`${path}:`);
        });
        expect(refusal ?? path).toContain(path);
      },
    );
  });
});

describe('a saved plan', () => {
  it('is read or refused by its name once it is damaged', async () => {
    const write = scratch();
    const path = write('plan.json', '');
    const reviewed = { cluster: { uid: 'u', name: 'n' }, visits: [], checksums: {}, ignored: [] };
    writeSavedPlan(path, { ...reviewed, spec: { ...DEFAULT_SPEC, to: '1.34.3' } }, {});
    expect(readSavedPlan(path)).toMatchObject(reviewed);
    const text = readTextFile(path, KIND);
    await forAll(
      60,
      (dice) => damaged(dice, text),
      async (given) =>
        expect((await refusalIfAny(() => readSavedPlan(write('plan.json', given)))) ?? path).toContain(path),
    );
  });
});

describe('a duration', () => {
  it('is the sum of its parts', () => {
    const units = { ms: 1, s: 1000, secs: 1000, m: 60_000, minutes: 60_000, h: 3_600_000, d: 86_400_000 };
    return forAll(
      200,
      (dice) => dice.list(1, 3, () => [dice.int(2, 12) / 2, dice.pick(Object.keys(units))] as const),
      (parts, dice) => {
        const text = parts.map((part) => part.join(dice.pick(['', ' ']))).join(dice.pick(['', ' ']));
        const ms = Math.round(parts.reduce((sum, [count, unit]) => sum + count * units[unit], 0));
        expect(durationMs.safeParse(text).data).toBe(ms <= 7 * units.d ? ms : undefined);
      },
    );
  });
});

describe('a version', () => {
  const numbersOf = (dice: Dice) => dice.list(3, 3, () => dice.pick([0, 1, 2, 9, 10, 34, 100]));

  it("is found among a program's words, and taken as a target", () =>
    forAll(100, numbersOf, (numbers, dice) => {
      const version = numbers.join('.');
      const before = dice.pick(['', 'Kubernetes v', 'containerd://', 'x86_64 go1.22 ', '2:']);
      expect(versionIn(before + version + dice.pick(['', '~ds1', '-rc.1', '\nspec: 1.2.0']))).toBe(version);
      expect(kubernetesVersion.parse(dice.pick(['', 'v', ' V']) + version)).toBe(version);
    }));

  it('is ordered by its numbers, not its letters', () =>
    forAll(
      100,
      (dice) => dice.list(2, 6, () => numbersOf(dice)),
      (lists, dice) => {
        const sorted = lists
          .toSorted((a, b) => a[0] - b[0] || a[1] - b[1] || a[2] - b[2])
          .map((numbers) => numbers.join('.'));
        expect(dice.shuffled(sorted).sort(compareVersions)).toEqual(sorted);
        const mixed = dice.shuffled([...sorted, 'unknown']);
        expect([oldest(mixed), newest(mixed)]).toEqual([sorted[0], sorted.at(-1)]);
      },
    ));
});

describe('a maintenance window', () => {
  const DAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];
  const MINUTE_MS = 60_000;
  const DAY_MINUTES = 1440;
  const MONDAY_MS = Date.UTC(2026, 0, 5);
  const OFFSET_MINUTES = { UTC: 0, 'Asia/Kathmandu': 345, 'Pacific/Honolulu': -600 };

  function windowOf(dice: Dice) {
    const [firstDay, days] = [dice.int(0, 6), dice.int(1, 6)];
    const [from, minutes] = [dice.int(0, DAY_MINUTES - 1), dice.int(1, DAY_MINUTES - 1)];
    const zone = dice.pick(Object.keys(OFFSET_MINUTES));
    const clock = (minute: number) => new Date(minute * MINUTE_MS).toISOString().slice(11, 16);
    const names = dice.list(days, days, (index) => DAYS[(firstDay + index) % 7]);
    const spelled = dice.pick([names.join(', '), `${names[0]}-${names.at(-1)}`.toLowerCase()]);
    const text = `${spelled}  ${clock(from)}${dice.pick(['-', ' - ', '–'])}${clock(from + minutes)} ${zone}`;
    return { text, firstDay, days, from, minutes, zone };
  }

  it('next opens when the calendar says', () =>
    forAll(25, windowOf, ({ text, firstDay, days, from, minutes, zone }, dice) => {
      const nowMs = MONDAY_MS + dice.int(0, 7 * DAY_MINUTES * MINUTE_MS);
      const startMs = Array.from({ length: 28 }, (_, index) => index - 7)
        .filter((day) => (day - firstDay + 14) % 7 < days)
        .map((day) => MONDAY_MS + (day * DAY_MINUTES + from - OFFSET_MINUTES[zone]) * MINUTE_MS)
        .find((atMs) => atMs + minutes * MINUTE_MS > nowMs);
      expect(nextOpening([text], nowMs, 1)).toMatchObject({
        opensAtMs: Math.max(startMs, nowMs),
        closesAtMs: startMs + minutes * MINUTE_MS,
      });
    }));

  it('lies within a week or is refused with a cause once it is damaged', () =>
    forAll(
      300,
      (dice) => damaged(dice, windowOf(dice).text),
      (text) => {
        const window = parseWindow(text);
        if (typeof window === 'string') return expect(window).toMatch(/^(is not of the form|names|closes)/);
        expect(window.minutes > 0 && window.minutes <= DAY_MINUTES).toBe(true);
        expect(window.starts.every((start) => start >= 0 && start < 7 * DAY_MINUTES)).toBe(true);
      },
    ));
});
