/** The programs by which belay edits a kernel's arguments. */
export const BOOT_TOOLS = ['grub-mkconfig', 'grubby'] as const;

export type BootTool = (typeof BOOT_TOOLS)[number];

export interface BootLoader {
  tool: BootTool;
  /** The arguments of the running kernel. */
  running: string[];
  /** The arguments that the boot loader's settings give. */
  configured: string[];
}
