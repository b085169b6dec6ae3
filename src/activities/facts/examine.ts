import type { Examination } from '../../domain/diagnosis/symptoms.ts';
import type { Host } from '../../domain/drivers/host.ts';

export async function examine(host: Host): Promise<Examination> {
  const [kubelet, runtime, setup, machine] = await Promise.all([
    host.kubelet.inspect(),
    host.runtime.inspect(),
    host.runtime.examine(),
    host.machine.inspect(),
  ]);
  return { kubelet, runtime, setup, machine };
}
