/** When the Kubernetes project ends each minor version's support. From kubernetes.io/releases, read on 2027-01-02. */
import { seriesOf } from '../version.ts';

const END_OF_LIFE: Record<string, string | undefined> = {
  '1.19': '2021-10-28',
  '1.20': '2022-02-28',
  '1.21': '2022-06-28',
  '1.22': '2022-10-28',
  '1.23': '2023-02-28',
  '1.24': '2023-07-28',
  '1.25': '2023-10-28',
  '1.26': '2024-02-28',
  '1.27': '2024-07-16',
  '1.28': '2024-10-22',
  '1.29': '2025-02-28',
  '1.30': '2025-07-15',
  '1.31': '2025-11-11',
  '1.32': '2026-02-28',
  '1.33': '2026-06-28',
  '1.34': '2026-10-27',
  '1.35': '2027-02-28',
  '1.36': '2027-06-28',
  '1.37': '2027-10-28',
  '1.38': '2028-02-28',
};

/** As `2027-02-28`. Undefined for a version that is not listed. */
export function endOfLifeOf(version: string): string | undefined {
  return END_OF_LIFE[seriesOf(version)];
}
