import { expected, type BelayError } from '../../../domain/errors.ts';
import { valueAt } from '../../../domain/facts/flags-and-config.ts';
import type { ShortNames } from '../../../domain/runtime/runtime.ts';
import { parseToml, tableAt } from './driver.ts';

/** Reads registries.conf and its drop-ins, and each `short_name_mode` of CRI-O's own files. The later ones win. */
export function shortNamesIn(
  files: { path: string; content: string }[],
  modes: string[],
): ShortNames | BelayError {
  let searchRegistries: string[] = [];
  const aliases = new Set<string>();
  try {
    for (const { path, content } of files) {
      const config = parseToml(content, path);
      // `registries.search.registries` is the key in version 1 of the file's format.
      const list =
        config['unqualified-search-registries'] ?? valueAt(config, 'registries', 'search', 'registries');
      if (Array.isArray(list)) searchRegistries = list.filter((entry) => typeof entry === 'string');
      for (const [name, image] of Object.entries(tableAt(config, 'aliases') ?? {})) {
        if (image === '') aliases.delete(name);
        else aliases.add(name);
      }
    }
  } catch (error) {
    return expected(error);
  }
  return { searchRegistries, aliases: [...aliases], isEnforced: modes.at(-1) !== 'disabled' };
}
