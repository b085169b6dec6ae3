import type { Finding } from '../plan.ts';
import { componentVersions, type Survey } from '../survey.ts';
import { compareVersions, majorOf, minorOf, oldest } from '../version.ts';

export function checkSkew(survey: Survey): Finding[] {
  const { to } = survey.spec;
  if (to === undefined) return [];
  const controlPlane = [
    ...survey.nodes.flatMap(componentVersions),
    ...(survey.kubeadm ? [survey.kubeadm.version] : []),
  ];

  const newer = [...controlPlane, ...survey.nodes.map((node) => node.kubeletVersion)].find(
    (version) => compareVersions(version, to) > 0,
  );
  if (newer) {
    const message = `${to} is older than the ${newer} that the cluster runs, and Kubernetes cannot be downgraded`;
    return [{ id: 'downgrade', severity: 'blocker', message, remedy: `choose ${newer} or later` }];
  }

  const from = oldest(controlPlane);
  if (from && (majorOf(to) > majorOf(from) || minorOf(to) > minorOf(from) + 1)) {
    const next = `${majorOf(from)}.${minorOf(from) + 1}`;
    const message = `${from} to ${to} skips ${next}, and a control plane moves one minor at a time`;
    return [
      { id: 'minor-skipped', severity: 'blocker', message, remedy: `upgrade to a ${next} release first` },
    ];
  }

  // The skew policy allows 3 minors, but kubeadm tolerates that only from 1.29.
  const mostMinorsBehind = minorOf(to) >= 29 ? 3 : 1;
  return survey.nodes
    .filter((node) => minorOf(to) - minorOf(node.kubeletVersion) > mostMinorsBehind)
    .map((node) => ({
      id: 'kubelet-too-old',
      severity: 'blocker',
      node: node.name,
      message: `kubelet ${node.kubeletVersion} would be too far behind a ${to} control plane`,
      remedy: `bring the kubelets up to the control plane first: belay upgrade --to ${from ?? 'VERSION'}`,
    }));
}
