import type { AddonReport } from '../addons/report.ts';
import type { EmptyDirPods } from '../drain/empty-dirs.ts';
import type { Finding } from '../findings/finding.ts';
import type { Plan } from './plan.ts';

/** What running a plan will cost. */
export interface Forecast {
  /** By node, the pods that are evicted from it. */
  moves: Record<string, string[]>;
  /** The changes that a rollback cannot undo. */
  irreversible: string[];
  /** From when the control plane cannot be rolled back, and how to put that off. Empty if it stays as it is. */
  noReturn: string[];
  /** A guess, which leaves out downloads and any wait for a person or a budget. */
  durationMs: number;
}

export interface PlanReport {
  plan: Plan;
  findings: Finding[];
  /** Nodes that already run the target, and are left alone. */
  finished: string[];
  /** The upgrade that holds the cluster's Lease. */
  openUpgradeId?: string;
  /** Only for an upgrade or maintenance. */
  forecast?: Forecast;
  /** Only for an upgrade or maintenance: the pods with emptyDir data on the visited nodes. */
  emptyDirPods?: EmptyDirPods;
  addons?: AddonReport;
  /** The downloads' checksums, by URL. */
  checksums?: Record<string, string>;
}

export function hasBlockers(report: PlanReport): boolean {
  return report.findings.some((finding) => finding.severity === 'blocker');
}
