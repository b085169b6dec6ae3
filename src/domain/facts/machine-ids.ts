/** What a machine says of itself, over SSH or through its kubelet. Each is empty where there is none. */
export interface MachineIds {
  /** Machines that were cloned from one image may share it. */
  machineId: string;
  /** A Node's is stale from a reboot until its kubelet reports. */
  bootId: string;
}
