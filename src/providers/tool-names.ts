const MAX_LENGTH = 64;

export type ToolNames = { toWire(name: string): string; fromWire: ReadonlyMap<string, string> };

const accepted = (name: string): string => name.replace(/[^\w-]/g, '_').slice(0, MAX_LENGTH) || 'unnamed';

/** Gives each tool a distinct name that every provider accepts. A name that is already fine is kept. */
export function toolNames(names: readonly string[]): ToolNames {
  const fromWire = new Map(names.filter((name) => accepted(name) === name).map((name) => [name, name]));
  const toWire = new Map(fromWire);
  const unused = (name: string): string => {
    const stem = accepted(name);
    let wire = stem;
    for (let n = 2; fromWire.has(wire); n++) wire = `${stem.slice(0, MAX_LENGTH - `_${n}`.length)}_${n}`;
    return wire;
  };
  for (const name of names.filter((name) => !toWire.has(name))) {
    const wire = unused(name);
    fromWire.set(wire, name);
    toWire.set(name, wire);
  }
  // A history may also name tools that are not on offer, which must not pass for those that are.
  return { fromWire, toWire: (name) => toWire.get(name) ?? unused(name) };
}
