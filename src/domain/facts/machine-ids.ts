/** What a machine says of itself, over SSH or through its kubelet. Each is empty where there is none. */
export interface MachineIds {
  /** Machines that were cloned from one image may share it. */
  machineId: string;
  /** After a reboot, a Node's boot id is stale until its kubelet reports again. */
  bootId: string;
}
