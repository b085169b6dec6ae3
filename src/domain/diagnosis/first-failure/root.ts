// Tells the root failure from its consequences.
import { isBefore } from '../reading/time.ts';
import { isSame, NETWORK, RUNTIME, RUNTIMES } from './components.ts';
import type { Suspect } from './suspects.ts';

/** Each needs those before it. */
const LAYERS = [...RUNTIMES, RUNTIME, 'etcd', 'kubelet', 'kube-apiserver', NETWORK];

/** The suspects, the root first. */
export function rootFirst(suspects: Suspect[]): Suspect[] {
  const sorted = suspects.toSorted(compare);
  const followed = new Set<Suspect>();
  let [root] = sorted;
  // A line that finds another component down gives way to what the log has on that component.
  while (root && !followed.has(root)) {
    followed.add(root);
    const { about, hasCause } = root;
    if (about === undefined || hasCause) break;
    root = sorted.find((other) => !followed.has(other) && tellsOf(other, about)) ?? root;
  }
  return root ? [root, ...sorted.filter((other) => other !== root)] : [];
}

/** The component that a suspect shows to have failed. */
export function failedIn({ about, writer }: Suspect): string | undefined {
  return about === undefined || isSame(writer.component, about) ? writer.component : about;
}

/** Whether it is that component's own line, or quotes that component's error. */
function tellsOf(suspect: Suspect, component: string): boolean {
  return (
    isSame(suspect.writer.component, component) || (suspect.hasCause && isSame(suspect.about, component))
  );
}

function compare(a: Suspect, b: Suspect): number {
  const byLayer = a.hasCause || b.hasCause ? 0 : layerOf(a) - layerOf(b);
  return rankOf(a) - rankOf(b) || byLayer || (isBefore(a.first, b.first) ? -1 : 1);
}

/** A line with a cause comes before one without, and an exit before an error. */
function rankOf({ weight, hasCause, about }: Suspect): number {
  if (weight === 'exit') return hasCause ? 0 : about === undefined ? 3 : 1;
  if (weight === 'hint') return hasCause ? 5 : 7;
  return hasCause ? 2 : about === undefined ? 6 : 4;
}

function layerOf({ about }: Suspect): number {
  const layer = LAYERS.indexOf(about ?? '');
  return layer < 0 ? LAYERS.length : layer;
}
