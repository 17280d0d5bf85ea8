import { createAgent, tool } from 'agentchart';
import { searchTools } from 'agentchart/mcp';
import { scriptedModel } from 'agentchart/testing';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { calling, resultsOf } from './mcp-support.ts';

const reader = (description, more = {}) => tool({ description, input: {}, effect: 'read', run: () => 'ok', ...more });
const tools = {
  ...Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`shop_item${n}`, reader(`Reads shelf s${n}.`)])),
  hub_createIssue: reader('Opens a ticket on GitHub.'),
  hub_deleteIssue: reader('Removes a ticket.', { available: () => false }),
  sky_weather: reader('查询城市的天气'),
};
const searched = () => searchTools({ list: () => tools });
const search = (query) => ['search_tools', { query }];

test('the model is sent the search, then what it found, in a list that only grows at its end', async () => {
  const offers = [];
  const steps = [search('creating issues'), ['hub_createIssue', {}], search('天气'), search('zebra')];
  const model = scriptedModel((request) => {
    offers.push(request.tools.map(({ name }) => name));
    const [name, args] = steps.shift() ?? [];
    return name ? { calls: [{ name, args }] } : { text: 'Done.' };
  });
  const result = await createAgent({ model, toolsets: [searched()] }).run('Go');
  const all = ['search_tools', 'hub_createIssue', 'sky_weather'];
  expect(offers).toEqual([1, 2, 2, 3, 3].map((length) => all.slice(0, length)));
  expect(resultsOf(result).at(-1).text).toContain('No tool matches');
});

test('a small toolset is offered whole', async () => {
  const few = { a: reader('A') };
  expect(await searchTools({ list: () => few }).list()).toBe(few);
});

test('whatever is searched for, the offer is bounded, holds the last find, and is the same after a crash', async () => {
  const shelves = fc.array(fc.nat(499), { minLength: 5, maxLength: 5 }).map((ns) => `s${ns.join(' s')}`);
  const queries = fc.array(fc.oneof(shelves, shelves, fc.string({ unit: 'binary' })), { maxLength: 20, size: 'max' });
  const property = fc.asyncProperty(queries, async (asked) => {
    const [live, restarted] = [searched(), searched()];
    const calls = [...asked, 'sky_weather'].map(search);
    const result = await calling(live, calls, { limits: { noProgress: 25 } }).run('Go');
    expect(resultsOf(result).filter(({ status }) => status !== 'ok')).toEqual([]);
    await restarted.list();
    const offered = live.offer({ messages: result.messages });
    expect(restarted.offer({ messages: structuredClone(result.messages) })).toEqual(offered);
    expect(offered).toContain('sky_weather');
    expect(offered.length).toBeLessThanOrEqual(41);
  });
  await fc.assert(property, { seed: 7, numRuns: 15 });
});
