/** All that shows as nothing, passes for a space or reorders text. */
const UNSEEN = /[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]--[ ]]/gv;

/** A character as JSON's escapes. */
export const spellOut = (char: string): string =>
  char
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('');

/** One line in which every character can be seen, for what a person must check. */
export const visible = (text: string): string => text.replace(UNSEEN, spellOut);

/** JSON in which every character can be seen. It parses to the same value. */
export const visibleJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).split('\n').map(visible).join('\n');
