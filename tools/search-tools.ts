import { DatabaseSync } from 'node:sqlite';
import { type AnyTool, type Message, type Tools, type Toolset, tool } from '../src/index.ts';

const MATCHES = 5;
const MOST_OFFERED = 40;
const MOST_GROUPS = 30;
const SUMMARY_CHARS = 160;
const FOUND = 'You can now call: ';

/** Splits camelCase, and scripts that put no space between words. */
const spaced = (text: string): string =>
  text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, ' $& ');

/** Gives a function from words to the names of the tools that match them, best first. */
function indexOf(tools: Tools): (query: string) => string[] {
  const database = new DatabaseSync(':memory:');
  database.exec("CREATE VIRTUAL TABLE tools USING fts5(id UNINDEXED, name, description, tokenize='porter'); BEGIN");
  const insert = database.prepare('INSERT INTO tools VALUES (?, ?, ?)');
  // The text goes in both ways, so that "github" finds "GitHub", and "issue" finds "createIssue".
  const words = (text = ''): string => `${text} ${spaced(text)}`;
  for (const [name, { description }] of Object.entries(tools)) insert.run(name, words(name), words(description));
  database.exec('COMMIT');
  return (query) => {
    const terms = new Set(words(query).match(/[\p{L}\p{N}]+/gu));
    const rows = database
      .prepare('SELECT id FROM tools WHERE tools MATCH ? ORDER BY bm25(tools, 0, 3, 1), rowid')
      .all([...terms].map((term) => `"${term}"`).join(' OR ') || '""');
    const named = query.split(/[\s,]+/).filter((word) => Object.hasOwn(tools, word));
    return [...new Set([...named, ...rows.map(({ id }) => String(id))])];
  };
}

function searchTool(tools: Tools): AnyTool {
  const groups = [...new Set(Object.keys(tools).map((name) => name.split('_')[0]))];
  const hint = groups.length <= MOST_GROUPS ? ` Their names begin with: ${groups.join(', ')}.` : '';
  let search: ReturnType<typeof indexOf> | undefined;
  return tool({
    description: `Finds more tools, which you can then call. Search before you say that something cannot be done.${hint}`,
    input: {
      type: 'object',
      properties: { query: { type: 'string', maxLength: 500, description: 'Words for what to do, or names of tools' } },
      required: ['query'],
    },
    effect: 'read',
    run({ query }, { context }) {
      search ??= indexOf(tools);
      const usable = Iterator.from(search(query)).filter((name) => tools[name]?.available?.({ context }) ?? true);
      const names = usable.take(MATCHES).toArray();
      if (names.length === 0) return 'No tool matches. Try other words.';
      const summary = (name: string): string =>
        `${name}: ${(tools[name]?.description ?? '').replace(/\s+/g, ' ').slice(0, SUMMARY_CHARS)}`;
      return [FOUND + names.join(', '), ...names.map(summary)].join('\n');
    },
  });
}

/** The tools that a message found or called. */
function namesIn(message: Message, searchName: string): string[] {
  if (message.role !== 'assistant') return [];
  return message.calls.flatMap(({ name, result: { text } }) => {
    if (name !== searchName) return [name];
    return text.startsWith(FOUND) ? (text.slice(FOUND.length).split('\n', 1)[0] ?? '').split(', ') : [];
  });
}

/** New names go last, and old ones leave in bulk, since each change to the list spoils the provider's cache. */
function extend(offered: string[], names: string[]): string[] {
  const all = [...new Set([...offered, ...names])];
  if (all.length <= MOST_OFFERED) return all.length === offered.length ? offered : all;
  return [...new Set([...offered.slice(-MOST_OFFERED / 2), ...names])];
}

/** While a toolset holds more than `above` tools, the model is sent one that searches them, and those it has found. */
export function searchTools<Context>(
  toolset: Toolset<Context>,
  { above = MOST_OFFERED, name = 'search_tools' }: { above?: number; name?: string } = {},
): Required<Toolset<Context>> {
  let known = { inner: {} as Tools<Context>, tools: {} as Tools<Context>, isSearched: false };
  /** What is offered after each message, so that a step reads only the messages that are new. */
  const offeredAfter = new WeakMap<Message, string[]>();

  function found(messages: readonly Message[]): string[] {
    const last = messages.findLastIndex((message) => offeredAfter.has(message));
    let offered = offeredAfter.get(messages[last] as Message) ?? [];
    for (const message of messages.slice(last + 1)) {
      const names = namesIn(message, name).filter((each) => Object.hasOwn(known.inner, each));
      offered = extend(offered, names);
      // A user's message may open many conversations, so only a reply stands for all that came before it.
      if (message.role === 'assistant') offeredAfter.set(message, offered);
    }
    return offered;
  }

  return {
    async list() {
      const inner = await toolset.list();
      if (inner === known.inner) return known.tools;
      const isSearched = Object.keys(inner).length > above;
      if (isSearched && Object.hasOwn(inner, name)) throw new Error(`Two tools are named "${name}".`);
      known = { inner, isSearched, tools: isSearched ? { [name]: searchTool(inner as Tools), ...inner } : inner };
      return known.tools;
    },
    offer: (turn) =>
      known.isSearched ? [name, ...found(turn.messages)] : (toolset.offer?.(turn) ?? Object.keys(known.inner)),
    close: async () => toolset.close?.(),
  };
}
