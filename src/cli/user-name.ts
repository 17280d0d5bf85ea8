import { userInfo } from 'node:os';

/** Who decides, unless `--by` says otherwise. */
export function userName(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no name.
    return undefined;
  }
}
