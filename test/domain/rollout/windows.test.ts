import { expect, it } from 'vitest';
import { nextOpening, parseWindow } from '../../../src/domain/rollout/windows.ts';

const MINUTE_MS = 60_000;

function opening(windows: string[], now: string, minutes = 1) {
  const found = nextOpening(windows, Date.parse(now), minutes * MINUTE_MS);
  return (
    found &&
    [found.opensAtMs, found.closesAtMs].map((ms) => new Date(ms).toISOString().slice(5, 16)).join(' ')
  );
}

// Berlin's clocks go forward at 01:00 UTC on 29 March 2026, and back at 01:00 UTC on 25 October.
it.each([
  ['an hour shorter in spring', 'Sat 22:00-04:00 Europe/Berlin', '2026-03-23', '03-28T21:00 03-29T02:00'],
  ['an hour longer in autumn', 'Sat 22:00-04:00 Europe/Berlin', '2026-10-19', '10-24T20:00 10-25T03:00'],
  [
    'a week later if its hour is skipped',
    'Sun 02:00-03:00 Europe/Berlin',
    '2026-03-28',
    '04-05T00:00 04-05T01:00',
  ],
  [
    'shut while the repeated hour is outside it',
    'Sun 01:00-02:30 Europe/Berlin',
    '2026-10-24',
    '10-24T23:00 10-25T00:30',
  ],
  [
    'right in a zone of half hours',
    'sat-mon 1:00 - 2:00 Asia/Kolkata',
    '2026-06-03',
    '06-05T19:30 06-05T20:30',
  ],
  ['open from now if it is open', '22:00-24:00 UTC', '2026-06-03T23:10:00Z', '06-03T23:10 06-04T00:00'],
  [
    'one with the next day that it touches',
    'Sat,Sun 00:00-24:00 UTC',
    '2026-06-03',
    '06-06T00:00 06-08T00:00',
  ],
])('a window is %s', (_, window, now, expected) => expect(opening([window], now)).toBe(expected));

it('passes over what is too short, and finds nothing where all are', () => {
  const windows = ['Mon 01:00-01:10 UTC', 'Tue 01:00-02:00 UTC'];
  expect(opening(windows, '2026-06-01', 30)).toBe('06-02T01:00 06-02T02:00');
  expect(opening(windows, '2026-06-01', 61)).toBeUndefined();
});

it.each([
  ['Sat 22:00-04:00', 'no time zone'],
  ['Sat 22:00-04:00 Mars/Olympus', 'not known'],
  ['Samstag 22:00-04:00 UTC', 'names a day'],
  ['Sat 25:00-04:00 UTC', 'not of the form'],
  ['Sat 04:00-04:00 UTC', 'starts and ends at the same time'],
])('refuses %s', (text, cause) => expect(parseWindow(text)).toContain(cause));
