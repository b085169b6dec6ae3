/** The storage that the kubelet can mount with an SELinux label. */
export interface LabelledMounts {
  drivers: string[];
  /** Their bound claims, as `NAMESPACE/NAME`. */
  claims: string[];
}
