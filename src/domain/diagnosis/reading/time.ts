// The times of log lines, as seconds into the year. klog and syslog write no year and no zone, so neither is read.

const DAY_SECONDS = 86_400;
const MONTH_DAYS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
const YEAR_SECONDS = 365 * DAY_SECONDS;
const DAYS_BEFORE = MONTH_DAYS.map((_, month) => MONTH_DAYS.slice(0, month).reduce((a, b) => a + b, 0));
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const STAMP =
  /(?:\d{4}[-/](\d\d)[-/]|[IWEF](\d\d)|([A-Za-z]{3}) {1,2})(\d\d?)[T ](\d\d):(\d\d):(\d\d(?:\.\d{1,6})?)/;
const UNIT_SECONDS: Partial<Record<string, number>> = { s: 1, m: 60, h: 3600, d: DAY_SECONDS };

/** The first time in the text, in the form of ISO 8601, klog or syslog. */
export function secondsIn(text: string): number | undefined {
  const match = STAMP.exec(text);
  if (!match) return undefined;
  const [, iso, klog, name, day, hours, minutes, seconds] = match;
  const daysBefore = DAYS_BEFORE[name ? MONTHS.indexOf(name.toLowerCase()) : Number(iso ?? klog) - 1];
  if (daysBefore === undefined) return undefined;
  return (
    (daysBefore + Number(day)) * DAY_SECONDS + Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)
  );
}

/** The seconds of a duration as kubectl prints it, such as 3h18m. */
export function secondsOf(duration: string): number {
  const parts = [...duration.matchAll(/(\d{1,5})([smhd])/g)];
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_SECONDS[unit] ?? 0), 0);
}

/** Where a line stands in a log. */
export interface Place {
  index: number;
  seconds?: number;
}

/** Takes the shorter way round the year, so that January comes after December. */
export function secondsBetween(from: Place, to: Place): number | undefined {
  if (from.seconds === undefined || to.seconds === undefined) return undefined;
  const difference = to.seconds - from.seconds;
  return difference - Math.round(difference / YEAR_SECONDS) * YEAR_SECONDS;
}

/** By time where both lines have one, since the logs of several programs are often pasted one after another. */
export function isBefore(a: Place, b: Place): boolean {
  const seconds = secondsBetween(a, b) ?? 0;
  return seconds === 0 ? a.index < b.index : seconds > 0;
}
