import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const FOLDER = fileURLToPath(new URL('.', import.meta.url));

/** Outside their functions, all files may use the names of the first, and only the last may call others' functions. */
const [FIRST, LAST] = ['base.sh', 'supervisors/supervisor.sh'];

const OTHERS = ['.', '../distributions']
  .flatMap((folder) =>
    readdirSync(join(FOLDER, folder), { recursive: true, encoding: 'utf8' }).map((file) =>
      join(folder, file),
    ),
  )
  .filter((file) => file.endsWith('.sh') && file !== FIRST && file !== LAST)
  .sort();

/** The shell functions that run on nodes. Read once, so that an update of belay cannot mix two versions. */
export const PROGRAM = [FIRST, ...OTHERS, LAST]
  .map((file) => readFileSync(join(FOLDER, file), 'utf8'))
  .join('\n');
